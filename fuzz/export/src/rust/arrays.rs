// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Arrays as arrow-rs literals, laid out in memory as the driver's are.

use itertools::Itertools;
use lance_fuzz_model::source::{self, JUNK_KEY, child_cells, entry_fields, junk};
use lance_fuzz_model::types::{Class, Type};
use lance_fuzz_model::value::Value;

use super::arrow::{data_type, entries_field, fields, item_field, time_bits};
use super::text;
use crate::layout::{self, call, group};
use crate::series::{self, Column, Part};

/// An expression that is, or coerces to, an `ArrayRef`.
pub fn column(ty: &Type, cells: &[Value], has_junk: bool) -> String {
    // Picking rows would leave the junk behind.
    let hides = has_junk && cells.iter().any(Value::is_null);
    match series::shorten(ty, cells).filter(|_| !hides) {
        Some(Column::Numbers(parts)) => format!(
            "{}?",
            call("cast", [numbers(&parts), format!("&{}", data_type(ty))])
        ),
        Some(Column::Picked(distinct, parts)) => {
            let distinct = array(ty, &distinct, has_junk);
            format!(
                "{}?",
                call(
                    "arrow::compute::take",
                    [borrowed(&distinct), numbers(&parts), "None".to_owned()]
                )
            )
        }
        None => array(ty, cells, has_junk),
    }
}

/// The array as `&dyn Array`.
fn borrowed(array: &str) -> String {
    let bare = array
        .strip_prefix("Arc::new(")
        .and_then(|it| it.strip_suffix(')'));
    format!("&{}", bare.unwrap_or(array))
}

fn numbers(parts: &[Part]) -> String {
    fn series(parts: &[Part]) -> String {
        let part = |part: &Part| match part {
            Part::Listed(numbers) => group("vec![", numbers.iter().map(|it| it.to_string()), "]"),
            Part::Range(start, end) => format!("Vec::from_iter({start}..{end})"),
            Part::Repeated(parts, times) => format!("{}.repeat({times})", series(parts)),
        };
        match parts {
            [only] => part(only),
            _ => group("[", parts.iter().map(part), "].concat()"),
        }
    }
    format!("&Int64Array::from({})", series(parts))
}

fn array(ty: &Type, cells: &[Value], has_junk: bool) -> String {
    let hides = has_junk && *ty != Type::Null && cells.iter().any(Value::is_null);
    if !hides && cells.iter().all(Value::is_null) {
        return call(
            "new_null_array",
            [format!("&{}", data_type(ty)), cells.len().to_string()],
        );
    }
    let array = match ty {
        Type::Dictionary(keys, values) => dictionary(keys, values, cells, hides),
        _ if !ty.children().is_empty() => nested(ty, cells, has_junk),
        _ if hides => return hiding(ty, cells, &junk(ty)),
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
        _ => flat(ty, cells),
    };
    format!("Arc::new({array})")
}

/// `nullif` leaves the values where they are.
fn hiding(ty: &Type, cells: &[Value], hidden: &Value) -> String {
    let mask = cells
        .iter()
        .map(|cell| Value::Bool(cell.is_null()))
        .collect_vec();
    let full = array(ty, &layout::over(cells, hidden), false);
    format!(
        "{}?",
        call(
            "nullif",
            [borrowed(&full), format!("&{}", flat(&Type::Boolean, &mask))]
        )
    )
}

fn nested(ty: &Type, cells: &[Value], has_junk: bool) -> String {
    let validity = cells.iter().map(|cell| (!cell.is_null()).to_string());
    let nulls = match cells.iter().any(Value::is_null) {
        true => group("Some(vec![", validity, "].into())"),
        false => "None".to_owned(),
    };
    let cells = layout::over(cells, &if has_junk { junk(ty) } else { Value::Null });
    let child = |(at, child)| {
        array(
            child,
            &child_cells(ty, at, &cells)
                .into_iter()
                .cloned()
                .collect_vec(),
            has_junk,
        )
    };
    let children = ty
        .children()
        .into_iter()
        .enumerate()
        .map(child)
        .collect_vec();
    let lengths = cells
        .iter()
        .map(|cell| (cell.items().len() / children.len()).to_string());
    let offsets = group("OffsetBuffer::from_lengths([", lengths, "])");
    let (item, items) = (item_field(ty.item().unwrap_or(ty)), children[0].clone());
    match ty {
        Type::Struct(inner) => call(
            "StructArray::new",
            [fields(inner), group("vec![", children, "]"), nulls],
        ),
        Type::Map(keys, values) => {
            let entries = call(
                "StructArray::new",
                [
                    fields(&entry_fields(keys, values)),
                    group("vec![", children, "]"),
                    "None".to_owned(),
                ],
            );
            call(
                "MapArray::new",
                [
                    entries_field(keys, values),
                    offsets,
                    entries,
                    nulls,
                    "false".to_owned(),
                ],
            )
        }
        Type::FixedSizeList(_, size) => call(
            "FixedSizeListArray::new",
            [item, size.to_string(), items, nulls],
        ),
        Type::LargeList(_) => call("LargeListArray::new", [item, offsets, items, nulls]),
        _ => call("ListArray::new", [item, offsets, items, nulls]),
    }
}

fn dictionary(key_type: &Type, value_type: &Type, cells: &[Value], hides: bool) -> String {
    let (keys, values) = source::dictionary(cells);
    let keys = match hides {
        true => format!(
            "{key_type}Array::from({}.to_data())",
            hiding(key_type, &keys, &Value::Int(JUNK_KEY))
        ),
        false => flat(key_type, &keys),
    };
    call(
        "DictionaryArray::new",
        [
            keys,
            array(
                value_type,
                &values.into_iter().cloned().collect_vec(),
                false,
            ),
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
        Type::Json => ("String".to_owned(), String::new()),
        Type::LegacyBlob => ("LargeBinary".to_owned(), String::new()),
        _ => (ty.to_string().replace("Utf8", "String"), String::new()),
    };
    group(
        &format!("{name}Array::from(vec!["),
        items,
        &format!("]){suffix}"),
    )
}

pub fn scalar(ty: &Type, cell: &Value) -> String {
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
        _ if number.is_nan() && number.is_sign_negative() => format!("-{width}::NAN"),
        _ if number.is_nan() => format!("{width}::NAN"),
        _ if is_double => format!("{number:?}"),
        _ => format!("{:?}", number as f32),
    }
}
