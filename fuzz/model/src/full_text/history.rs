// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How each inverted index differs from one that was just built.
//!
//! Hits never depend on this. Scores do, and so does a cap on fuzzy terms, since an index keeps
//! the words of deleted rows and does not count those of rows that it has not seen.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::expect::Expectation;
use crate::mark::PENDING;
use crate::op::Op;
use crate::op::index::IndexKind;
use crate::table::Table;
use crate::types::Name;
use crate::value::Value;

/// By the name of the index.
pub type Drifts = BTreeMap<Name, Drift>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drift {
    /// Some rows may not be indexed.
    pub is_behind: bool,
    /// Cells of rows that may have been deleted or rewritten since they were indexed.
    pub gone: Arc<BTreeSet<Value>>,
}

/// Adds what the op does to the inverted indices to its effect.
pub fn track(before: &Table, op: &Op, mut expectation: Expectation) -> Expectation {
    if let Some(effect) = &mut expectation.success
        && let Some(after) = &mut effect.table
        && !matches!(op, Op::Restore(_) | Op::Commit(_))
    {
        let drifts = drifts(before, op, after);
        if drifts != after.drifts {
            Arc::make_mut(after).drifts = drifts;
        }
    }
    expectation
}

fn drifts(before: &Table, op: &Op, after: &Table) -> Drifts {
    let mut drifts = Drifts::new();
    let is_resized = before.rows.len() != after.rows.len();
    let rewrites = LazyCell::new(|| {
        matches!(op, Op::Update(_) | Op::MergeInsert(_))
            || after
                .marks
                .iter()
                .any(|mark| mark.perhaps_written == PENDING)
    });
    for index in &after.indices {
        if index.kind != IndexKind::Inverted {
            continue;
        }
        let mut drift = before.drifts.get(&index.name).cloned().unwrap_or_default();
        match op {
            Op::CreateIndex(op) if op.name == index.name => {
                drift = Drift {
                    is_behind: op.untrained || op.segments.is_some_and(|it| it.partial),
                    ..Drift::default()
                };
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

/// After a race, any inverted index may have been built from any of these versions.
pub fn blur(table: &mut Table, versions: &[&Table]) {
    for index in table
        .indices
        .iter()
        .filter(|it| it.kind == IndexKind::Inverted)
    {
        let drift = table.drifts.entry(index.name.clone()).or_default();
        drift.is_behind = true;
        let gone = Arc::make_mut(&mut drift.gone);
        for version in versions {
            // The column may have had another name.
            gone.extend(
                version
                    .rows
                    .iter()
                    .flatten()
                    .filter(|it| !it.is_null())
                    .cloned(),
            );
            gone.extend(version.cells(&index.column).cloned());
            gone.extend(
                version
                    .drifts
                    .values()
                    .flat_map(|it| it.gone.iter().cloned()),
            );
        }
    }
}
