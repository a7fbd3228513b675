// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Arrow's types as the model's.

use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Field as ArrowField, Fields, Float16Type, TimeUnit,
};
use lance_fuzz_model::base::types::{Field, Metadata, TYPE_KEYS, Type, Unit, Zone};

pub type Half = <Float16Type as ArrowPrimitiveType>::Native;

pub const UNITS: [(Unit, TimeUnit); 4] = [
    (Unit::Second, TimeUnit::Second),
    (Unit::Millisecond, TimeUnit::Millisecond),
    (Unit::Microsecond, TimeUnit::Microsecond),
    (Unit::Nanosecond, TimeUnit::Nanosecond),
];

pub const SIMPLE: [(Type, DataType); 19] = [
    (Type::Null, DataType::Null),
    (Type::Boolean, DataType::Boolean),
    (Type::Int8, DataType::Int8),
    (Type::Int16, DataType::Int16),
    (Type::Int32, DataType::Int32),
    (Type::Int64, DataType::Int64),
    (Type::UInt8, DataType::UInt8),
    (Type::UInt16, DataType::UInt16),
    (Type::UInt32, DataType::UInt32),
    (Type::UInt64, DataType::UInt64),
    (Type::Float16, DataType::Float16),
    (Type::Float32, DataType::Float32),
    (Type::Float64, DataType::Float64),
    (Type::Date32, DataType::Date32),
    (Type::Date64, DataType::Date64),
    (Type::Utf8, DataType::Utf8),
    (Type::LargeUtf8, DataType::LargeUtf8),
    (Type::Binary, DataType::Binary),
    (Type::LargeBinary, DataType::LargeBinary),
];

/// `None` if a field has a type that no case can ask for.
pub fn from_fields(fields: &Fields) -> Option<Vec<Field>> {
    fields.iter().map(|field| from_field(field)).collect()
}

fn from_field(field: &ArrowField) -> Option<Field> {
    let mut metadata: Metadata = field.metadata().clone().into_iter().collect();
    let [extension, _, legacy] = TYPE_KEYS.map(|key| metadata.remove(key));
    let ty = match (extension.as_deref(), field.data_type()) {
        // A table declares its JSON as it stores it, and returns it as text.
        (Some("arrow.json" | "lance.json"), _) => Type::Json,
        (Some("geoarrow.wkt"), DataType::Utf8) => Type::Geometry,
        (Some("lance.blob.v2"), DataType::Struct(_)) => Type::Blob,
        (_, DataType::LargeBinary) if legacy.is_some() => Type::LegacyBlob,
        (_, ty) => from_arrow(ty)?,
    };
    Some(Field {
        name: field.name().as_str().into(),
        ty,
        nullable: field.is_nullable(),
        metadata,
    })
}

fn from_arrow(ty: &DataType) -> Option<Type> {
    let of_unit = |unit: &TimeUnit| {
        UNITS
            .into_iter()
            .find_map(|(ours, theirs)| (theirs == *unit).then_some(ours))
    };
    let digits = |scale: &i8| (*scale).try_into().ok();
    let inner = |ty: &DataType| from_arrow(ty).map(Box::new);
    let of = |field: &ArrowField| Some(Box::new(from_field(field)?.ty));
    Some(match ty {
        DataType::Decimal128(precision, scale) => Type::Decimal128(*precision, digits(scale)?),
        DataType::Decimal256(precision, scale) => Type::Decimal256(*precision, digits(scale)?),
        DataType::Time32(unit) | DataType::Time64(unit) => Type::Time(of_unit(unit)?),
        DataType::Timestamp(unit, None) => Type::Timestamp(of_unit(unit)?),
        DataType::Timestamp(unit, Some(zone)) if &**zone == "UTC" => {
            Type::TimestampUtc(of_unit(unit)?)
        }
        DataType::Timestamp(unit, Some(zone)) => {
            let mut zones = [Zone::Offset, Zone::Named].into_iter();
            Type::TimestampIn(of_unit(unit)?, zones.find(|own| own.to_string() == **zone)?)
        }
        DataType::Duration(unit) => Type::Duration(of_unit(unit)?),
        DataType::FixedSizeBinary(size) => Type::FixedSizeBinary((*size).try_into().ok()?),
        DataType::Dictionary(keys, values) => Type::Dictionary(inner(keys)?, inner(values)?),
        DataType::List(item) => Type::List(of(item)?),
        DataType::LargeList(item) => Type::LargeList(of(item)?),
        DataType::FixedSizeList(item, size) => {
            Type::FixedSizeList(of(item)?, (*size).try_into().ok()?)
        }
        DataType::Struct(fields) => Type::Struct(from_fields(fields)?),
        DataType::Map(entries, false) => match entries.data_type() {
            DataType::Struct(pair) => Type::Map(of(pair.first()?)?, of(pair.get(1)?)?),
            _ => return None,
        },
        _ => SIMPLE.into_iter().find(|(_, theirs)| theirs == ty)?.0,
    })
}
