// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which searches for near duplicates have an answer. That is judged in [`crate::check::alike`].

use super::read::query;
use super::{Expectation, Misfit, check_sizes, fits, refusal};
use crate::check::alike::{pairs, similar::shingle_words};
use crate::limits::MAX_VALUE_BYTES;
use crate::op::alike::{Duplicates, Similar};
use crate::table::Table;

pub fn similar(table: &Table, op: &Similar) -> Result<Expectation, Misfit> {
    check_sizes(&[op.limit])?;
    shingle_words(table, &op.column)?;
    fits!(
        op.text.len() <= MAX_VALUE_BYTES,
        "a query has at most {MAX_VALUE_BYTES} bytes"
    );
    query(table, &[], op.filter.as_ref())
}

pub fn duplicates(table: &Table, op: &Duplicates) -> Result<Expectation, Misfit> {
    let index = pairs::index_of(table, &op.column)?;
    fits!(op.within.is_finite(), "`within` is finite");
    fits!(
        (1..=Duplicates::MOST_ROWS).contains(&table.rows.len()),
        "pairs are sought among 1 to {} rows",
        Duplicates::MOST_ROWS
    );
    Ok(Expectation::unchanged()
        .may_refuse(true, refusal::UNCOVERED_ROWS)
        .may_refuse(true, refusal::OVERLAID_VECTORS)
        .may_refuse(index.vector.legacy, refusal::LEGACY_PAIRS))
}
