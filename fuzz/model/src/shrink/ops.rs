// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that remove ops and rows.

use super::{chunks, edited};
use crate::Case;
use crate::expect::Model;
use crate::op::Op;
use crate::op::write::Fill;

/// Candidates are whole copies, so a pass over thousands of rows proposes only the boldest.
const MOST_CUTS_PER_OP: usize = 128;

pub fn without_ops(case: &Case) -> Vec<Case> {
    let last = case.ops.len().saturating_sub(1);
    let without_queries = edited(case, |case| {
        let failing = case.ops.split_off(last);
        case.ops.retain(|op| !op.kind().is_query());
        case.ops.extend(failing);
    });
    let cut = |range: std::ops::Range<usize>| {
        edited(case, |case| {
            drop(case.ops.drain(range.start + 1..range.end + 1))
        })
    };
    let between = chunks(last.saturating_sub(1)).map(cut);
    let without_last = (last > 0).then(|| cut(last - 1..last));
    std::iter::once(without_queries)
        .chain(between)
        .chain(without_last)
        .collect()
}

/// Replaces the first ops with one that creates the table they led to, and its indices.
pub fn with_history_folded(case: &Case) -> Vec<Case> {
    let tables = Model::tables(case);
    let mut candidates = Vec::new();
    for (steps, table) in tables.iter().enumerate().skip(2).rev() {
        let half = table.rows.len().div_ceil(2) as u32;
        for file_rows in [None, Some(half.max(1))] {
            let create = Op::Create(Fill {
                schema: table.schema.clone(),
                rows: table.rows.clone(),
                batch_rows: None,
                file_rows,
            });
            let is_kept =
                |op: &&Op| matches!(op, Op::CreateIndex(it) if table.index(&it.name).is_some());
            let indices = case.ops[..steps].iter().filter(is_kept);
            let ops: Vec<_> = [&create]
                .into_iter()
                .chain(indices)
                .chain(&case.ops[steps..])
                .cloned()
                .collect();
            if ops.len() < case.ops.len() {
                candidates.push(edited(case, |case| {
                    case.settings.version = table.version;
                    case.ops = ops;
                }));
            }
        }
    }
    candidates
}

pub fn without_rows(case: &Case) -> Vec<Case> {
    let cuts = case.ops.iter().enumerate().flat_map(|(step, op)| {
        chunks(op.rows().len())
            .take(MOST_CUTS_PER_OP)
            .map(move |range| (step, range))
    });
    let cut = |(step, range): (usize, _)| {
        edited(case, |case| {
            if let Some(rows) = case.ops[step].rows_mut() {
                rows.drain(range);
            }
        })
    };
    cuts.map(cut).collect()
}
