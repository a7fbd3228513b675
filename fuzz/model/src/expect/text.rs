// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches. The answers are judged in [`crate::check`].

use super::read::query;
use super::{Expectation, Misfit, fits};
use crate::op::index::IndexKind;
use crate::op::text::{Match, Search};
use crate::table::{Index, Table};

/// Adds what may happen when the index is built or optimized.
pub fn training(_: &Table, _: &Index, expectation: Expectation) -> Result<Expectation, Misfit> {
    Ok(expectation)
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

pub fn search(_: &Table, _: &Search) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
