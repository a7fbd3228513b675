// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Exact nearest neighbours against brute force.
//!
//! Ties may fall either way, so distances are compared, not rows. Lance promises nothing about a
//! vector with a NULL, non-finite or overflowing element, or about a zero vector under cosine:
//! such a row may be returned or not, but never in place of a nearer usable one that would fit.

use itertools::Itertools;

use super::read::passing;
use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::vector::{Metric, Nearest};
use crate::symptom::Symptom;
use crate::table::{Table, locate};
use crate::types::Type;
use crate::value::{Row, Value};

/// The squares of elements within these bounds neither overflow nor vanish in a 16-bit float.
pub const LARGEST_ELEMENT: f64 = 64.0;
const SMALLEST_ELEMENT: f64 = 1.0 / 64.0;

/// The vector's elements, if its distances are well defined under the metric.
pub fn usable(cell: &Value, metric: Metric) -> Option<Vec<f64>> {
    let element = |item: &Value| match item {
        Value::Float(number) if number.0.abs() <= LARGEST_ELEMENT => Some(number.0),
        _ => None,
    };
    let vector: Vec<_> = cell.items().iter().map(element).collect::<Option<_>>()?;
    let has_direction = vector.iter().any(|it| it.abs() >= SMALLEST_ELEMENT);
    (!vector.is_empty() && (metric != Metric::Cosine || has_direction)).then_some(vector)
}

/// A true distance, and how far Lance's rounding may take it.
#[derive(Debug, Clone, Copy)]
pub struct Distance {
    pub value: f64,
    pub slack: f64,
}

pub fn distance(op: &Nearest, ty: &Type, cell: &Value) -> Option<Distance> {
    let vector = usable(cell, op.metric)?;
    let query = op.query.iter().copied().map(f64::from).collect_vec();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f64>();
    let (across, own, asked) = (
        dot(&vector, &query),
        dot(&vector, &vector),
        dot(&query, &query),
    );
    let (value, scale) = match op.metric {
        Metric::L2 => (own + asked - 2.0 * across, own + asked),
        Metric::Dot => (1.0 - across, own + asked),
        Metric::Cosine => (1.0 - across / (own * asked).sqrt(), 1.0),
    };
    // A cosine index stores unit vectors in the column's own precision.
    let precision = match (op.metric, ty.item()) {
        (Metric::Cosine, Some(Type::Float16)) => 2e-3,
        _ => 1e-5,
    };
    Some(Distance {
        value,
        slack: precision * (1.0 + scale),
    })
}

pub fn nearest(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    let schema = &table.schema;
    let (position, field) = locate(schema, &op.column).map_err(Mismatch::harness)?;
    let truth = |row: &Row| distance(op, &field.ty, &row[position]);
    let fail = |symptom, expected: String, actual: String| {
        Err(Mismatch::new(Check::Nearest, symptom, expected, actual))
    };

    let candidates = passing(table, op.filter.as_ref()).filter(|row| !row[position].is_null());
    let mut left_out = candidates.cloned().collect_vec();
    rows::all_among(Check::Nearest, schema, &left_out, actual)?;
    if actual.rows.len() > op.k as usize {
        let expected = format!("at most {}", rows::count(op.k as usize));
        return fail(Symptom::ExtraRow, expected, rows::count(actual.rows.len()));
    }
    for (row, reported) in actual.rows.iter().zip(distances) {
        if let Some(right) = truth(row)
            && (reported.is_nan() || (reported - right.value).abs() > right.slack)
        {
            let place = format!("_distance of row {}", rows::show(schema, row));
            return fail(
                Symptom::WrongCell,
                right.value.to_string(),
                reported.to_string(),
            )
            .map_err(|it: Mismatch| it.at(place));
        }
        if let Some(at) = left_out.iter().position(|it| it == row) {
            left_out.swap_remove(at);
        }
    }
    if !distances.iter().filter(|it| !it.is_nan()).is_sorted() {
        return fail(
            Symptom::WrongOrder,
            "rising distances".to_owned(),
            format!("{distances:?}"),
        );
    }

    // A usable row may be left out only when k rows are at least as near.
    let is_beaten = |right: Distance| {
        let nearer = distances
            .iter()
            .filter(|it| **it <= right.value + right.slack);
        nearer.count() == op.k as usize
    };
    let wronged = left_out.iter().filter_map(|row| Some((row, truth(row)?)));
    match wronged
        .filter(|(_, right)| !is_beaten(*right))
        .min_by(|a, b| a.1.value.total_cmp(&b.1.value))
    {
        None => Ok(()),
        Some((row, right)) => fail(
            Symptom::MissingRow,
            format!("{} at distance {}", rows::show(schema, row), right.value),
            format!(
                "{} without it, at {distances:?}",
                rows::count(distances.len())
            ),
        ),
    }
}
