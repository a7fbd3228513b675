// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws column types and schemas.

use rand::Rng as _;
use strum::IntoEnumIterator;

use super::Binder;
use super::values::KEY_COLUMN;
use crate::swarm::one_of;
use crate::types::{Class, Field, Type, Unit};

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

impl Binder<'_> {
    /// Most tables have a unique key, which makes findings easy to read. Nothing relies on it.
    pub(super) fn draw_schema(&mut self) -> Vec<Field> {
        let mut schema = Vec::new();
        if self.chance(0.85) {
            schema.push(Field::new(
                KEY_COLUMN,
                one_of(self.rng, &[Type::Int32, Type::Int64]),
            ));
        }
        for number in 1..=self.rng.random_range(1..=5) {
            schema.push(Field::new(&format!("c{number}"), self.draw_type()));
        }
        for field in &mut schema {
            field.required = field.ty != Type::Null && self.chance(0.06);
        }
        schema
    }

    pub(super) fn draw_type(&mut self) -> Type {
        let class = self.swarm.class(self.rng);
        self.type_of(class)
    }

    fn flat_type(&mut self) -> Type {
        use Class::*;
        let classes = [
            Integer, Integer, String, String, Float, Boolean, Decimal, Temporal, Binary,
        ];
        let class = one_of(self.rng, &classes);
        self.type_of(class)
    }

    fn type_of(&mut self, class: Class) -> Type {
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
                let item = Box::new(self.flat_type());
                vec![
                    Type::List(item.clone()),
                    Type::List(item.clone()),
                    Type::LargeList(item),
                ]
            }
            Class::Map | Class::Blob => vec![Type::Int32],
            Class::Json => vec![Type::Json],
            Class::FixedSizeList if self.chance(0.8) => vec![self.vector_type()],
            Class::FixedSizeList => {
                let items: &[Type] = if self.chance(0.8) { &FLOATS } else { &INTEGERS };
                let size = one_of(self.rng, &[1, 2, 2, 3, 4, 8, 17]);
                vec![Type::FixedSizeList(one_of(self.rng, items).into(), size)]
            }
            Class::Struct => {
                let names = &["x", "y", "z"][..self.rng.random_range(1..=3)];
                let fields = names.iter().map(|name| Field::new(name, self.flat_type()));
                vec![Type::Struct(fields.collect())]
            }
        };
        one_of(self.rng, &choices)
    }
}
