// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks of what a compaction has done to the fragments, which no query shows.

use super::{Compact, Deletions};
use crate::ops::prelude::*;

/// A version's fragments, as Lance lists them.
pub struct Fragments {
    pub ids: BTreeSet<u32>,
    pub with_deletions: usize,
    /// The indices that cover every fragment.
    pub complete_indices: BTreeSet<String>,
}

/// `metrics` are the fragments that Lance reports as removed and as added.
pub fn compaction(
    table: &Table,
    op: &Compact,
    [before, after]: [&Fragments; 2],
    metrics: [usize; 2],
) -> Checked {
    let same = |what, expected: usize, actual: usize| {
        Mismatch::unless_equal(Check::Compaction, Symptom::WrongCount, expected, actual)
            .map_err(|mismatch| mismatch.at(what))
    };
    same(
        "fragments_removed",
        (&before.ids - &after.ids).len(),
        metrics[0],
    )?;
    same(
        "fragments_added",
        (&after.ids - &before.ids).len(),
        metrics[1],
    )?;
    // `plan_compaction` keeps apart the fragments that different indices cover.
    if table.indices.is_empty()
        && !table.has_mem_wal
        && !table.has_deferred_remap
        && !table.was_reclustered
        && op.max_source_fragments.is_none()
    {
        if op.target_rows_per_fragment.is_none() && op.max_bytes_per_file.is_none() {
            same(
                "fragments that are left",
                before.ids.len().min(1),
                after.ids.len(),
            )?;
        }
        if op.materialize_deletions == Deletions::Always {
            same("fragments with deleted rows", 0, after.with_deletions)?;
        }
    }
    let lost = &before.complete_indices - &after.complete_indices;
    let must_follow = |index: &&Index| {
        index.kind.can_remap()
            && index.target_index_type.can_remap()
            && lost.contains(&index.name.0)
    };
    match table.indices.iter().find(must_follow) {
        Some(Index { name, .. }) => Err(Mismatch::new(
            Check::Compaction,
            Symptom::WrongIndices,
            "every fragment",
            "fewer",
        )
        .at(format!("what {name} covers"))),
        None => Ok(()),
    }
}
