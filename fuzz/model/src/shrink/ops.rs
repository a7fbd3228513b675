// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that remove ops and rows.

use std::sync::Arc;

use super::{chunks, edited};
use crate::Case;
use crate::expect::Model;
use crate::op::Op;
use crate::op::data::Bulk;
use crate::op::write::{Append, Fill};
use crate::source::{Batch, Source};
use crate::table::Table;

/// Candidates are whole copies, so a pass over thousands of rows proposes only the boldest.
const MOST_CUTS_PER_OP: usize = 128;
/// More rows are better left as the bulk writes that made them.
const MOST_FOLDED_ROWS: usize = 120;

pub fn without_ops(case: &Case) -> Vec<Case> {
    let last = case.ops.len().saturating_sub(1);
    let without_queries = edited(case, |case| {
        let failing = case.ops.split_off(last);
        let mut has_prefix = false;
        case.ops.retain(|op| {
            std::mem::replace(&mut has_prefix, op.is_prefix()) || !op.kind().is_query()
        });
        case.ops.extend(failing);
    });
    let cut = |range: std::ops::Range<usize>| {
        edited(case, |case| {
            drop(case.ops.drain(range.start + 1..range.end + 1))
        })
    };
    // A prefix goes with its op, or it would act on the next.
    let is_prefix = |at: &usize| case.ops[at + 1].is_prefix();
    let prefixed = (0..last.saturating_sub(2)).filter(is_prefix);
    let between = chunks(last.saturating_sub(1))
        .chain(prefixed.map(|at| at..at + 2))
        .map(cut);
    let without_last = (last > 0).then(|| cut(last - 1..last));
    std::iter::once(without_queries)
        .chain(between)
        .chain(without_last)
        .collect()
}

/// Runs a staged op at once: where it was staged, or where it was committed.
pub fn without_staging(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (end, op) in case.ops.iter().enumerate() {
        let Op::Commit(commit) = op else { continue };
        let is_its_stage = |op: &Op| matches!(op, Op::Stage(it) if it.name == commit.name);
        let Some(start) = case.ops[..end.saturating_sub(1)]
            .iter()
            .rposition(is_its_stage)
        else {
            continue;
        };
        for turn in [0, 1] {
            candidates.push(edited(case, |case| {
                case.ops[start + 1..end].rotate_left(turn);
                case.ops.remove(end);
                case.ops.remove(start);
            }));
        }
    }
    candidates
}

/// Replaces the first ops with one that creates the table they led to, and its indices.
pub fn with_history_folded(case: &Case) -> Vec<Case> {
    let tables = Model::tables(case);
    let mut candidates = Vec::new();
    let is_small = |(_, table): &(usize, &Arc<Table>)| table.rows.len() <= MOST_FOLDED_ROWS;
    for (steps, table) in tables.iter().enumerate().skip(2).rev().filter(is_small) {
        let half = table.rows.len().div_ceil(2) as u32;
        for file_rows in [None, Some(half.max(1))] {
            let create = Op::Create(Fill {
                schema: table.schema.clone(),
                rows: table.rows.to_vec(),
                file_rows,
                ..Fill::default()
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

/// Fewer bulk rows, down to the threshold that the bug needs, and fewer patterns.
pub fn with_less_bulk(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (step, op) in case.ops.iter().enumerate() {
        let Some(bulk) = op.bulk() else {
            continue;
        };
        let mut change = |edit: &dyn Fn(&mut Bulk)| {
            candidates.push(edited(case, |case| {
                case.ops[step].bulk_mut().into_iter().for_each(edit)
            }));
        };
        change(&|it| it.rows = it.rows.min(16));
        for cut in (1..u32::BITS)
            .map(|halvings| bulk.rows >> halvings)
            .take_while(|cut| *cut > 0)
        {
            change(&|it| it.rows -= cut);
        }
        for name in bulk.patterns.keys() {
            change(&|it| _ = it.patterns.remove(name));
        }
        if let Ok(source) = Source::of(op, &Model::tables(case)[step])
            && bulk.rows <= 16
        {
            let batches = source.batches.iter().flat_map(Batch::visible);
            let mut literal = op.clone();
            literal
                .rows_mut()
                .into_iter()
                .for_each(|rows| *rows = batches.clone().cloned().collect());
            if let Op::Create(Fill { bulk, .. })
            | Op::Overwrite(Fill { bulk, .. })
            | Op::Append(Append { bulk, .. })
            | Op::FragmentAppend(Append { bulk, .. }) = &mut literal
            {
                *bulk = None;
            }
            candidates.push(edited(case, |case| case.ops[step] = literal));
        }
    }
    candidates
}
