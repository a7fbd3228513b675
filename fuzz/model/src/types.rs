// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names, column types, and which values each type admits.

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use arbitrary::{Arbitrary, Unstructured};
use half::f16;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

use crate::expect::{Misfit, fits};
use crate::is_default;
use crate::limits::{MAX_CELL_WIDTH, MAX_COLUMNS, MAX_NAME_BYTES, MAX_NESTING, MAX_VALUE_BYTES};
use crate::value::Value;

/// The name of a column, an index or a tag. The empty name is a hole that bind fills.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(pub String);

impl Name {
    pub fn check(&self) -> Result<(), Misfit> {
        fits!(
            (1..=MAX_NAME_BYTES).contains(&self.len()),
            "a name has 1 to {MAX_NAME_BYTES} bytes"
        );
        fits!(
            !self.starts_with('_') && !self.contains(['.', '`']),
            "the name {:?} starts with an underscore, or has a dot or a backtick",
            self.0
        );
        Ok(())
    }
}

impl Arbitrary<'_> for Name {
    fn arbitrary(_: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self::default())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.escape_debug())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: Name,
    #[serde(rename = "type")]
    pub ty: Type,
    /// Not nullable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            required: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, EnumIter)]
pub enum Unit {
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

impl Unit {
    /// Digits after the second's decimal point.
    pub fn digits(self) -> u32 {
        self as u32 * 3
    }

    pub fn per_second(self) -> i128 {
        10_i128.pow(self.digits())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Null,
    Boolean,
    Int8,
    Int16,
    #[default]
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    Float32,
    Float64,
    /// Precision and scale.
    Decimal128(u8, u8),
    Decimal256(u8, u8),
    Date32,
    Date64,
    /// Time32 for seconds and milliseconds, else Time64.
    Time(Unit),
    Timestamp(Unit),
    TimestampUtc(Unit),
    Duration(Unit),
    Utf8,
    LargeUtf8,
    Binary,
    LargeBinary,
    FixedSizeBinary(u16),
    /// Key type and value type.
    Dictionary(Box<Self>, Box<Self>),
    List(Box<Self>),
    LargeList(Box<Self>),
    FixedSizeList(Box<Self>, u16),
    Struct(Vec<Field>),
}

/// Types that Lance mostly treats alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Class {
    Integer,
    Null,
    Boolean,
    Float,
    Decimal,
    Temporal,
    String,
    Binary,
    Dictionary,
    List,
    FixedSizeList,
    Struct,
}

impl Type {
    pub fn class(&self) -> Class {
        use Type::*;
        match self {
            Null => Class::Null,
            Boolean => Class::Boolean,
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => Class::Integer,
            Float16 | Float32 | Float64 => Class::Float,
            Decimal128(..) | Decimal256(..) => Class::Decimal,
            Date32 | Date64 | Time(_) | Timestamp(_) | TimestampUtc(_) | Duration(_) => {
                Class::Temporal
            }
            Utf8 | LargeUtf8 => Class::String,
            Binary | LargeBinary | FixedSizeBinary(_) => Class::Binary,
            Dictionary(..) => Class::Dictionary,
            List(_) | LargeList(_) => Class::List,
            FixedSizeList(..) => Class::FixedSizeList,
            Struct(_) => Class::Struct,
        }
    }

    /// A dictionary's value type, or else the type itself.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Dictionary(_, values) => values,
            _ => self,
        }
    }

    /// The item type of any list.
    pub fn item(&self) -> Option<&Self> {
        match self {
            Self::List(item) | Self::LargeList(item) | Self::FixedSizeList(item, _) => Some(item),
            _ => None,
        }
    }

    /// The types of the items or fields.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            _ => self.item().into_iter().collect(),
        }
    }

    /// Whether the test holds for this type or for one inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    pub fn is_comparable(&self) -> bool {
        *self != Self::Null && self.children().is_empty()
    }

    /// Lance does not say whether the two zeros of a float join, so floats are no keys.
    pub fn can_be_key(&self) -> bool {
        self.is_comparable() && self.plain().class() != Class::Float
    }

    /// The dimension, if this is a vector of floats.
    pub fn dimension(&self) -> Option<usize> {
        match self {
            Self::FixedSizeList(item, size) if item.class() == Class::Float => {
                Some(usize::from(*size))
            }
            _ => None,
        }
    }

    /// The range of a type whose values are [`Value::Int`].
    pub fn range(&self) -> Option<RangeInclusive<i128>> {
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        Some(match self {
            Self::Int8 => signed(8),
            Self::Int16 => signed(16),
            Self::Int32 | Self::Date32 => signed(32),
            Self::Int64 | Self::Date64 | Self::Duration(_) => signed(64),
            Self::Timestamp(_) | Self::TimestampUtc(_) => signed(64),
            Self::UInt8 => unsigned(8),
            Self::UInt16 => unsigned(16),
            Self::UInt32 => unsigned(32),
            Self::UInt64 => unsigned(64),
            Self::Time(unit) => 0..=86_400 * unit.per_second() - 1,
            Self::Decimal128(precision, _) | Self::Decimal256(precision, _) => {
                let most = 10_i128.pow(u32::from(*precision).min(38)) - 1;
                -most..=most
            }
            _ => return None,
        })
    }

    fn depth(&self) -> usize {
        let inner = self.children().into_iter().map(Self::depth).max();
        1 + inner.unwrap_or(0)
    }

    fn width(&self) -> usize {
        let inner = self.children().into_iter().map(Self::width);
        let inner = inner.fold(0, usize::saturating_add).max(1);
        match self {
            Self::FixedSizeList(_, size) | Self::FixedSizeBinary(size) => {
                inner.saturating_mul(usize::from(*size))
            }
            _ => inner,
        }
    }

    pub fn check(&self) -> Result<(), Misfit> {
        fits!(
            self.depth() <= MAX_NESTING,
            "a type nests at most {MAX_NESTING} deep"
        );
        fits!(
            (1..=MAX_CELL_WIDTH).contains(&self.width()),
            "the fixed sizes in a type multiply to between 1 and {MAX_CELL_WIDTH}"
        );
        let is_sound = match self {
            Self::Decimal128(digits, scale) => (1..=38).contains(digits) && scale <= digits,
            Self::Decimal256(digits, scale) => (1..=76).contains(digits) && scale <= digits,
            Self::Dictionary(keys, values) => {
                values.check()?;
                let is_flat = values.is_comparable() && values.class() != Class::Dictionary;
                keys.class() == Class::Integer && is_flat
            }
            Self::Struct(fields) => return check_fields(fields),
            _ => true,
        };
        fits!(is_sound, "{self} is not a valid type");
        self.item().map_or(Ok(()), Self::check)
    }

    /// The value as a column of this type stores it: floats are rounded to the column's width.
    pub fn admit(&self, value: &Value) -> Result<Value, Misfit> {
        let admitted = match (self.plain(), value) {
            (_, Value::Null) | (Self::Boolean, Value::Bool(_)) => Some(value.clone()),
            (ty, Value::Int(number)) if ty.class() == Class::Float => ty.round(*number as f64),
            (ty, Value::Int(number)) => {
                let is_in_range = ty.range().is_some_and(|range| range.contains(number));
                is_in_range.then(|| value.clone())
            }
            (ty, Value::Float(number)) => ty.round(number.0),
            (Self::Utf8 | Self::LargeUtf8, Value::Text(text)) => sized(value, text.len())?,
            (Self::Binary | Self::LargeBinary, Value::Bytes(bytes)) => sized(value, bytes.len())?,
            (Self::FixedSizeBinary(size), Value::Bytes(bytes)) => {
                (bytes.len() == usize::from(*size)).then(|| value.clone())
            }
            (ty, Value::List(items)) => ty.admit_items(items)?.map(Value::List),
            _ => None,
        };
        admitted.ok_or_else(|| Misfit(format!("{value} is not a value of type {self}")))
    }

    fn admit_items(&self, items: &[Value]) -> Result<Option<Vec<Value>>, Misfit> {
        match self {
            Self::FixedSizeList(_, size) if items.len() != usize::from(*size) => None,
            Self::Struct(fields) if fields.len() == items.len() => {
                let admit = |(field, item): (&Field, &Value)| {
                    fits!(
                        !(field.required && item.is_null()),
                        "the required field {} is NULL",
                        field.name
                    );
                    field.ty.admit(item)
                };
                Some(fields.iter().zip(items).map(admit).collect())
            }
            _ => (self.item()).map(|ty| items.iter().map(|item| ty.admit(item)).collect()),
        }
        .transpose()
    }

    /// The model knows one NaN, the positive one: Lance's releases order the other differently.
    fn round(&self, number: f64) -> Option<Value> {
        let rounded = match self {
            _ if self.class() != Class::Float => return None,
            _ if number.is_nan() => number.is_sign_positive().then_some(f64::NAN)?,
            Self::Float16 => f16::from_f64_const(number).to_f64(),
            Self::Float32 => f64::from(number as f32),
            _ => number,
        };
        Some(Value::float(rounded))
    }

    /// Whether the value is, or holds, a NULL struct.
    pub fn has_null_struct(&self, value: &Value) -> bool {
        let children = self.children();
        let mut inner = children.iter().cycle().zip(value.items());
        (self.class() == Class::Struct && value.is_null())
            || inner.any(|(ty, item)| ty.has_null_struct(item))
    }
}

fn sized(value: &Value, bytes: usize) -> Result<Option<Value>, Misfit> {
    fits!(
        bytes <= MAX_VALUE_BYTES,
        "a value has at most {MAX_VALUE_BYTES} bytes, and this one has {bytes}"
    );
    Ok(Some(value.clone()))
}

/// Checks the columns of a table or the fields of a struct.
pub fn check_fields(fields: &[Field]) -> Result<(), Misfit> {
    fits!(
        (1..=MAX_COLUMNS).contains(&fields.len()),
        "a table or a struct has 1 to {MAX_COLUMNS} fields"
    );
    check_distinct(fields.iter().map(|field| &field.name))?;
    fields.iter().try_for_each(|field| {
        field.name.check()?;
        field.ty.check()
    })
}

pub fn check_distinct<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<(), Misfit> {
    match names.into_iter().duplicates_by(|name| &name.0).next() {
        Some(name) => Err(Misfit(format!("the column {name} is named twice"))),
        None => Ok(()),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(item) => write!(f, "List({item})"),
            Self::LargeList(item) => write!(f, "LargeList({item})"),
            Self::FixedSizeList(item, size) => write!(f, "FixedSizeList({item}, {size})"),
            Self::Struct(fields) => write!(f, "Struct({})", fields.iter().format(", ")),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.required { " NOT NULL" } else { "" };
        write!(f, "{} {}{suffix}", self.name, self.ty)
    }
}
