// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Long columns in few words: a few distinct cells, and a series of numbers that picks from them.

use itertools::Itertools;
use lance_fuzz_model::types::{Class, Type};
use lance_fuzz_model::value::Value;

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

pub enum Column {
    /// Integers, none of them NULL.
    Numbers(Vec<Part>),
    /// The distinct cells, and the position among them of each row's.
    Picked(Vec<Value>, Vec<Part>),
}

/// `None` if literals are as good.
pub fn shorten(ty: &Type, cells: &[Value]) -> Option<Column> {
    if cells.len() < LONG {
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
    let (mut distinct, mut known) = (Vec::new(), std::collections::BTreeMap::new());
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
    let rising = numbers
        .iter()
        .zip(first..)
        .take_while(|(a, b)| **a == *b)
        .count();
    let times = |period: usize| {
        numbers
            .chunks(period)
            .take_while(|it| **it == numbers[..period])
            .count()
    };
    let periods = (1..=LONGEST_PERIOD.min(numbers.len() / 2))
        .rev()
        .map(|it| (it, times(it)));
    let repeated = periods
        .filter(|(_, times)| *times > 1)
        .max_by_key(|(period, times)| (period * times).div_ceil(LONGEST_PERIOD));
    match repeated {
        Some((period, times)) if period * times >= rising.max(SHORTEST_PART) => Some((
            Part::Repeated(parts(&numbers[..period]), times),
            period * times,
        )),
        _ => (rising >= SHORTEST_PART)
            .then_some((Part::Range(first, first + rising as i128), rising)),
    }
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
            |it| it + 5,
            |it| it % 3,
            |it| it / 64 % 2,
            |it| (it % 7 == 0).into(),
        ];
        for pattern in patterns {
            let numbers = (0..5000).map(pattern).collect_vec();
            let parts = parts(&numbers);
            assert_eq!(expand(&parts), numbers);
            assert!(format!("{parts:?}").len() < 200, "{parts:?}");
        }
    }
}
