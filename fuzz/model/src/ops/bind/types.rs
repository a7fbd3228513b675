// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws schemas: the names and types of columns.

use strum::IntoEnumIterator;

use super::{KEY_COLUMN, Theme};
use crate::base::types::Type::*;
use crate::ops::prelude::*;

const ODD_NAMES: &str = "my col; x;a-b;a'b;a\"b;a,b;f(x);a[0];a/b;50%;1st;select;null;order;\
                         source;target;item;größe;列;camelCase";

const INTEGERS: [Type; 8] = [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64];
const FLOATS: [Type; 4] = [Float16, Float32, Float32, Float64];

/// Levels of lists, structs and maps around a flat type.
const DEEPEST: usize = 3;

impl Binder<'_> {
    /// In some cases an odd name that is not among these, or else the plain one.
    pub(crate) fn name_among(&mut self, plain: &str, among: &[Field]) -> Name {
        if !(self.swarm.has("odd names", 0.2) && self.chance(0.6)) {
            return plain.into();
        }
        let name = match among.is_empty() || self.chance(0.75) {
            true if self.chance(0.15) => one_of(self.rng, &Name::OF_RESULTS).to_owned(),
            true => self.one_in_list(ODD_NAMES, ';').to_owned(),
            false => one_of(self.rng, among).name.to_uppercase(),
        };
        match among.iter().any(|field| field.name.0 == name) {
            true => plain.into(),
            false => Name(name),
        }
    }

    /// Most tables have a unique key, which makes findings easy to read. Nothing relies on it.
    pub(crate) fn draw_schema(&mut self) -> Vec<Field> {
        let mut schema = Vec::new();
        if self.chance(0.85) {
            let mut key = Field::new(KEY_COLUMN, one_of(self.rng, &[Int32, Int64]));
            if self.chance(0.12) {
                key.nullable = false;
                key.metadata.insert(PRIMARY_KEY.into(), "true".into());
            }
            schema.push(key);
        }
        for number in 1..=self.rng.random_range(1..=5) {
            let name = self.name_among(&format!("c{number}"), &schema);
            schema.push(match self.swarm.class(self.rng) {
                Class::Blob => self.blob_column(&name),
                Class::Geometry => Field::new(&name, Geometry),
                class => Field::new(&name, self.type_of(class, 1)),
            });
        }
        (schema.iter_mut()).for_each(|field| self.decorate(field, 0.06));
        if self.swarm.theme == Some(Theme::MemWal) {
            self.suit_wal(&mut schema);
        }
        schema
    }

    fn decorate(&mut self, field: &mut Field, required_rate: f64) {
        field.nullable &= field.ty == Null || !self.chance(required_rate);
        self.draw_metadata(field);
        self.pack(field);
    }

    pub(crate) fn draw_type(&mut self) -> Type {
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
    fn allows_types_of_2_2(&mut self) -> bool {
        self.version() >= FileVersion::V2_2 || self.chance(0.03)
    }

    fn fixed_size_list(&mut self, level: usize) -> Type {
        let flat = [&INTEGERS[..], &FLOATS, &[Boolean, Date32]].concat();
        let item = match self.rng.random_range(0..100) {
            ..55 if level < DEEPEST && self.allows_types_of_2_2() => {
                self.type_of(Class::Struct, level + 1)
            }
            ..90 => one_of(self.rng, &flat),
            _ => self.inner_type(level),
        };
        let sizes: &[u16] = match item.class() {
            Class::Struct => &[1, 1, 1, 1, 2, 3],
            _ => &[1, 2, 2, 3, 4],
        };
        FixedSizeList(item.into(), one_of(self.rng, sizes))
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
            Class::Null => vec![Null],
            Class::Boolean => vec![Boolean],
            Class::Integer => INTEGERS.to_vec(),
            Class::Float => FLOATS.to_vec(),
            Class::Decimal => {
                let narrow = [Decimal128(9, 2), Decimal128(38, 10), Decimal128(1, 0)];
                [&narrow[..], &[Decimal256(50, 4)]].concat()
            }
            Class::Temporal => {
                let timed = [Time, Timestamp, TimestampUtc, Duration].map(|ty| ty(unit));
                let zoned = TimestampIn(unit, one_of(self.rng, &[Zone::Offset, Zone::Named]));
                [&[Date32, Date64, zoned][..], &timed].concat()
            }
            Class::String => vec![Utf8, Utf8, LargeUtf8],
            Class::Binary => {
                let size = one_of(self.rng, &[1, 3, 16]);
                vec![Binary, LargeBinary, FixedSizeBinary(size)]
            }
            Class::Dictionary => {
                let values = match self.chance(0.03) {
                    true => one_of(self.rng, &[Timestamp(unit), Decimal128(9, 2), Date32]),
                    false => one_of(self.rng, &[Utf8, Utf8, LargeUtf8, Binary, Int64]),
                };
                vec![Dictionary(
                    one_of(self.rng, &INTEGERS).into(),
                    values.into(),
                )]
            }
            Class::List => {
                let item = Box::new(self.inner_type(level));
                vec![List(item.clone()), List(item.clone()), LargeList(item)]
            }
            Class::Map if self.allows_types_of_2_2() => {
                let keys = one_of(self.rng, &[Utf8, Utf8, Int32, Binary]);
                vec![Map(keys.into(), self.inner_type(level).into())]
            }
            // Only a schema has blob and geometry columns.
            Class::Map | Class::Blob | Class::Geometry => vec![LargeBinary],
            Class::Json => vec![Json],
            Class::FixedSizeList if self.chance(if level == 1 { 0.7 } else { 0.4 }) => {
                vec![self.vector_type()]
            }
            Class::FixedSizeList => vec![self.fixed_size_list(level)],
            Class::Struct => vec![Struct(self.fields(level))],
        };
        one_of(self.rng, &choices)
    }
}
