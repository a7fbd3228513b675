// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Arrays as pyarrow literals, laid out in memory as the driver's are.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::source::{self, JUNK_KEY, child_cells, junk};
use lance_fuzz_model::sql;
use lance_fuzz_model::types::{Class, Field, Type};
use lance_fuzz_model::value::Value;

use super::arrow::{data_type, field};
use super::text;
use crate::layout::{self, call, group};
use crate::series::{self, Column, Part};

pub const HIDE: &str = r#"def hide(array, valid):
    """Makes cells NULL, and leaves their values where they are."""
    buffers = [pa.array(valid).buffers()[1], *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers)"#;

pub fn column(ty: &Type, cells: &[Value], has_junk: bool) -> Result<String, Misfit> {
    // Picking rows would leave the junk behind.
    let hides = has_junk && cells.iter().any(Value::is_null);
    Ok(match series::shorten(ty, cells).filter(|_| !hides) {
        Some(Column::Numbers(parts)) => call("pa.array", [numbers(&parts), data_type(ty)?]),
        Some(Column::Picked(distinct, parts)) => format!(
            "{}.take({})",
            array(ty, &distinct, has_junk)?,
            numbers(&parts)
        ),
        None => array(ty, cells, has_junk)?,
    })
}

fn numbers(parts: &[Part]) -> String {
    let part = |part: &Part| match part {
        Part::Listed(numbers) => group("[", numbers.iter().map(|it| it.to_string()), "]"),
        Part::Range(start, end) => format!("list(range({start}, {end}))"),
        Part::Repeated(parts, times) if parts.len() == 1 => format!("{} * {times}", numbers(parts)),
        Part::Repeated(parts, times) => format!("({}) * {times}", numbers(parts)),
    };
    parts.iter().map(part).join(" + ")
}

fn array(ty: &Type, cells: &[Value], has_junk: bool) -> Result<String, Misfit> {
    let hides = has_junk && *ty != Type::Null && cells.iter().any(Value::is_null);
    // `pa.array` puts zeros beneath a NULL struct, where the driver puts NULLs, and takes no
    // JSON or dictionary inside another type.
    let is_composed = has_junk
        || cells.iter().any(|cell| ty.has_null_struct(cell))
        || ty.any(&|it| matches!(it.class(), Class::Json | Class::Dictionary));
    match ty {
        _ if is_composed && !ty.children().is_empty() => nested(ty, cells, has_junk),
        Type::Dictionary(key_type, value_type) if hides => {
            let (keys, values) = source::dictionary(cells);
            let values = array(
                value_type,
                &values.into_iter().cloned().collect_vec(),
                false,
            )?;
            let arguments = [
                hiding(key_type, &keys, &Value::Int(JUNK_KEY))?,
                values,
                "safe=False".to_owned(),
            ];
            Ok(call("pa.DictionaryArray.from_arrays", arguments))
        }
        // `pa.array` widens the keys of more values than a signed key could tell apart.
        Type::Dictionary(key_type, _)
            if **key_type == Type::UInt8 && source::dictionary(cells).1.len() > 128 =>
        {
            let widened = call("pa.array", [list(cells, ty), data_type(ty)?]);
            Ok(format!("{widened}.cast({})", data_type(ty)?))
        }
        _ if hides => hiding(ty, cells, &junk(ty)),
        _ => Ok(call("pa.array", [list(cells, ty), data_type(ty)?])),
    }
}

fn list(cells: &[Value], ty: &Type) -> String {
    group("[", cells.iter().map(|cell| value(cell, ty)), "]")
}

fn flags(cells: &[Value], is_null: bool) -> String {
    list(
        &cells
            .iter()
            .map(|cell| Value::Bool(cell.is_null() == is_null))
            .collect_vec(),
        &Type::Boolean,
    )
}

fn hiding(ty: &Type, cells: &[Value], hidden: &Value) -> Result<String, Misfit> {
    Ok(call(
        "hide",
        [
            array(ty, &layout::over(cells, hidden), false)?,
            flags(cells, false),
        ],
    ))
}

fn nested(ty: &Type, cells: &[Value], has_junk: bool) -> Result<String, Misfit> {
    let mask = cells
        .iter()
        .any(Value::is_null)
        .then(|| format!("mask=pa.array({})", flags(cells, true)));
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
    let children: Vec<_> = ty
        .children()
        .into_iter()
        .enumerate()
        .map(child)
        .try_collect()?;
    let ends = cells.iter().scan(0, |end, cell| {
        *end += cell.items().len() / children.len();
        Some(*end)
    });
    let offsets = vec![group(
        "[",
        [0].into_iter().chain(ends).map(|it| it.to_string()),
        "]",
    )];
    let (class, arguments) = match ty {
        Type::Struct(fields) => {
            let declared: Vec<_> = fields.iter().map(field).try_collect()?;
            (
                "Struct",
                vec![group("[", children, "]"), group("fields=[", declared, "]")],
            )
        }
        Type::FixedSizeList(_, size) => {
            ("FixedSizeList", [children, vec![size.to_string()]].concat())
        }
        Type::Map(..) => ("Map", [offsets, children].concat()),
        Type::LargeList(_) => ("LargeList", [offsets, children].concat()),
        _ => ("List", [offsets, children].concat()),
    };
    Ok(call(
        &format!("pa.{class}Array.from_arrays"),
        arguments.into_iter().chain(mask),
    ))
}

pub fn value(cell: &Value, ty: &Type) -> String {
    match (cell, ty.plain()) {
        (Value::Null, _) => "None".to_owned(),
        (Value::Bool(flag), _) => if *flag { "True" } else { "False" }.to_owned(),
        (Value::Int(digits), Type::Decimal128(_, scale) | Type::Decimal256(_, scale)) => {
            format!("Decimal(\"{}\")", sql::decimal(*digits, *scale))
        }
        (Value::Int(number), _) => number.to_string(),
        (Value::Float(number), _) if number.is_negative_nan() => "-nan".to_owned(),
        (Value::Float(number), _) => format!("{:?}", number.0).to_lowercase(),
        (Value::Text(it), _) => text(it),
        (Value::Bytes(it), _) => layout::bytes(it),
        (Value::List(items), Type::Struct(fields)) => {
            let pair =
                |(it, item): (&Field, _)| format!("{}: {}", text(&it.name), value(item, &it.ty));
            group("{", fields.iter().zip(items).map(pair), "}")
        }
        (Value::List(items), Type::Map(keys, values)) => {
            let entry = |pair: &[Value]| call("", [value(&pair[0], keys), value(&pair[1], values)]);
            group("[", items.chunks(2).map(entry), "]")
        }
        (Value::List(items), ty) => {
            let item_type = ty.item().unwrap_or(ty);
            group("[", items.iter().map(|item| value(item, item_type)), "]")
        }
    }
}
