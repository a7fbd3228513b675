// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, both ways.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField, Fields, TimeUnit};
use lance_fuzz_model::source::{arrow_metadata, entry_fields};
use lance_fuzz_model::types::{Field, Metadata, TYPE_KEYS, Type, Unit};

const UNITS: [(Unit, TimeUnit); 4] = [
    (Unit::Second, TimeUnit::Second),
    (Unit::Millisecond, TimeUnit::Millisecond),
    (Unit::Microsecond, TimeUnit::Microsecond),
    (Unit::Nanosecond, TimeUnit::Nanosecond),
];

const SIMPLE: [(Type, DataType); 19] = [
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

pub fn to_fields(fields: &[Field]) -> Fields {
    fields.iter().map(to_field).collect()
}

fn to_field(field: &Field) -> ArrowField {
    ArrowField::new(&*field.name, to_arrow(&field.ty), !field.required)
        .with_metadata(arrow_metadata(field).into_iter().collect())
}

pub fn to_arrow(ty: &Type) -> DataType {
    let unit = |unit: &Unit| UNITS[*unit as usize].1;
    let item = |ty: &Type| Arc::new(to_field(&Field::new("item", ty.clone())));
    match ty {
        Type::Decimal128(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
        Type::Decimal256(precision, scale) => DataType::Decimal256(*precision, *scale as i8),
        Type::Time(it @ (Unit::Second | Unit::Millisecond)) => DataType::Time32(unit(it)),
        Type::Time(it) => DataType::Time64(unit(it)),
        Type::Timestamp(it) => DataType::Timestamp(unit(it), None),
        Type::TimestampUtc(it) => DataType::Timestamp(unit(it), Some("UTC".into())),
        Type::Duration(it) => DataType::Duration(unit(it)),
        Type::FixedSizeBinary(size) => DataType::FixedSizeBinary((*size).into()),
        Type::Dictionary(keys, values) => {
            DataType::Dictionary(to_arrow(keys).into(), to_arrow(values).into())
        }
        Type::List(ty) => DataType::List(item(ty)),
        Type::LargeList(ty) => DataType::LargeList(item(ty)),
        Type::FixedSizeList(ty, size) => DataType::FixedSizeList(item(ty), (*size).into()),
        Type::Struct(fields) => DataType::Struct(to_fields(fields)),
        Type::Map(keys, values) => {
            let entries =
                ArrowField::new_struct("entries", to_fields(&entry_fields(keys, values)), false);
            DataType::Map(entries.into(), false)
        }
        Type::Json => DataType::Utf8,
        Type::LegacyBlob => DataType::LargeBinary,
        Type::Blob => lance::blob_field("", true).data_type().clone(),
        _ => {
            let simple = SIMPLE.into_iter().find(|(own, _)| own == ty);
            simple.expect("every other type is in the table").1
        }
    }
}

/// `None` if a field has a type that no case can ask for.
pub fn from_fields(fields: &Fields) -> Option<Vec<Field>> {
    fields.iter().map(|it| from_field(it)).collect()
}

fn from_field(field: &ArrowField) -> Option<Field> {
    let mut meta: Metadata = field.metadata().clone().into_iter().collect();
    let [extension, _, legacy] = TYPE_KEYS.map(|key| meta.remove(key));
    let ty = match (extension.as_deref(), field.data_type()) {
        // A table declares its JSON as it stores it, and returns it as text.
        (Some("arrow.json" | "lance.json"), _) => Type::Json,
        (Some("lance.blob.v2"), DataType::Struct(_)) => Type::Blob,
        (_, DataType::LargeBinary) if legacy.is_some() => Type::LegacyBlob,
        (_, ty) => from_arrow(ty)?,
    };
    Some(Field {
        name: field.name().as_str().into(),
        ty,
        required: !field.is_nullable(),
        meta,
    })
}

fn from_arrow(ty: &DataType) -> Option<Type> {
    let unit = |unit: &TimeUnit| UNITS.iter().find(|it| it.1 == *unit).map(|it| it.0);
    let inner = |ty: &DataType| from_arrow(ty).map(Box::new);
    let of = |field: &ArrowField| Some(Box::new(from_field(field)?.ty));
    Some(match ty {
        DataType::Decimal128(precision, scale) => {
            Type::Decimal128(*precision, (*scale).try_into().ok()?)
        }
        DataType::Decimal256(precision, scale) => {
            Type::Decimal256(*precision, (*scale).try_into().ok()?)
        }
        DataType::Time32(it) | DataType::Time64(it) => Type::Time(unit(it)?),
        DataType::Timestamp(it, None) => Type::Timestamp(unit(it)?),
        DataType::Timestamp(it, Some(zone)) if &**zone == "UTC" => Type::TimestampUtc(unit(it)?),
        DataType::Duration(it) => Type::Duration(unit(it)?),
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
