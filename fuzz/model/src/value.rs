// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A cell's value. The column's [`Type`](crate::types::Type) says how to read it.

use std::cmp::Ordering;
use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use itertools::Itertools;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::limits::BYTES_PER_VALUE;

pub type Row = Vec<Value>;

/// The bytes of a row, which counts as a list of its cells.
pub fn row_bytes(row: &[Value]) -> usize {
    BYTES_PER_VALUE + row.iter().map(Value::bytes).sum::<usize>()
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Also a decimal's unscaled digits, and the ticks of a date, time or duration.
    Int(i128),
    Float(Float),
    Text(String),
    Bytes(Vec<u8>),
    /// The items of any list, or the fields of a struct in order.
    List(Vec<Self>),
}

/// A float in IEEE total order, as Arrow compares them: NaN equals itself, and the zeros differ.
#[derive(Debug, Clone, Copy)]
pub struct Float(pub f64);

impl Float {
    pub fn is_negative_nan(self) -> bool {
        self.0.is_nan() && self.0.is_sign_negative()
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl Value {
    pub fn float(number: f64) -> Self {
        Self::Float(Float(number))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// About how much memory it takes: one for each leaf, and each byte of text.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => self.items().iter().map(Self::weight).sum(),
        }
    }

    /// The bytes that count towards [`MAX_CASE_BYTES`](crate::limits::MAX_CASE_BYTES).
    pub fn bytes(&self) -> usize {
        BYTES_PER_VALUE
            + match self {
                Self::Text(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
                _ => self.items().iter().map(Self::bytes).sum(),
            }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

/// Only bind knows the column's type, so it draws the value.
impl Arbitrary<'_> for Value {
    fn arbitrary(_: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self::Null)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => write!(f, "NULL"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) if number.is_negative_nan() => write!(f, "-NaN"),
            Self::Float(number) => write!(f, "{:?}", number.0),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "X'{}'", hex::encode(bytes)),
            Self::List(items) => write!(f, "[{}]", items.iter().format(", ")),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_none(),
            Self::Bool(flag) => to.serialize_bool(*flag),
            Self::Int(number) => to.serialize_i128(*number),
            Self::Float(number) => to.serialize_f64(number.0),
            Self::Text(text) => to.serialize_str(text),
            Self::Bytes(bytes) => to.serialize_bytes(bytes),
            Self::List(items) => to.collect_seq(items),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("None, a boolean, a number, a string, a byte string or a list")
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Int(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Value, E> {
        i128::try_from(number).map(Value::Int).map_err(E::custom)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| seq.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }
}
