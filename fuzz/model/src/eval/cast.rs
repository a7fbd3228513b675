// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a cast makes of a value.
//!
//! Lance casts within a family of types (`is_upcast_downcast`), with Arrow's checked kernels
//! (`alter_columns`). Those round floats and decimals, cut times towards zero, and fail for a
//! value that the new type cannot hold.

use crate::base::prelude::*;

expected_errors! {
    /// All of these come from Arrow's checked casts.
    CAST_RANGE: [Arrow], "can't cast value", "an integer would overflow";
    CAST_DIGITS: [Arrow], "decimal", "a decimal would overflow";
    CAST_TICKS: [Arrow], "overflow", "a time would overflow";
    CAST_LENGTH: [Arrow, InvalidInput], "cannot cast", "a list has another length";
    CAST_KEYS: [Arrow], "dictionary", "a batch may have more values than the dictionary has keys";
}

const MILLISECONDS_A_DAY: i128 = 86_400_000;

/// The model keeps a decimal in an `i128`.
const MOST_DIGITS: u32 = 38;

/// Why a value cannot be cast.
pub enum CastError {
    Refused(ExpectedError),
    InvalidOp(InvalidOp),
}

/// Checks that the model knows the cast, and says whether Lance promises it.
pub fn is_promised(from: &Type, to: &Type) -> Result<bool, InvalidOp> {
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
            let is_castable_class = !matches!(old.class(), Class::Temporal | Class::Binary);
            old.class() == new.class() && old.is_comparable() && is_castable_class
        }
    };
    let is_known = is_family || (old.class(), new.class()) == (Class::Integer, Class::String);
    ensure!(is_known, "a cast from {from} to {to} is not modelled");
    // Arrow builds dictionaries of only some types.
    let is_buildable = to == new || matches!(new.class(), Class::Integer | Class::String);
    Ok(is_family && is_buildable)
}

/// The cast has passed [`is_promised`].
pub fn value(cell: &Value, from: &Type, to: &Type) -> Result<Value, CastError> {
    let (from, to) = (from.plain(), to.plain());
    match (cell, from.item().zip(to.item())) {
        (Value::List(items), Some((old, new))) => {
            if matches!(to, Type::FixedSizeList(_, size) if usize::from(*size) != items.len()) {
                return Err(CastError::Refused(CAST_LENGTH));
            }
            let items = items.iter().map(|item| value(item, old, new));
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Value::Int(_), _) if to.class() == Class::String => Ok(Value::Text(cell.to_string())),
        (Value::Int(number), _) => integer(*number, from, to).map(Value::Int),
        // Arrow reaches 16 bits by way of 32, and so rounds twice.
        (Value::Float(_), _) if *to == Type::Float16 => {
            let single = value(cell, from, &Type::Float32)?;
            to.admit(&single).map_err(CastError::InvalidOp)
        }
        _ => to.admit(cell).map_err(CastError::InvalidOp),
    }
}

/// The error for a value that is too large for the type, or for its items.
pub fn overflow(to: &Type) -> ExpectedError {
    match (to.item(), to.plain().class()) {
        (Some(item), _) => overflow(item),
        (_, Class::Decimal) => CAST_DIGITS,
        (_, Class::Temporal) => CAST_TICKS,
        _ => CAST_RANGE,
    }
}

fn integer(number: i128, from: &Type, to: &Type) -> Result<i128, CastError> {
    let scaled = match (decimal(from), decimal(to)) {
        (Some((_, old)), Some((digits, new))) => rescale(number, old, new, digits)?,
        _ => Some(number * ticks(to) / ticks(from)),
    };
    let fitting = scaled.filter(|scaled| to.range().is_some_and(|range| range.contains(scaled)));
    fitting.ok_or(CastError::Refused(overflow(to)))
}

/// Precision and scale.
fn decimal(ty: &Type) -> Option<(u32, u32)> {
    match *ty {
        Type::Decimal128(digits, scale) | Type::Decimal256(digits, scale) => {
            Some((digits.into(), scale.into()))
        }
        _ => None,
    }
}

/// A half rounds away from zero.
fn rescale(number: i128, old: u32, new: u32, digits: u32) -> Result<Option<i128>, CastError> {
    let Some(magnitude) = number.unsigned_abs().checked_ilog10() else {
        return Ok(Some(0));
    };
    let factor = 10_i128.checked_pow(old.abs_diff(new));
    if new < old {
        let round = |factor: i128| (number + number.signum() * (factor / 2)) / factor;
        return Ok(Some(factor.map_or(0, round)));
    }
    if (MOST_DIGITS + 1..=digits).contains(&(magnitude + 1 + new - old)) {
        let cause = invalid!("a decimal would have more than {MOST_DIGITS} digits");
        return Err(CastError::InvalidOp(cause));
    }
    Ok(factor.and_then(|factor| number.checked_mul(factor)))
}

/// A date's units in a day, or a time's units in a second. For a plain integer it is 1.
fn ticks(ty: &Type) -> i128 {
    match ty {
        Type::Date64 => MILLISECONDS_A_DAY,
        Type::Time(unit) | Type::Duration(unit) => unit.per_second(),
        Type::Timestamp(unit) | Type::TimestampUtc(unit) => unit.per_second(),
        _ => 1,
    }
}
