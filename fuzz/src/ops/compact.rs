// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use std::sync::Arc;

use lance::dataset::index::DatasetIndexRemapperOptions;
use lance::dataset::optimize::{
    CompactionMode, CompactionOptions, IndexRemapMode, RewriteResult, commit_compaction,
    compact_files, plan_compaction,
};
use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};

use super::change;
use super::write::file_version;
use crate::trial::{Failure, Trial};

/// What the tasks of a compaction have written.
pub type Rewrites = Vec<RewriteResult>;

fn options(op: &Compact) -> CompactionOptions {
    let size = |rows: Option<u32>| rows.map(|rows| rows as usize);
    let defaults = CompactionOptions::default();
    CompactionOptions {
        target_rows_per_fragment: size(op.target_rows).unwrap_or(defaults.target_rows_per_fragment),
        materialize_deletions: op.deletions != Deletions::Never,
        materialize_deletions_threshold: if op.deletions == Deletions::Any {
            0.0
        } else {
            0.1
        },
        compaction_mode: Some(match op.mode {
            CompactMode::Reencode => CompactionMode::Reencode,
            CompactMode::TryBinaryCopy => CompactionMode::TryBinaryCopy,
            CompactMode::ForceBinaryCopy => CompactionMode::ForceBinaryCopy,
        }),
        defer_index_remap: op.defer_remap,
        index_remap_mode: match op.compact_remap {
            true => IndexRemapMode::Compact,
            false => IndexRemapMode::Direct,
        },
        batch_size: size(op.batch_rows),
        max_source_fragments: size(op.max_fragments),
        data_storage_version: op.version.map(file_version),
        ..defaults
    }
}

pub fn compact(trial: &mut Trial, op: &Compact) -> Result<(), Failure> {
    change(trial, async |dataset| {
        compact_files(dataset, options(op), None).await.map(drop)
    })
}

/// Plans the compaction and runs its tasks.
pub fn rewrite(trial: &mut Trial, op: &Compact) -> Result<Rewrites, Failure> {
    change(trial, async |dataset| {
        let mut rewrites = Vec::new();
        for task in plan_compaction(dataset, &options(op))
            .await?
            .compaction_tasks()
        {
            rewrites.push(task.execute(dataset).await?);
        }
        Ok(rewrites)
    })
}

pub fn commit(trial: &mut Trial, op: &Compact, rewrites: Rewrites) -> Result<(), Failure> {
    let remapper = Arc::new(DatasetIndexRemapperOptions::default());
    change(trial, async |dataset| {
        commit_compaction(dataset, rewrites, remapper, &options(op))
            .await
            .map(drop)
    })
}
