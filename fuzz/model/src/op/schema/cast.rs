// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a cast makes of a value.
//!
//! Lance casts within a family of types (`is_upcast_downcast`), with Arrow's checked kernels
//! (`alter_columns`). Those round floats and decimals, cut times towards zero, and fail for a
//! value that the new type cannot hold.

use crate::expect::refusal::{self, Refusal};
use crate::expect::{Misfit, fits};
use crate::types::{Class, Type};
use crate::value::Value;

const MILLISECONDS_A_DAY: i128 = 86_400_000;
/// The model's decimals have no more.
const MOST_DIGITS: u32 = 38;

/// Why a value has no counterpart.
pub enum Fault {
    Refused(Refusal),
    Misfit(Misfit),
}

/// Checks that the model knows the cast, and says whether Lance promises it.
pub fn is_promised(from: &Type, to: &Type) -> Result<bool, Misfit> {
    use Type::*;
    if let (Some(old), Some(new)) = (from.item(), to.item()) {
        let is_resized = matches!((from, to), (FixedSizeList(_, a), FixedSizeList(_, b)) if a != b);
        return Ok(is_promised(old, new)? && !is_resized);
    }
    let (old, new) = (from.plain(), to.plain());
    let is_family = match (old, new) {
        (Binary | LargeBinary, Binary | LargeBinary)
        | (Date32 | Date64, Date32 | Date64)
        | (Time(_), Time(_))
        | (Duration(_), Duration(_))
        | (Timestamp(_) | TimestampUtc(_), Timestamp(_))
        | (TimestampUtc(_), TimestampUtc(_)) => true,
        _ => {
            let is_whole = !matches!(old.class(), Class::Temporal | Class::Binary);
            old.class() == new.class() && old.is_comparable() && is_whole
        }
    };
    fits!(
        is_family || (old.class(), new.class()) == (Class::Integer, Class::String),
        "a cast from {from} to {to} is not modelled"
    );
    // Arrow builds dictionaries of only some types.
    let is_packed = to == new || matches!(new.class(), Class::Integer | Class::String);
    Ok(is_family && is_packed)
}

/// The cast has passed [`is_promised`].
pub fn value(cell: &Value, from: &Type, to: &Type) -> Result<Value, Fault> {
    let (from, to) = (from.plain(), to.plain());
    match (cell, from.item().zip(to.item())) {
        (Value::List(items), Some((old, new))) => {
            if matches!(to, Type::FixedSizeList(_, size) if usize::from(*size) != items.len()) {
                return Err(Fault::Refused(refusal::CAST_LENGTH));
            }
            let items = items.iter().map(|item| value(item, old, new));
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Value::Int(number), _) if to.class() == Class::String => {
            Ok(Value::Text(number.to_string()))
        }
        (Value::Int(number), _) => integer(*number, from, to).map(Value::Int),
        // Arrow reaches 16 bits by way of 32, and so rounds twice.
        (Value::Float(_), _) if *to == Type::Float16 => Type::Float32
            .admit(cell)
            .and_then(|it| to.admit(&it))
            .map_err(Fault::Misfit),
        _ => to.admit(cell).map_err(Fault::Misfit),
    }
}

/// The refusal for a value that is too large for the type, or for its items.
pub fn overflow(to: &Type) -> Refusal {
    match (to.item(), to.plain().class()) {
        (Some(item), _) => overflow(item),
        (_, Class::Decimal) => refusal::CAST_DIGITS,
        (_, Class::Temporal) => refusal::CAST_TICKS,
        _ => refusal::CAST_RANGE,
    }
}

fn integer(number: i128, from: &Type, to: &Type) -> Result<i128, Fault> {
    let scaled = match (decimal(from), decimal(to)) {
        (Some((_, old)), Some((digits, new))) => rescale(number, old, new, digits)?,
        _ => Some(number * ticks(to) / ticks(from)),
    };
    let held = scaled.filter(|it| to.range().is_some_and(|range| range.contains(it)));
    held.ok_or(Fault::Refused(overflow(to)))
}

/// Precision and scale.
fn decimal(ty: &Type) -> Option<(u32, u32)> {
    match ty {
        Type::Decimal128(digits, scale) | Type::Decimal256(digits, scale) => {
            Some((u32::from(*digits), u32::from(*scale)))
        }
        _ => None,
    }
}

/// A half rounds away from zero.
fn rescale(number: i128, old: u32, new: u32, digits: u32) -> Result<Option<i128>, Fault> {
    let Some(magnitude) = number.unsigned_abs().checked_ilog10() else {
        return Ok(Some(0));
    };
    let factor = 10_i128.checked_pow(old.abs_diff(new));
    if new < old {
        let round = |factor: i128| (number + number.signum() * (factor / 2)) / factor;
        return Ok(Some(factor.map_or(0, round)));
    }
    if (MOST_DIGITS + 1..=digits).contains(&(magnitude + 1 + new - old)) {
        let cause = format!("a decimal would have more than {MOST_DIGITS} digits");
        return Err(Fault::Misfit(Misfit(cause)));
    }
    Ok(factor.and_then(|factor| number.checked_mul(factor)))
}

/// Of a date in a day, and of a time in a second. Plain integers count as they are.
fn ticks(ty: &Type) -> i128 {
    match ty {
        Type::Date64 => MILLISECONDS_A_DAY,
        Type::Time(unit) | Type::Duration(unit) => unit.per_second(),
        Type::Timestamp(unit) | Type::TimestampUtc(unit) => unit.per_second(),
        _ => 1,
    }
}
