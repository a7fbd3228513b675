// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the marks of rows say about their ids, their versions and a delta.

use std::collections::{BTreeMap, BTreeSet};

use crate::mark::{Mark, Tick};
use crate::op::lineage::{Change, System};
use crate::predicate::Predicate;
use crate::release;
use crate::table::Table;
use crate::value::Row;

/// The versions after the last of one commit, or from the first on, up to the last of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub after: Option<Tick>,
    pub until: Tick,
}

/// What is known of one row.
pub struct Story<'a> {
    pub row: &'a Row,
    /// The same row in the past table, if it was there.
    pub origin: Option<&'a Row>,
    created: Span,
    updated: Span,
}

impl Story<'_> {
    pub fn span(&self, column: System) -> Span {
        match column {
            System::Created => self.created,
            _ => self.updated,
        }
    }
}

fn identity(mark: &Mark) -> (Tick, u32) {
    mark.identity()
}

/// The rows that pass the filter.
pub fn stories<'a>(
    table: &'a Table,
    past: &'a Table,
    filter: Option<&Predicate>,
) -> Vec<Story<'a>> {
    let line = std::iter::successors(Some(table), |it| it.earlier.as_deref());
    let line: Vec<_> = line.filter(|it| it.exists()).collect();
    let ticks: BTreeSet<_> = line.iter().map(|it| it.tick).collect();
    let stable = line.iter().take_while(|it| it.has_stable_row_ids).last();
    let stable_since = stable.map_or(table.tick, |it| it.tick);
    // A migration gives ids but no versions, and Lance says 1 where it does not know
    // (`UNKNOWN_CREATED_AT_VERSION` in `lance-table/src/transaction/row_version.rs`).
    let span = |first: Tick, last: Tick| Span {
        after: (ticks.range(..first).next_back().copied()).filter(|_| first >= stable_since),
        until: last.max(stable_since),
    };
    let origins: BTreeMap<_, _> = past.marks.iter().map(identity).zip(&past.rows).collect();
    let marked = table.rows.iter().zip(&table.marks);
    marked
        .filter(|(row, _)| filter.is_none_or(|it| it.keeps(&table.schema, row)))
        .map(|(row, mark)| Story {
            row,
            origin: origins.get(&identity(mark)).copied(),
            created: span(mark.born, mark.born),
            updated: span(mark.written, mark.perhaps_written),
        })
        .collect()
}

/// The rows of a delta.
#[derive(Default)]
pub struct Changed {
    pub surely: Vec<Row>,
    /// These may or may not count as updated in the range.
    pub perhaps: Vec<Row>,
}

impl Changed {
    pub fn all(&self) -> Vec<Row> {
        [&self.surely[..], &self.perhaps].concat()
    }
}

/// Deleted rows are those of `begin` that `end` lacks. The others are rows of the latest `table`
/// [or of `end`](release::delta_source), chosen by their two versions, as `DatasetDelta` defines them.
pub fn changed(table: &Table, [begin, end]: [&Table; 2], change: Change) -> Changed {
    let mut changed = Changed::default();
    if change == Change::Deleted {
        let live: BTreeSet<_> = end.marks.iter().map(identity).collect();
        let marked = begin.rows.iter().zip(&begin.marks);
        let gone = marked.filter(|(_, mark)| !live.contains(&identity(mark)));
        changed.surely = gone.map(|it| it.0.clone()).collect();
        return changed;
    }
    let table = release::delta_source(table, end);
    let is_within = |tick: Tick| begin.tick < tick && tick <= end.tick;
    for (row, mark) in table.rows.iter().zip(&table.marks) {
        let (first, last) = (mark.written, mark.perhaps_written);
        let is_inserted = change != Change::Updated && is_within(mark.born);
        let is_old = change != Change::Inserted && mark.born <= begin.tick;
        if is_inserted || (is_old && is_within(first) && is_within(last)) {
            changed.surely.push(row.clone());
        } else if is_old && first <= end.tick && begin.tick < last.min(end.tick) {
            changed.perhaps.push(row.clone());
        }
    }
    changed
}
