// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws column types and schemas.

use rand::Rng as _;
use strum::IntoEnumIterator;

use super::Binder;
use super::values::KEY_COLUMN;
use crate::case::FileVersion;
use crate::swarm::{Theme, one_of};
use crate::types::{Class, Field, PRIMARY_KEY, Type, Unit};

const INTEGERS: [Type; 8] = [
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::UInt8,
    Type::UInt16,
    Type::UInt32,
    Type::UInt64,
];
const FLOATS: [Type; 4] = [Type::Float16, Type::Float32, Type::Float32, Type::Float64];

/// Levels of lists, structs and maps around a flat type.
const DEEPEST: usize = 3;

impl Binder<'_> {
    /// Most tables have a unique key, which makes findings easy to read. Nothing relies on it.
    pub(super) fn draw_schema(&mut self) -> Vec<Field> {
        let mut schema = Vec::new();
        if self.chance(0.85) {
            let mut key = Field::new(KEY_COLUMN, one_of(self.rng, &[Type::Int32, Type::Int64]));
            if self.chance(0.12) {
                key.required = true;
                key.meta.insert(PRIMARY_KEY.to_owned(), "true".to_owned());
            }
            schema.push(key);
        }
        for number in 1..=self.rng.random_range(1..=5) {
            let name = self.name_among(&format!("c{number}"), &schema);
            schema.push(match self.swarm.class(self.rng) {
                Class::Blob => self.blob_column(&name),
                class => Field::new(&name, self.type_of(class, 1)),
            });
        }
        schema
            .iter_mut()
            .for_each(|field| self.decorate(field, 0.06));
        if self.swarm.theme == Some(Theme::MemWal) {
            self.suit_wal(&mut schema);
        }
        schema
    }

    fn decorate(&mut self, field: &mut Field, required_rate: f64) {
        field.required |= field.ty != Type::Null && self.chance(required_rate);
        self.draw_metadata(field);
        self.pack(field);
    }

    pub(super) fn draw_type(&mut self) -> Type {
        let class = self.swarm.class(self.rng);
        self.type_of(class, 1)
    }

    /// The type of an item or a field, inside a type at this level.
    fn inner_type(&mut self, level: usize) -> Type {
        use Class::*;
        let is_deep = level < DEEPEST && self.swarm.has("deep nesting", 0.4) && self.chance(0.5);
        let classes: &[Class] = match is_deep {
            true => &[List, List, List, Struct, Struct, Struct, FixedSizeList, Map],
            false if self.chance(0.08) => &[Dictionary, Dictionary, Json, Null],
            false => &[
                Integer, Integer, String, String, Float, Boolean, Decimal, Temporal, Binary,
            ],
        };
        let class = one_of(self.rng, classes);
        self.type_of(class, level + 1)
    }

    /// A type that the file version lacks gets the whole table refused, so it is rare.
    fn has_late_types(&mut self) -> bool {
        self.version() >= FileVersion::V2_2 || self.chance(0.03)
    }

    fn fixed_size_list(&mut self, level: usize) -> Type {
        let item = match self.rng.random_range(0..100) {
            ..55 if level < DEEPEST && self.has_late_types() => {
                self.type_of(Class::Struct, level + 1)
            }
            ..90 => one_of(
                self.rng,
                &[&INTEGERS[..], &FLOATS, &[Type::Boolean, Type::Date32]].concat(),
            ),
            _ => self.inner_type(level),
        };
        let sizes: &[u16] = match item.class() {
            Class::Struct => &[1, 1, 1, 1, 2, 3],
            _ => &[1, 2, 2, 3, 4],
        };
        Type::FixedSizeList(item.into(), one_of(self.rng, sizes))
    }

    fn fields(&mut self, level: usize) -> Vec<Field> {
        let mut fields = Vec::new();
        for plain in &["x", "y", "z"][..self.rng.random_range(1..=3)] {
            let mut field = Field::new(&self.name_among(plain, &fields), self.inner_type(level));
            self.decorate(&mut field, 0.15);
            fields.push(field);
        }
        fields
    }

    fn type_of(&mut self, class: Class, level: usize) -> Type {
        let unit = one_of(self.rng, &Unit::iter().collect::<Vec<_>>());
        let choices = match class {
            Class::Null => vec![Type::Null],
            Class::Boolean => vec![Type::Boolean],
            Class::Integer => INTEGERS.to_vec(),
            Class::Float => FLOATS.to_vec(),
            Class::Decimal => vec![
                Type::Decimal128(9, 2),
                Type::Decimal128(38, 10),
                Type::Decimal128(1, 0),
                Type::Decimal256(50, 4),
            ],
            Class::Temporal => vec![
                Type::Date32,
                Type::Date64,
                Type::Time(unit),
                Type::Timestamp(unit),
                Type::TimestampUtc(unit),
                Type::Duration(unit),
            ],
            Class::String => vec![Type::Utf8, Type::Utf8, Type::LargeUtf8],
            Class::Binary => {
                let size = one_of(self.rng, &[1, 3, 16]);
                vec![Type::Binary, Type::LargeBinary, Type::FixedSizeBinary(size)]
            }
            Class::Dictionary => {
                let values = [
                    Type::Utf8,
                    Type::Utf8,
                    Type::LargeUtf8,
                    Type::Binary,
                    Type::Int64,
                ];
                let values = one_of(self.rng, &values);
                vec![Type::Dictionary(
                    one_of(self.rng, &INTEGERS).into(),
                    values.into(),
                )]
            }
            Class::List => {
                let item = Box::new(self.inner_type(level));
                vec![
                    Type::List(item.clone()),
                    Type::List(item.clone()),
                    Type::LargeList(item),
                ]
            }
            Class::Map if self.has_late_types() => {
                let keys = one_of(
                    self.rng,
                    &[Type::Utf8, Type::Utf8, Type::Int32, Type::Binary],
                );
                vec![Type::Map(keys.into(), self.inner_type(level).into())]
            }
            // Only a schema has blob columns.
            Class::Map | Class::Blob => vec![Type::LargeBinary],
            Class::Json => vec![Type::Json],
            Class::FixedSizeList if self.chance(if level == 1 { 0.7 } else { 0.4 }) => {
                vec![self.vector_type()]
            }
            Class::FixedSizeList => vec![self.fixed_size_list(level)],
            Class::Struct => vec![Type::Struct(self.fields(level))],
        };
        one_of(self.rng, &choices)
    }
}
