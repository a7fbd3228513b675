// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Functions in SQL that Lance's planner and DataFusion's both read, and read alike.

use crate::expect::Misfit;
use crate::predicate::{Function, type_after};
use crate::types::{Class, Type};

/// The calls, applied in order to a column of the type.
pub fn calls(column: &str, ty: &Type, calls: &[Function]) -> Result<String, Misfit> {
    let mut text = column.to_owned();
    for (done, call) in calls.iter().enumerate() {
        text = one_call(&text, &type_after(ty, &calls[..done])?, call);
    }
    Ok(text)
}

fn one_call(input: &str, ty: &Type, call: &Function) -> String {
    use Function::*;
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let with_text = |name: &str, text: &str| format!("{name}({input}, {})", quoted(text));
    // Lance gives a bare number the column's type, and DataFusion widens the column instead.
    let arithmetic = |sign, number| match ty {
        Type::Int64 | Type::Float64 => format!("({input} {sign} {number})"),
        _ => format!("({input} {sign} CAST({number} AS {}))", type_name(ty)),
    };
    match call {
        Json(key, ty) => with_text(&format!("json_get_{ty:?}").to_lowercase(), key),
        JsonGet(key) => with_text("json_get", key),
        JsonExists(path) => with_text("json_exists", path),
        JsonExtract(path) => with_text("json_extract", path),
        JsonLength(path) => with_text("json_array_length", path),
        JsonHas(path, item) => {
            let (path, item) = (quoted(path), quoted(item));
            format!("json_array_contains({input}, {path}, {item})")
        }
        Plus(number) => arithmetic('+', number),
        Times(number) => arithmetic('*', number),
        Divide(number) => arithmetic('/', number),
        Modulo(number) => arithmetic('%', number),
        Negate => format!("(-{input})"),
        Abs => format!("abs({input})"),
        IsNan => format!("isnan({input})"),
        Cast(to) if cannot_fail(ty, to) => format!("CAST({input} AS {})", type_name(to)),
        Cast(to) => format!("TRY_CAST({input} AS {})", type_name(to)),
        Lower => format!("lower({input})"),
        Upper => format!("upper({input})"),
        Trim => format!("btrim({input})"),
        Reverse => format!("reverse({input})"),
        Left(count) => format!("left({input}, {count})"),
        Append(text) => format!("({input} || {})", quoted(text)),
        Length => format!("length({input})"),
        Matches(pattern) => with_text("regexp_like", pattern),
        ILike(pattern) => format!("({input} ILIKE {})", quoted(pattern)),
        EndsWith(text) => with_text("ends_with", text),
        Year => format!("date_part('year', {input})"),
        Size => format!("array_length({input})"),
        Item(position) => format!("array_element({input}, {position})"),
    }
}

fn cannot_fail(from: &Type, to: &Type) -> bool {
    let is_within = from
        .range()
        .zip(to.range())
        .is_none_or(|(from, to)| to.contains(from.start()) && to.contains(from.end()));
    from.class() == Class::Integer && is_within
}

/// Of a type that functions may cast to.
pub fn type_name(ty: &Type) -> &'static str {
    match ty {
        Type::Boolean => "boolean",
        Type::Int8 => "tinyint",
        Type::Int16 => "smallint",
        Type::Int32 => "int",
        Type::Int64 => "bigint",
        Type::UInt8 => "tinyint unsigned",
        Type::UInt16 => "smallint unsigned",
        Type::UInt32 => "int unsigned",
        Type::UInt64 => "bigint unsigned",
        Type::Float32 => "float",
        Type::Float64 => "double",
        _ => "string",
    }
}
