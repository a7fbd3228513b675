// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A cell's value. The column's [`Type`] says how to read it.

use std::cmp::Ordering;

use ron::Number;
use serde::Serializer;

use crate::base::prelude::*;

pub type Row = Vec<Value>;

/// The bytes of a row, which counts as a list of its cells.
pub fn row_bytes(row: &[Value]) -> usize {
    BYTES_PER_VALUE + row.iter().map(Value::bytes).sum::<usize>()
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "ron::Value")]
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
        self.size(1)
    }

    /// The bytes that count towards [`MAX_CASE_BYTES`].
    pub fn bytes(&self) -> usize {
        self.size(BYTES_PER_VALUE)
    }

    fn size(&self, per_value: usize) -> usize {
        let inside = match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => self.items().iter().map(|item| item.size(per_value)).sum(),
        };
        per_value + inside
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

/// Only `bind` knows the column's type, so it draws the value.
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

impl TryFrom<ron::Value> for Value {
    type Error = String;

    fn try_from(value: ron::Value) -> Result<Self, String> {
        use ron::Value as Ron;
        Ok(match value {
            Ron::Option(None) => Self::Null,
            Ron::Bool(flag) => Self::Bool(flag),
            Ron::Number(real @ (Number::F32(_) | Number::F64(_))) => Self::float(real.into_f64()),
            Ron::Number(_) => Self::Int(value.into_rust().map_err(|error| error.to_string())?),
            Ron::Char(letter) => Self::Text(letter.into()),
            Ron::String(text) => Self::Text(text),
            Ron::Bytes(bytes) => Self::Bytes(bytes),
            Ron::Seq(items) => Self::List(items.into_iter().map(Self::try_from).try_collect()?),
            _ => Err("expected None, a boolean, a number, a string, a byte string or a list")?,
        })
    }
}
