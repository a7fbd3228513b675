// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fresh cases, without the options that only Lance's Rust API has.

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::bind::NoSource;
use lance_fuzz_model::ops::compact::RemapMode;
use lance_fuzz_model::ops::index::Stages;
use lance_fuzz_model::ops::read::Producer;
use lance_fuzz_model::ops::write::Dedupe;
use lance_fuzz_model::state::index::{IndexKind, Rotation};

use crate::prelude::*;

pub fn case(seed: u64, focus: Option<Family>) -> Case {
    let mut case = Generator::new(seed, focus, &NoSource, files::release()).case();
    // A case should name the store that it ran on, which is always a folder here.
    if case.settings.storage == Storage::Memory {
        case.settings
            .move_to([Storage::Path, Storage::FileUri][seed as usize % 2]);
    }
    // Without a race, its clients run one after another.
    case.ops
        .retain(|op| !matches!(op, Op::Stage(stage) if stage.racing));
    case.ops.iter_mut().for_each(drop_rust_only_options);
    case.without_invalid_ops()
}

/// Keeps an op that would otherwise be left out for the sake of one option.
fn drop_rust_only_options(op: &mut Op) {
    match op {
        Op::Scan(op) => {
            op.tuning.target_parallelism = None;
            op.substrait = op.substrait.and(Some(Producer::Pyarrow));
        }
        Op::Sql(op) => {
            op.tuning.target_parallelism = None;
            op.scanner &= op.aggregates.is_empty();
        }
        Op::MergeInsert(op) => op.source_dedupe_behavior = Dedupe::Fail,
        Op::Compact(op) => op.index_remap_mode = RemapMode::Direct,
        Op::CreateIndex(op) => {
            op.vector.rotation_type = Rotation::Fast;
            op.vector.codebook &= !op.vector.centroids.is_empty();
            if matches!(op.kind, IndexKind::Fm | IndexKind::Json) {
                op.segments = None;
            }
            op.num_segments = None;
        }
        Op::OptimizeIndices(op) => {
            (op.max_rows_per_task, op.max_rows_per_segment) = (None, None);
            (op.enable_partition_rebalancing, op.stages) = (false, Stages::Together);
        }
        Op::Commit(op) => (op.conflict_at_put, op.detached) = (false, false),
        Op::DropBranch(op) => op.force = false,
        Op::Cleanup(op) => op.clean_referenced_branches = false,
        Op::Overlay(op) => op.0.sparse = false,
        Op::WalOpen(op) => op.frozen_memtable_grace = false,
        Op::WalClose(op) => op.abort = false,
        Op::WalScan(op) => op.memtable_filter_indexes = false,
        _ => {}
    }
}
