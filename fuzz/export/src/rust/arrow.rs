// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, arrays and batches as arrow-rs literals, laid out in memory as the driver's are.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::types::{Class, Field, Type, Unit};
use lance_fuzz_model::value::{Row, Value};

use super::text;
use crate::layout::{self, call, group};

pub fn batch(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    let column = |(at, field): (usize, &Field)| {
        let cells: Vec<_> = rows
            .iter()
            .map(|row| field.ty.admit(&row[at]))
            .try_collect()?;
        let mut array = array(&field.ty, &cells);
        if array.starts_with("Arc") {
            array.push_str(" as ArrayRef");
        }
        Ok::<_, Misfit>(call(
            "",
            [text(&field.name), array, (!field.required).to_string()],
        ))
    };
    let columns: Vec<_> = fields.iter().enumerate().map(column).try_collect()?;
    Ok(group(
        "RecordBatch::try_from_iter_with_nullable([",
        columns,
        "])?",
    ))
}

pub fn fields(fields: &[Field]) -> String {
    let field = |it: &Field| {
        call(
            "Field::new",
            [
                text(&it.name),
                data_type(&it.ty),
                (!it.required).to_string(),
            ],
        )
    };
    group("Fields::from(vec![", fields.iter().map(field), "])")
}

fn item_field(item: &Type) -> String {
    format!("Arc::new(Field::new_list_field({}, true))", data_type(item))
}

fn time_bits(unit: Unit) -> u32 {
    if unit.digits() <= 3 { 32 } else { 64 }
}

fn data_type(ty: &Type) -> String {
    let variant = match ty {
        Type::Time(unit) => format!("Time{}(TimeUnit::{unit:?})", time_bits(*unit)),
        Type::Timestamp(unit) => format!("Timestamp(TimeUnit::{unit:?}, None)"),
        Type::TimestampUtc(unit) => format!("Timestamp(TimeUnit::{unit:?}, Some(\"UTC\".into()))"),
        Type::Duration(unit) => format!("Duration(TimeUnit::{unit:?})"),
        Type::Dictionary(keys, values) => {
            format!(
                "Dictionary({}.into(), {}.into())",
                data_type(keys),
                data_type(values)
            )
        }
        Type::List(item) => format!("List({})", item_field(item)),
        Type::LargeList(item) => format!("LargeList({})", item_field(item)),
        Type::FixedSizeList(item, size) => format!("FixedSizeList({}, {size})", item_field(item)),
        Type::Struct(inner) => format!("Struct({})", fields(inner)),
        _ => format!("{ty:?}"),
    };
    format!("DataType::{variant}")
}

/// An expression that is, or coerces to, an `ArrayRef`.
fn array(ty: &Type, cells: &[Value]) -> String {
    if cells.iter().all(Value::is_null) {
        return call(
            "new_null_array",
            [format!("&{}", data_type(ty)), cells.len().to_string()],
        );
    }
    let array = match ty {
        Type::Float16 => {
            return format!(
                "{}?",
                call(
                    "cast",
                    [
                        format!("&{}", flat(&Type::Float32, cells)),
                        format!("&{}", data_type(ty))
                    ]
                )
            );
        }
        Type::Dictionary(keys, values) => dictionary(keys, values, cells),
        _ if ty.children().is_empty() => flat(ty, cells),
        _ => nested(ty, cells),
    };
    format!("Arc::new({array})")
}

fn nested(ty: &Type, cells: &[Value]) -> String {
    let item_at = |cell: &Value, at: usize| cell.items().get(at).cloned().unwrap_or_default();
    let validity = cells.iter().map(|cell| (!cell.is_null()).to_string());
    let nulls = match cells.iter().any(Value::is_null) {
        true => group("Some(vec![", validity, "].into())"),
        false => "None".to_owned(),
    };
    let item = ty.item().unwrap_or(ty);
    match ty {
        Type::Struct(inner) => {
            let child = |(at, field): (usize, &Field)| {
                array(
                    &field.ty,
                    &cells.iter().map(|cell| item_at(cell, at)).collect_vec(),
                )
            };
            let children = group("vec![", inner.iter().enumerate().map(child), "]");
            call("StructArray::new", [fields(inner), children, nulls])
        }
        Type::FixedSizeList(_, size) => {
            let places = cells.iter().cartesian_product(0..usize::from(*size));
            let items = array(
                item,
                &places.map(|(cell, at)| item_at(cell, at)).collect_vec(),
            );
            call(
                "FixedSizeListArray::new",
                [item_field(item), size.to_string(), items, nulls],
            )
        }
        _ => {
            let lengths = cells.iter().map(|cell| cell.items().len().to_string());
            let offsets = group("OffsetBuffer::from_lengths([", lengths, "])");
            let items = array(
                item,
                &cells.iter().flat_map(Value::items).cloned().collect_vec(),
            );
            let large = if matches!(ty, Type::LargeList(_)) {
                "Large"
            } else {
                ""
            };
            call(
                &format!("{large}ListArray::new"),
                [item_field(item), offsets, items, nulls],
            )
        }
    }
}

/// Values are in the order of their first use.
fn dictionary(key_type: &Type, value_type: &Type, cells: &[Value]) -> String {
    let mut values = Vec::new();
    for cell in cells {
        if !cell.is_null() && !values.contains(cell) {
            values.push(cell.clone());
        }
    }
    let key = |cell| values.iter().position(|it| it == cell);
    let keys = cells
        .iter()
        .map(|cell| key(cell).map_or(Value::Null, |at| Value::Int(at as i128)));
    call(
        "DictionaryArray::new",
        [
            flat(key_type, &keys.collect_vec()),
            array(value_type, &values),
        ],
    )
}

fn flat(ty: &Type, cells: &[Value]) -> String {
    let is_optional = cells.iter().any(Value::is_null) || matches!(ty, Type::FixedSizeBinary(_));
    let items = cells.iter().map(|cell| match cell {
        Value::Null => "None".to_owned(),
        _ if is_optional => format!("Some({})", scalar(ty, cell)),
        _ => scalar(ty, cell),
    });
    let (name, suffix) = match ty {
        Type::FixedSizeBinary(size) => {
            let arguments = [group("[", items, "].into_iter()"), size.to_string()];
            return format!(
                "{}?",
                call(
                    "FixedSizeBinaryArray::try_from_sparse_iter_with_size",
                    arguments
                )
            );
        }
        Type::Decimal128(digits, scale) | Type::Decimal256(digits, scale) => (
            ty.to_string().chars().take_while(|it| *it != '(').collect(),
            format!(".with_precision_and_scale({digits}, {scale})?"),
        ),
        Type::Time(unit) => (format!("Time{}{unit:?}", time_bits(*unit)), String::new()),
        Type::Timestamp(unit) => (format!("Timestamp{unit:?}"), String::new()),
        Type::TimestampUtc(unit) => (
            format!("Timestamp{unit:?}"),
            ".with_timezone(\"UTC\")".to_owned(),
        ),
        Type::Duration(unit) => (format!("Duration{unit:?}"), String::new()),
        _ => (ty.to_string().replace("Utf8", "String"), String::new()),
    };
    group(
        &format!("{name}Array::from(vec!["),
        items,
        &format!("]){suffix}"),
    )
}

fn scalar(ty: &Type, cell: &Value) -> String {
    match cell {
        Value::Int(number) if matches!(ty, Type::Decimal256(..)) => {
            format!("i256::from_i128({number})")
        }
        Value::Float(number) if ty.class() == Class::Float => float(number.0, *ty == Type::Float64),
        Value::Text(it) => text(it),
        Value::Bytes(it) => format!("&{}[..]", layout::bytes(it)),
        _ => cell.to_string(),
    }
}

fn float(number: f64, is_double: bool) -> String {
    let width = if is_double { "f64" } else { "f32" };
    match number {
        f64::INFINITY => format!("{width}::INFINITY"),
        f64::NEG_INFINITY => format!("{width}::NEG_INFINITY"),
        _ if number.is_nan() => format!("{width}::NAN"),
        _ if is_double => format!("{number:?}"),
        _ => format!("{:?}", number as f32),
    }
}
