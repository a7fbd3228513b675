// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fresh cases, without the options that only Lance's Rust API has.

use lance_fuzz_model::Case;
use lance_fuzz_model::bind::NoSource;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::op::index::{IndexKind, Stages};
use lance_fuzz_model::op::{Family, Op};
use lance_fuzz_model::shrink::without_misfits;

pub fn case(seed: u64, focus: Option<Family>) -> Case {
    let mut case = Generator::new(seed, focus, &NoSource).case();
    // A case should name the store that it ran on, which is always a folder here.
    if case.settings.storage == Storage::Memory {
        case.settings.storage = [Storage::Path, Storage::FileUri][seed as usize % 2];
    }
    case.ops.iter_mut().for_each(strip);
    without_misfits(case)
}

/// Keeps an op that would otherwise be left out for the sake of one option.
fn strip(op: &mut Op) {
    match op {
        Op::Scan(op) => op.tuning.target_parallelism = None,
        Op::Sql(op) => {
            op.tuning.target_parallelism = None;
            op.scanner &= op.aggregates.is_empty();
        }
        Op::MergeInsert(op) => op.first_seen = false,
        Op::Compact(op) => op.compact_remap = false,
        Op::CreateIndex(op) => {
            op.vector.matrix = false;
            op.vector.codebook &= !op.vector.centroids.is_empty();
            if matches!(op.kind, IndexKind::Fm | IndexKind::Json) {
                op.segments = None;
            }
            op.size = op.size.filter(|_| op.kind != IndexKind::Fm);
        }
        Op::OptimizeIndices(op) => {
            (op.task_rows, op.segment_rows) = (None, None);
            (op.rebalance, op.stages) = (false, Stages::Together);
        }
        Op::Commit(op) => (op.late, op.detached) = (false, false),
        Op::DropBranch(op) => op.force = false,
        Op::Cleanup(op) => op.cascade = false,
        Op::Overlay(op) => op.sparse = false,
        Op::WalOpen(op) => op.linger = false,
        Op::WalClose(op) => op.abort = false,
        Op::WalScan(op) => op.indexed = false,
        _ => {}
    }
}
