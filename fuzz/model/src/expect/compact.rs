// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction keeps every row and every index.

use super::{Expectation, Misfit, Model, check_sizes, fits, refusal};
use crate::limits::MAX_COMPACTED;
use crate::op::compact::{Compact, CompactMode};
use crate::table::Table;

pub fn compact(model: &Model, op: &Compact) -> Result<Expectation, Misfit> {
    check_sizes(&[op.target_rows, op.batch_rows, op.max_fragments])?;
    let table = &*model.table;
    let parts = op
        .target_rows
        .map_or(1, |rows| table.rows.len() / rows as usize);
    fits!(
        parts <= MAX_COMPACTED as usize,
        "a compaction makes at most {MAX_COMPACTED} fragments"
    );
    let next = Table {
        has_deferred_remap: table.has_deferred_remap || op.defer_remap,
        ..table.clone()
    };
    let is_restricted = table.has_stable_row_ids && next.has_deferred_remap;
    Ok(Expectation::becomes(next)
        .storing(table)
        .in_version(op.version)
        .may_refuse(
            op.mode == CompactMode::ForceBinaryCopy,
            refusal::NO_BINARY_COPY,
        )
        .may_refuse(is_restricted, refusal::DEFERRED_STABLE_IDS)
        .may_refuse(
            table.has_deferred_remap && !op.defer_remap,
            refusal::REMAP_PENDING,
        ))
}
