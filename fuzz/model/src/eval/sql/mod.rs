// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates, expressions and literals in Lance's SQL dialect.

mod filter;

use chrono::{DateTime, Datelike};

pub use self::filter::{Scope, calls, condition, predicate};
use crate::base::prelude::*;
use crate::eval::expr::Expr;

/// SQL text, or why there is none.
type Sql = Result<String, InvalidOp>;

/// A column or a nested field, each part in backticks unless it is plain.
pub fn name(name: &Name) -> String {
    let part = |part: &str| match Name::from(part).is_plain() {
        true => part.to_owned(),
        false => format!("`{part}`"),
    };
    name.parts().map(part).join(".")
}

/// An expression as the right-hand side of an assignment, where Lance casts it to the type.
pub fn expr(expr: &Expr, ty: &Type, schema: &[Field]) -> Sql {
    Ok(match expr {
        Expr::Literal(value) => literal(value, ty)?,
        Expr::Column(column) => name(column),
        Expr::Add(column, value) => format!("{} + {}", name(column), literal(value, ty)?),
        Expr::Concat(column, value) => format!("{} || {}", name(column), literal(value, ty)?),
        Expr::Coalesce(column, value) => {
            format!("coalesce({}, {})", name(column), literal(value, ty)?)
        }
        Expr::Test(tree) => predicate(tree, schema, "")?,
    })
}

/// An expression that has the type by itself, as the definition of a new column must.
pub fn typed_expr(definition: &Expr, ty: &Type, schema: &[Field]) -> Sql {
    let text = expr(definition, ty, schema)?;
    let Expr::Literal(value) = definition else {
        return Ok(text);
    };
    let is_natural = matches!(ty, Type::Int64 | Type::Float64 | Type::Utf8 | Type::Boolean);
    match (is_natural && !value.is_null()) || text.starts_with("arrow_cast") {
        true => Ok(text),
        false => cast(&text, ty),
    }
}

fn cast(text: &str, ty: &Type) -> Sql {
    let target = match ty {
        Type::Time(unit @ (Unit::Second | Unit::Millisecond)) => format!("Time32({unit:?})"),
        Type::Time(unit) => format!("Time64({unit:?})"),
        Type::Timestamp(unit) => format!("Timestamp({unit:?}, None)"),
        Type::TimestampUtc(unit) => format!("Timestamp({unit:?}, Some(\"UTC\"))"),
        Type::TimestampIn(unit, zone) => format!("Timestamp({unit:?}, Some(\"{zone}\"))"),
        _ if ty.is_comparable() && ty.class() != Class::Dictionary => ty.to_string(),
        _ => return Err(invalid!("SQL has no constant of the type {ty}")),
    };
    Ok(format!("arrow_cast({text}, '{target}')"))
}

pub fn literal(value: &Value, ty: &Type) -> Sql {
    let ty = ty.plain();
    let lacking = |what| invalid!("SQL has no literal for {what}");
    Ok(match ty.admit(value)? {
        Value::Int(number) => number_literal(number, ty)?,
        Value::Float(number) if number.is_negative_nan() => return Err(lacking("-NaN")),
        _ if matches!(ty.class(), Class::Json | Class::Blob) && !value.is_null() => {
            return Err(invalid!("SQL has no literal of the type {ty}"));
        }
        Value::Float(number) if !number.0.is_finite() => format!("CAST('{}' AS double)", number.0),
        Value::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Value::List(items) => list(&items, ty.item().ok_or(lacking("a struct or a map"))?)?,
        plain => plain.to_string(),
    })
}

/// Lance's array literals hold bare numbers or strings, all of one type.
fn list(items: &[Value], ty: &Type) -> Sql {
    let is_bare = |item: &Value| match (item, ty.class()) {
        (Value::Int(number), Class::Integer) => number.unsigned_abs() <= i64::MAX as u128,
        (Value::Float(number), Class::Float) => number.0.is_finite(),
        (_, class) => class == Class::String && !item.is_null(),
    };
    let has_literal = !items.is_empty() && items.iter().all(is_bare);
    let shown = items.iter().format(", ");
    ensure!(has_literal, "SQL has no literal for the list [{shown}]");
    let items: Vec<_> = items.iter().map(|item| literal(item, ty)).try_collect()?;
    Ok(format!("[{}]", items.join(", ")))
}

fn number_literal(number: i128, ty: &Type) -> Sql {
    // Lance reads the digits before the sign, and these overflow.
    let bare = match number == i128::from(i64::MIN) {
        true => format!("CAST('{number}' AS bigint)"),
        false => number.to_string(),
    };
    Ok(match ty {
        Type::Decimal128(precision, scale) => {
            format!("decimal({precision},{scale}) '{}'", decimal(number, *scale))
        }
        Type::Decimal256(_, scale) => cast(&format!("'{}'", decimal(number, *scale)), ty)?,
        Type::Date32 => match calendar(number * 86_400, Unit::Second) {
            Some(text) => format!("date '{}'", &text[..10]),
            None => cast(&cast(&bare, &Type::Int32)?, ty)?,
        },
        Type::Timestamp(unit) => match calendar(number, *unit) {
            Some(text) => format!("timestamp({}) '{text}'", unit.digits()),
            None => cast(&bare, ty)?,
        },
        _ if ty.class() == Class::Temporal => cast(&bare, ty)?,
        _ => bare,
    })
}

/// The number without a type, if a parser that reads it as a double loses nothing.
fn bare_number(value: &Value, ty: &Type) -> Option<String> {
    const EXACT: f64 = 1e9;
    match (ty.admit(value).ok()?, ty) {
        (Value::Int(digits), Type::Decimal128(_, scale) | Type::Decimal256(_, scale)) => {
            ((digits as f64).abs() < EXACT).then(|| decimal(digits, *scale))
        }
        (Value::Float(number), _) if number.0.fract() == 0.0 && number.0.abs() < EXACT => {
            Some((number.0 as i64).to_string())
        }
        _ => None,
    }
}

/// Unscaled digits with their decimal point.
pub fn decimal(unscaled: i128, scale: u8) -> String {
    let scale = usize::from(scale);
    let sign = if unscaled < 0 { "-" } else { "" };
    let digits = format!("{:0>width$}", unscaled.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let point = if scale == 0 { "" } else { "." };
    format!("{sign}{whole}{point}{fraction}")
}

/// A moment as text, within the years that nanoseconds can hold.
fn calendar(ticks: i128, unit: Unit) -> Option<String> {
    let seconds = i64::try_from(ticks.div_euclid(unit.per_second())).ok()?;
    let nanoseconds = ticks.rem_euclid(unit.per_second()) * 10_i128.pow(9 - unit.digits());
    let moment = DateTime::from_timestamp(seconds, u32::try_from(nanoseconds).ok()?)?;
    let is_in_range = (1700..=2200).contains(&moment.year());
    is_in_range.then(|| moment.naive_utc().to_string())
}
