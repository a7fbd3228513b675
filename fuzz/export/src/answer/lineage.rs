// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right row ids and versions, in terms of the versions that a reproducer notes.

use itertools::Itertools;
use lance_fuzz_model::check::lineage::{Span, Story, stories};
use lance_fuzz_model::op::lineage::{Lineage, System};
use lance_fuzz_model::table::Table;
use lance_fuzz_model::value::Row;

use crate::plan::{Step, version};

/// How many rows, and their first and last allowed version.
pub type Run = (usize, String, String);

pub struct Stories {
    /// Those that the past table had come first.
    pub rows: Vec<Row>,
    /// What those were there.
    pub origins: Vec<Row>,
    /// For each version column, its runs of rows.
    pub versions: [(System, Vec<Run>); 2],
}

pub fn lineage(step: &Step, op: &Lineage, past: &Table) -> Stories {
    let mut stories = stories(&step.before, past, op.filter.as_ref());
    stories.sort_by_key(|it| it.origin.is_none());
    let run = |(count, span): (usize, Span)| {
        let first = span.after.map(|tick| format!("{} + 1", version(tick)));
        let first = first.unwrap_or_else(|| "1".to_owned());
        (count, first, version(span.until))
    };
    let runs = |column| {
        let spans = stories.iter().map(|it: &Story<'_>| it.span(column));
        (column, spans.dedup_with_count().map(run).collect())
    };
    Stories {
        rows: stories.iter().map(|it| it.row.clone()).collect(),
        origins: stories.iter().filter_map(|it| it.origin.cloned()).collect(),
        versions: [System::Created, System::Updated].map(runs),
    }
}
