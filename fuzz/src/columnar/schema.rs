// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's types as Arrow's.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField, Fields};
use lance_fuzz_decode::types::{SIMPLE, UNITS};
use lance_fuzz_model::base::arrow::{arrow_metadata, entry_fields};
use lance_fuzz_model::base::types::{Field, Type, Unit};

pub fn to_fields(fields: &[Field]) -> Fields {
    fields.iter().map(to_field).collect()
}

fn to_field(field: &Field) -> ArrowField {
    ArrowField::new(&*field.name, to_arrow(&field.ty), field.nullable)
        .with_metadata(arrow_metadata(field).into_iter().collect())
}

pub fn to_arrow(ty: &Type) -> DataType {
    let to_unit = |unit: &Unit| {
        let (_, arrow) = UNITS[*unit as usize];
        arrow
    };
    let item = |ty: &Type| Arc::new(to_field(&Field::new("item", ty.clone())));
    match ty {
        Type::Decimal128(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
        Type::Decimal256(precision, scale) => DataType::Decimal256(*precision, *scale as i8),
        Type::Time(unit @ (Unit::Second | Unit::Millisecond)) => DataType::Time32(to_unit(unit)),
        Type::Time(unit) => DataType::Time64(to_unit(unit)),
        Type::Timestamp(unit) => DataType::Timestamp(to_unit(unit), None),
        Type::TimestampUtc(unit) => DataType::Timestamp(to_unit(unit), Some("UTC".into())),
        Type::TimestampIn(unit, zone) => {
            DataType::Timestamp(to_unit(unit), Some(zone.to_string().into()))
        }
        Type::Duration(unit) => DataType::Duration(to_unit(unit)),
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
        Type::Json | Type::Geometry => DataType::Utf8,
        Type::LegacyBlob => DataType::LargeBinary,
        Type::Blob => lance::blob_field("", true).data_type().clone(),
        _ => {
            let row = SIMPLE.into_iter().find(|(own, _)| own == ty);
            let (_, arrow) = row.expect("every other type is in the table");
            arrow
        }
    }
}
