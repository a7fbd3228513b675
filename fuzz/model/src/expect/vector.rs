// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches. The answers are judged in [`crate::check`].

use super::read::query;
use super::{Expectation, Misfit, fits, refusal};
use crate::check::vector::{LARGEST_ELEMENT, usable};
use crate::limits::MAX_FAN_OUT;
use crate::op::vector::{Metric, Nearest};
use crate::table::{Index, Table};
use crate::types::Type;
use crate::value::Value;

/// Adds what may happen when the index is built or optimized.
pub fn training(
    table: &Table,
    index: &Index,
    expectation: Expectation,
) -> Result<Expectation, Misfit> {
    let partitions = index.size.unwrap_or(1);
    fits!(
        partitions <= MAX_FAN_OUT,
        "a vector index has at most {MAX_FAN_OUT} partitions"
    );
    let vectors = table
        .cells(&index.column)
        .filter_map(|it| usable(it, index.metric));
    Ok(expectation.may_refuse(
        vectors.count() < partitions as usize,
        refusal::TOO_FEW_VECTORS,
    ))
}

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
