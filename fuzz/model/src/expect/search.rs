// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches succeed and change nothing. Their answers are judged in [`crate::check`].

use super::read::query;
use super::{Expectation, Misfit, fits};
use crate::check::vector::LARGEST_ELEMENT;
use crate::limits::MAX_FAN_OUT;
use crate::op::index::{IndexKind, Metric};
use crate::op::search::{Match, Nearest};
use crate::table::Table;
use crate::types::Type;
use crate::value::Value;

pub fn nearest(table: &Table, op: &Nearest) -> Result<Expectation, Misfit> {
    let ty = &table.field(&op.column)?.ty;
    fits!(
        ty.dimension() == Some(op.query.len()),
        "a query of {} numbers does not fit {} {ty}",
        op.query.len(),
        op.column
    );
    let is_plain = |number: &f32| {
        let number = f64::from(*number);
        let value = Value::float(number);
        number.abs() <= LARGEST_ELEMENT && Type::Float16.admit(&value) == Ok(value)
    };
    fits!(
        op.query.iter().all(is_plain),
        "a query's numbers are exact in 16 bits, and at most {LARGEST_ELEMENT} in size"
    );
    fits!(
        op.metric != Metric::Cosine || op.query.iter().any(|number| *number != 0.0),
        "the zero vector has no cosine distance"
    );
    fits!((1..=MAX_FAN_OUT).contains(&op.k), "k is 1 to {MAX_FAN_OUT}");
    query(table, &[], op.filter.as_ref())
}

pub fn text_match(table: &Table, op: &Match) -> Result<Expectation, Misfit> {
    // Without one, Lance would split the text by other rules.
    fits!(
        table
            .indices_on(&op.column)
            .any(|it| it.kind == IndexKind::Inverted),
        "{} has no inverted index at this step",
        op.column
    );
    fits!(!op.words.trim().is_empty(), "the query has no words");
    query(table, &[], op.filter.as_ref())
}
