// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, both ways.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField, Fields, TimeUnit};
use lance_fuzz_model::types::{Field, Type, Unit};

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
    let field = |it: &Field| ArrowField::new(&*it.name, to_arrow(&it.ty), !it.required);
    fields.iter().map(field).collect()
}

pub fn to_arrow(ty: &Type) -> DataType {
    let unit = |unit: &Unit| UNITS[*unit as usize].1;
    let item = |ty: &Type| Arc::new(ArrowField::new_list_field(to_arrow(ty), true));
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
        _ => {
            let simple = SIMPLE.into_iter().find(|(own, _)| own == ty);
            simple.expect("every other type is in the table").1
        }
    }
}

/// `None` if a field has a type that no case can ask for.
pub fn from_fields(fields: &Fields) -> Option<Vec<Field>> {
    let field = |it: &Arc<ArrowField>| {
        Some(Field {
            required: !it.is_nullable(),
            ..Field::new(it.name(), from_arrow(it.data_type())?)
        })
    };
    fields.iter().map(field).collect()
}

fn from_arrow(ty: &DataType) -> Option<Type> {
    let unit = |unit: &TimeUnit| UNITS.iter().find(|it| it.1 == *unit).map(|it| it.0);
    let inner = |ty: &DataType| from_arrow(ty).map(Box::new);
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
        DataType::List(item) => Type::List(inner(item.data_type())?),
        DataType::LargeList(item) => Type::LargeList(inner(item.data_type())?),
        DataType::FixedSizeList(item, size) => {
            Type::FixedSizeList(inner(item.data_type())?, (*size).try_into().ok()?)
        }
        DataType::Struct(fields) => Type::Struct(from_fields(fields)?),
        _ => SIMPLE.into_iter().find(|(_, theirs)| theirs == ty)?.0,
    })
}
