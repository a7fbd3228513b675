// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Column types.

mod admit;
mod field;
pub mod geometry;
mod name;

use std::ops::RangeInclusive;

pub use self::admit::canonical_json;
pub use self::field::*;
pub use self::name::Name;
use crate::base::prelude::*;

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

/// A time zone other than UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, EnumIter, Display)]
pub enum Zone {
    /// `+05:30`.
    #[strum(to_string = "+05:30")]
    Offset,
    /// `America/New_York`.
    #[strum(to_string = "America/New_York")]
    Named,
}

#[derive(
    Debug,
    Clone,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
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
    TimestampIn(Unit, Zone),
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
    /// Key type and value type. A value lists a key, its value, the next key, and so on.
    Map(Box<Self>, Box<Self>),
    /// A value is JSON text.
    Json,
    /// GeoArrow's well-known text, of a point or of a rectangle with whole coordinates.
    Geometry,
    /// Bytes that Lance stores apart from the rows. It may be inside structs and lists.
    Blob,
    /// The older kind of blob: LargeBinary with `lance-encoding:blob`. Only a column has it.
    LegacyBlob,
}

/// Types that Lance mostly treats in the same way.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, Serialize, Deserialize,
)]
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
    Map,
    Json,
    Blob,
    Geometry,
}

impl Type {
    /// The type that stands for all of its class.
    pub fn simplest_of_class(&self) -> Self {
        match (self.class(), self) {
            (Class::Integer, _) => Self::Int32,
            (Class::Float, _) => Self::Float32,
            (Class::Decimal, _) => Self::Decimal128(9, 2),
            (Class::Temporal, _) => Self::Date32,
            (Class::String, _) => Self::Utf8,
            (Class::Binary, _) => Self::Binary,
            (_, Self::Dictionary(..)) => Self::Dictionary(Self::Int32.into(), Self::Utf8.into()),
            (_, Self::LargeList(item)) => Self::List(item.clone()),
            (Class::Blob, _) => Self::Blob,
            _ => self.clone(),
        }
    }

    pub fn class(&self) -> Class {
        use Type::*;
        match self {
            Null => Class::Null,
            Boolean => Class::Boolean,
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => Class::Integer,
            Float16 | Float32 | Float64 => Class::Float,
            Decimal128(..) | Decimal256(..) => Class::Decimal,
            Date32 | Date64 | Time(_) | Duration(_) => Class::Temporal,
            Timestamp(_) | TimestampUtc(_) | TimestampIn(..) => Class::Temporal,
            Utf8 | LargeUtf8 => Class::String,
            Binary | LargeBinary | FixedSizeBinary(_) => Class::Binary,
            Dictionary(..) => Class::Dictionary,
            List(_) | LargeList(_) => Class::List,
            FixedSizeList(..) => Class::FixedSizeList,
            Struct(_) => Class::Struct,
            Map(..) => Class::Map,
            Json => Class::Json,
            Geometry => Class::Geometry,
            Blob | LegacyBlob => Class::Blob,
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
            Self::Map(keys, values) => vec![keys, values],
            _ => self.item().into_iter().collect(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Struct(fields) => fields.iter_mut().map(|field| &mut field.ty).collect(),
            Self::Map(keys, values) => vec![keys, values],
            Self::List(item) | Self::LargeList(item) | Self::FixedSizeList(item, _) => vec![item],
            _ => Vec::new(),
        }
    }

    /// The fields of the outermost structs that this type is or holds.
    pub fn fields_within(&self) -> Vec<&Field> {
        match self {
            Self::Struct(fields) => fields.iter().collect(),
            _ => Vec::from_iter(self.children().into_iter().flat_map(Self::fields_within)),
        }
    }

    /// The type as a query returns it: with no metadata, and with blobs as their bytes.
    pub fn returned(&self) -> Self {
        let mut ty = match self.class() {
            Class::Blob => Self::LargeBinary,
            _ => self.clone(),
        };
        if let Self::Struct(fields) = &mut ty {
            fields.iter_mut().for_each(|field| field.metadata.clear());
        }
        for child in ty.children_mut() {
            *child = child.returned();
        }
        ty
    }

    /// Whether the test holds for this type or for one inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    /// Whether this is a blob of either kind, or holds one.
    pub fn has_blob(&self) -> bool {
        self.any(&|ty| ty.class() == Class::Blob)
    }

    /// Whether a field's metadata tells this type from the one that it is stored as.
    pub fn is_extension(&self) -> bool {
        matches!(self.class(), Class::Json | Class::Blob | Class::Geometry)
    }

    pub fn is_comparable(&self) -> bool {
        self.class() != Class::Null && !self.is_extension() && self.children().is_empty()
    }

    /// Lance does not say whether the two zeros of a float join, so floats are no keys.
    pub fn can_be_key(&self) -> bool {
        self.is_comparable() && self.plain().class() != Class::Float
    }

    /// The dimension, if this is a vector of floats.
    pub fn dimension(&self) -> Option<usize> {
        match self {
            Self::FixedSizeList(item, size) if item.class() == Class::Float => Some(*size as usize),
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
            Self::Timestamp(_) | Self::TimestampUtc(_) | Self::TimestampIn(..) => signed(64),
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

    pub fn depth(&self) -> usize {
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

    pub fn check(&self) -> Result<(), InvalidOp> {
        let is_shallow = self.depth() <= MAX_NESTING;
        ensure!(is_shallow, "a type nests at most {MAX_NESTING} deep");
        ensure!(
            (1..=MAX_CELL_WIDTH).contains(&self.width()),
            "the fixed sizes in a type multiply to between 1 and {MAX_CELL_WIDTH}"
        );
        let takes_blobs = matches!(self.class(), Class::Struct | Class::List);
        let fits = |ty: &&Self| !ty.has_blob() || (takes_blobs && **ty != Self::LegacyBlob);
        ensure!(
            self.children().iter().all(fits),
            "only structs and lists hold blobs, and no legacy ones"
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
            Self::Map(keys, _) => keys.can_be_key() && keys.class() != Class::Dictionary,
            _ => true,
        };
        ensure!(is_sound, "{self} is not a valid type");
        self.children().into_iter().try_for_each(Self::check)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(item) => write!(f, "List({item})"),
            Self::LargeList(item) => write!(f, "LargeList({item})"),
            Self::FixedSizeList(item, size) => write!(f, "FixedSizeList({item}, {size})"),
            Self::Map(keys, values) => write!(f, "Map({keys}, {values})"),
            Self::Struct(fields) => write!(f, "Struct({})", fields.iter().format(", ")),
            _ => write!(f, "{self:?}"),
        }
    }
}
