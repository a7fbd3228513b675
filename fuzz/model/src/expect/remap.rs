// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering and remapping keep every row and every index.

use super::{Expectation, Misfit, check_sizes, fits, index, refusal};
use crate::op::remap::{Recluster, RemapIndex};
use crate::op::{Op, OpKind};
use crate::table::Table;

pub fn recluster(table: &Table, op: &Recluster) -> Result<Expectation, Misfit> {
    check_sizes(&[Some(op.parts.into()), op.block_rows])?;
    fits!(
        can_recluster(table),
        "a table that is reclustered has rows, and no blobs, stable row ids or MemWAL"
    );
    let next = Table {
        has_deferred_remap: true,
        was_reclustered: true,
        ..table.clone()
    };
    Ok(Expectation::becomes(next)
        .storing(table)
        .may_refuse(true, refusal::OVERLAID_SOURCE))
}

/// A row map holds addresses (`frag_reuse_entry_appending`), and a scan gives no blob to write.
pub fn can_recluster(table: &Table) -> bool {
    !table.rows.is_empty() && !table.has_blobs() && !table.has_stable_row_ids && !table.has_mem_wal
}

pub fn remap_index(table: &Table, op: &RemapIndex) -> Result<Expectation, Misfit> {
    index::existing(table, &op.name)?;
    Ok(Expectation::becomes(table.clone()).may_refuse(true, refusal::NO_MOVES))
}

/// Adds the refusals that some ops may meet once the table has been reclustered.
pub fn after_recluster(mut expectation: Expectation, table: &Table, op: &Op) -> Expectation {
    use OpKind::*;
    let merges = op.kind() == OptimizeIndices
        || matches!(op, Op::CreateIndex(op) if op.segments.is_some_and(|it| it.merged));
    expectation.refusals.extend(match op.kind() {
        _ if !table.was_reclustered => &[][..],
        Compact | Overlay | Upgrade => &[refusal::RECLUSTERED],
        _ if merges => &[refusal::RECLUSTERED, refusal::UNTRANSLATED_MERGE],
        Search => &[refusal::NO_TEXT_INDEX],
        Prewarm | DescribeIndex | Similar | Duplicates => &refusal::HIDDEN_INDEX,
        _ => &[],
    });
    expectation
}
