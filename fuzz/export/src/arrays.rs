// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes columns apart, as both languages need them to write an array.

use std::collections::BTreeMap;

use lance_fuzz_model::base::arrow::{child_cells, value_under_null};
use lance_fuzz_model::base::types::Unit;
use lance_fuzz_model::ops::write::{Batch, Source};

use crate::prelude::*;

/// Shorter columns read best as literals.
const LONG: usize = 48;
const SHORTEST_PART: usize = 8;
const LONGEST_PERIOD: usize = 300;

#[derive(Debug, PartialEq, Eq)]
pub enum Part {
    Listed(Vec<i128>),
    Range(i128, i128),
    Repeated(Vec<Self>, usize),
}

/// A long column in few words.
pub enum Column {
    /// Integers, none of them NULL.
    Numbers(Vec<Part>),
    /// The distinct cells, and the position among them of each row's.
    Picked(Vec<Value>, Vec<Part>),
}

/// Each field of a batch, with its cells.
pub fn columns<'a>(source: &'a Source, batch: &Batch) -> Result<Vec<(&'a Field, Vec<Value>)>> {
    try_map(source.fields.iter().enumerate(), |(at, field)| {
        Ok((field, try_map(&batch.rows, |row| field.ty.admit(&row[at]))?))
    })
}

pub fn time_bits(unit: Unit) -> u32 {
    if unit.digits() <= 3 { 32 } else { 64 }
}

/// The cells, with what lies beneath each NULL in its place.
pub fn unmasked(cells: &[Value], hidden: &Value) -> Vec<Value> {
    let unmasked = |cell: &Value| if cell.is_null() { hidden } else { cell }.clone();
    cells.iter().map(unmasked).collect()
}

/// The type and the cells of each child array, and how many of its items each row has.
pub fn children<'a>(
    ty: &'a Type,
    cells: &[Value],
    fills_nulls: bool,
) -> (Vec<(&'a Type, Vec<Value>)>, Vec<usize>) {
    let hidden = fills_nulls.then(|| value_under_null(ty));
    let cells = unmasked(cells, &hidden.unwrap_or(Value::Null));
    let types = ty.children();
    let of_child = |at| child_cells(ty, at, &cells).into_iter().cloned().collect();
    let children = types.iter().copied().zip((0..).map(of_child)).collect();
    let lengths = cells.iter().map(|cell| cell.items().len() / types.len());
    (children, lengths.collect())
}

/// `None` if literals are as good. `fills_nulls` says that values lie beneath the NULLs, which
/// picking rows would lose.
pub fn shorten(ty: &Type, cells: &[Value], fills_nulls: bool) -> Option<Column> {
    if cells.len() < LONG || (fills_nulls && cells.iter().any(Value::is_null)) {
        return None;
    }
    let number = |cell: &Value| match cell {
        Value::Int(number) if number.abs() <= i64::MAX.into() && ty.class() == Class::Integer => {
            Some(*number)
        }
        _ => None,
    };
    if let Some(numbers) = cells.iter().map(number).collect::<Option<Vec<_>>>() {
        return Some(Column::Numbers(parts(&numbers)));
    }
    let (mut distinct, mut known) = (Vec::new(), BTreeMap::new());
    let position = |cell| {
        *known.entry(cell).or_insert_with(|| {
            distinct.push(Value::clone(cell));
            distinct.len() as i128 - 1
        })
    };
    let positions = cells.iter().map(position).collect_vec();
    (distinct.len() * 2 <= cells.len()).then(|| Column::Picked(distinct, parts(&positions)))
}

fn parts(mut rest: &[i128]) -> Vec<Part> {
    let mut parts = Vec::new();
    while let [first, ..] = rest {
        let (part, length) = longest_part(rest).unwrap_or((Part::Listed(vec![*first]), 1));
        match (parts.last_mut(), part) {
            (Some(Part::Listed(numbers)), Part::Listed(more)) => numbers.extend(more),
            (_, part) => parts.push(part),
        }
        rest = &rest[length..];
    }
    parts
}

/// The range or the repetition that covers most of the start, and how much.
fn longest_part(numbers: &[i128]) -> Option<(Part, usize)> {
    let first = numbers[0];
    let counted = numbers.iter().zip(first..);
    let rising = counted.take_while(|(a, b)| **a == *b).count();
    let repetition = |period: usize| {
        let is_same = |chunk: &&[i128]| **chunk == numbers[..period];
        (period, numbers.chunks(period).take_while(is_same).count())
    };
    let periods = (1..=LONGEST_PERIOD.min(numbers.len() / 2)).rev();
    let repeated = periods.map(repetition).filter(|(_, times)| *times > 1);
    if let Some((period, times)) =
        repeated.max_by_key(|(period, times)| (period * times).div_ceil(LONGEST_PERIOD))
        && period * times >= rising.max(SHORTEST_PART)
    {
        let part = Part::Repeated(parts(&numbers[..period]), times);
        return Some((part, period * times));
    }
    (rising >= SHORTEST_PART).then_some((Part::Range(first, first + rising as i128), rising))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(parts: &[Part]) -> Vec<i128> {
        let numbers = |part: &Part| match part {
            Part::Listed(numbers) => numbers.clone(),
            Part::Range(start, end) => (*start..*end).collect(),
            Part::Repeated(parts, times) => expand(parts).repeat(*times),
        };
        parts.iter().flat_map(numbers).collect()
    }

    #[test]
    fn a_series_is_short_and_expands_to_its_numbers() {
        let patterns: [fn(i128) -> i128; 4] = [
            |number| number + 5,
            |number| number % 3,
            |number| number / 64 % 2,
            |number| (number % 7 == 0).into(),
        ];
        for pattern in patterns {
            let numbers = (0..5000).map(pattern).collect_vec();
            let parts = parts(&numbers);
            assert_eq!(expand(&parts), numbers);
            assert!(format!("{parts:?}").len() < 200, "{parts:?}");
        }
    }
}
