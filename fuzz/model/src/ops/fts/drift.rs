// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How each inverted index differs from one that was just built.
//!
//! Hits never depend on this. Scores do, and so does a cap on fuzzy terms, since an index keeps
//! the words of deleted rows and does not count those of rows that it has not seen.

use std::cell::LazyCell;

use crate::ops::prelude::*;
use crate::state::index::Drifts;
use crate::state::lineage::{PENDING, RowLineage};

/// Adds what the op does to the inverted indices to its effect.
pub fn track_drift(before: &Table, op: &Op, mut expectation: Expectation) -> Expectation {
    if let Some(effect) = &mut expectation.success
        && let Some(after) = &mut effect.table
        && !matches!(op, Op::Restore(_) | Op::Commit(_) | Op::Race(_))
    {
        let drifts = drifts(before, op, after);
        if drifts != after.drifts {
            Arc::make_mut(after).drifts = drifts;
        }
    }
    expectation
}

fn inverted(indices: &[Index]) -> impl Iterator<Item = &Index> {
    (indices.iter()).filter(|index| index.kind == IndexKind::Inverted)
}

fn drifts(before: &Table, op: &Op, after: &Table) -> Drifts {
    let mut drifts = Drifts::new();
    let is_resized = before.rows.len() != after.rows.len();
    let rewrites = LazyCell::new(|| {
        let is_written = |lineage: &RowLineage| lineage.perhaps_written == PENDING;
        matches!(op, Op::Update(_) | Op::MergeInsert(_)) || after.lineage.iter().any(is_written)
    });
    for index in inverted(&after.indices) {
        let mut drift = before.drifts.get(&index.name).cloned().unwrap_or_default();
        match op {
            Op::CreateIndex(op) if op.name == index.name => {
                drift.is_behind = !op.train || op.segments.is_some_and(|segments| segments.partial);
                drift.gone = Arc::default();
            }
            Op::OptimizeIndices(op) => {
                drift.is_behind &= !op.completed(before).contains(&&index.name);
            }
            Op::Append(_) | Op::FragmentAppend(_) => drift.is_behind |= is_resized,
            // These rewrite columns in place, also in rows that keep their values.
            Op::WriteColumns(_) | Op::UpdateColumns(_) | Op::Overlay(_) => {
                drift.is_behind = true;
                Arc::make_mut(&mut drift.gone).extend(before.cells(&index.column).cloned());
            }
            // Any other op is judged by what it did to the rows.
            _ if *rewrites || is_resized => {
                drift.is_behind |= *rewrites;
                Arc::make_mut(&mut drift.gone).extend(before.cells(&index.column).cloned());
            }
            _ => {}
        }
        drifts.insert(index.name.clone(), drift);
    }
    drifts
}

/// After concurrent writes, any inverted index may have been built from any of these versions.
pub fn assume_any_drift(table: &mut Table, versions: [&Table; 2]) {
    for index in inverted(&table.indices) {
        let drift = table.drifts.entry(index.name.clone()).or_default();
        drift.is_behind = true;
        let gone = Arc::make_mut(&mut drift.gone);
        for version in versions {
            // The column may have had another name.
            let cells = version.rows.iter().flatten().filter(|cell| !cell.is_null());
            let earlier = version.drifts.values().flat_map(|drift| &*drift.gone);
            let own = version.cells(&index.column);
            gone.extend(cells.chain(own).chain(earlier).cloned());
        }
    }
}
