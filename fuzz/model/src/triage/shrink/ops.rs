// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that remove and simplify ops, rows and settings.

use super::{chunks, without};
use crate::base::prelude::*;
use crate::format::case::Case;
use crate::ops::Op;
use crate::ops::simplify::vary;
use crate::ops::write::{Batch, Bulk, Create, Fill, Source};
use crate::state::table::Table;

/// Candidates are whole copies, so a pass over thousands of rows proposes only the boldest.
const MOST_CUTS_PER_OP: usize = 128;

/// More rows are better left as the bulk writes that made them.
const MOST_COLLAPSED_ROWS: usize = 120;

pub fn without_ops(case: &Case) -> Vec<Case> {
    let last = case.ops.len().saturating_sub(1);
    let without_queries = case.edited(|case| {
        let failing = case.ops.split_off(last);
        let mut has_prefix = false;
        case.ops.retain(|op| {
            std::mem::replace(&mut has_prefix, op.is_prefix()) || !op.kind().is_query()
        });
        case.ops.extend(failing);
    });
    let cut = |range: std::ops::Range<usize>| {
        case.edited(|case| drop(case.ops.drain(range.start + 1..range.end + 1)))
    };
    // A prefix goes with its op, or it would act on the next.
    let is_prefix = |at: &usize| case.ops[at + 1].is_prefix();
    let prefixed = (0..last.saturating_sub(2)).filter(is_prefix);
    let between = chunks(last.saturating_sub(1)).chain(prefixed.map(|at| at..at + 2));
    let cuts = between.chain((last > 0).then(|| last - 1..last)).map(cut);
    std::iter::once(without_queries).chain(cuts).collect()
}

/// Runs a staged op at once: where it was staged, or where it was committed.
pub fn without_staging(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (end, op) in case.ops.iter().enumerate() {
        let Op::Commit(commit) = op else { continue };
        let is_its_stage = |op: &Op| matches!(op, Op::Stage(stage) if stage.name == commit.name);
        let mut earlier = case.ops[..end.saturating_sub(1)].iter();
        let Some(start) = earlier.rposition(is_its_stage) else {
            continue;
        };
        for turn in [0, 1] {
            candidates.push(case.edited(|case| {
                case.ops[start + 1..end].rotate_left(turn);
                case.ops.remove(end);
                case.ops.remove(start);
            }));
        }
    }
    candidates
}

/// Replaces the first ops with one that creates the table they led to, and its indices.
pub fn with_history_collapsed(case: &Case) -> Vec<Case> {
    let tables = case.tables();
    let mut candidates = Vec::new();
    let is_small = |(_, table): &(usize, &Arc<Table>)| table.rows.len() <= MOST_COLLAPSED_ROWS;
    for (steps, table) in tables.iter().enumerate().skip(2).rev().filter(is_small) {
        let half = table.rows.len().div_ceil(2) as u32;
        for max_rows_per_file in [None, Some(half.max(1))] {
            let create = Op::Create(Create(Fill {
                schema: table.schema.clone(),
                rows: table.rows.to_vec(),
                max_rows_per_file,
                ..Fill::default()
            }));
            let is_kept =
                |op: &&Op| matches!(op, Op::CreateIndex(op) if table.index(&op.name).is_some());
            let indices = case.ops[..steps].iter().filter(is_kept);
            let ops =
                Vec::from_iter(itertools::chain!([&create], indices, &case.ops[steps..]).cloned());
            if ops.len() < case.ops.len() {
                candidates.push(case.edited(|case| {
                    case.settings.data_storage_version = table.version;
                    case.ops = ops;
                }));
            }
        }
    }
    candidates
}

fn with_rows(op: &Op, rows: Vec<Row>) -> Op {
    let mut op = op.clone();
    *op.rows_mut().expect("the op has rows") = rows;
    op
}

pub fn without_rows(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (step, op) in case.ops.iter().enumerate() {
        for range in chunks(op.rows().len()).take(MOST_CUTS_PER_OP) {
            let rows = without(op.rows(), range);
            candidates.push(case.edited(|case| case.ops[step] = with_rows(op, rows)));
        }
    }
    candidates
}

/// Fewer bulk rows, down to the threshold that the bug needs, and fewer patterns.
pub fn with_less_bulk(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (step, op) in case.ops.iter().enumerate() {
        let Some(bulk) = op.bulk() else { continue };
        let mut change = |edit: &dyn Fn(&mut Bulk)| {
            let edit = |case: &mut Case| case.ops[step].bulk_mut().into_iter().for_each(edit);
            candidates.push(case.edited(edit));
        };
        change(&|bulk| bulk.rows = bulk.rows.min(16));
        let cuts = (1..u32::BITS).map(|halvings| bulk.rows >> halvings);
        for cut in cuts.take_while(|cut| *cut > 0) {
            change(&|bulk| bulk.rows -= cut);
        }
        for name in bulk.patterns.keys() {
            change(&|bulk| _ = bulk.patterns.remove(name));
        }
        if let Ok(source) = Source::of(op, &case.tables()[step])
            && bulk.rows <= 16
        {
            let rows = source.batches.iter().flat_map(Batch::visible);
            let mut literal = with_rows(op, rows.cloned().collect());
            literal.field_mut::<Option<Bulk>>("bulk").map(Option::take);
            candidates.push(case.edited(|case| case.ops[step] = literal));
        }
    }
    candidates
}

pub fn with_simpler_settings(case: &Case) -> Vec<Case> {
    let settings = &case.settings;
    let fewer = settings.env.keys().map(|name| {
        let mut env = settings.env.clone();
        env.remove(name);
        env
    });
    let plain_path = (settings.storage == Storage::FileUri).then_some(Storage::Path);
    let mut simpler = settings.resets();
    simpler.append(&mut vary!(settings, env = fewer, storage = plain_path));
    simpler.retain(|settings| settings.check().is_ok());
    let with = |settings| case.edited(|case| case.settings = settings);
    simpler.into_iter().map(with).collect()
}

pub fn with_simpler_ops(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for (step, (op, table)) in case.ops.iter().zip(case.tables()).enumerate() {
        let simpler = op.simplify(&table).into_iter();
        candidates.extend(simpler.map(|op| case.edited(|case| case.ops[step] = op)));
    }
    candidates
}
