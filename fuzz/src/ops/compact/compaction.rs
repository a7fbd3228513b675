// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use lance::dataset::index::DatasetIndexRemapperOptions;
use lance::dataset::optimize::{
    CompactionMode, CompactionOptions, IndexRemapMode, RewriteResult, commit_compaction,
    compact_files, plan_compaction,
};
use lance_fuzz_model::ops::compact::{Compact, CompactMode, Deletions};

use crate::ops::write::file_version;
use crate::prelude::*;

/// What the tasks of a compaction have written.
pub type Rewrites = Vec<RewriteResult>;

fn options(op: &Compact) -> CompactionOptions {
    let size = |rows: Option<u32>| rows.map(|rows| rows as usize);
    let defaults = CompactionOptions::default();
    CompactionOptions {
        target_rows_per_fragment: size(op.target_rows_per_fragment)
            .unwrap_or(defaults.target_rows_per_fragment),
        materialize_deletions: op.materialize_deletions != Deletions::Never,
        materialize_deletions_threshold: match op.materialize_deletions {
            Deletions::Always => 0.0,
            Deletions::AboveThreshold | Deletions::Never => 0.1,
        },
        compaction_mode: Some(match op.compaction_mode {
            CompactMode::Reencode => CompactionMode::Reencode,
            CompactMode::TryBinaryCopy => CompactionMode::TryBinaryCopy,
            CompactMode::ForceBinaryCopy => CompactionMode::ForceBinaryCopy,
        }),
        defer_index_remap: op.defer_index_remap,
        index_remap_mode: match op.index_remap_mode.is_compact() {
            true => IndexRemapMode::Compact,
            false => IndexRemapMode::Direct,
        },
        batch_size: size(op.batch_size),
        max_source_fragments: size(op.max_source_fragments),
        data_storage_version: op.data_storage_version.map(file_version),
        ..defaults
    }
}

pub fn compact(harness: &mut Harness, op: &Compact) -> Result<()> {
    harness.change(async |dataset| compact_files(dataset, options(op), None).await.map(drop))
}

/// Plans the compaction and runs its tasks.
pub fn rewrite(harness: &mut Harness, op: &Compact) -> Result<Rewrites> {
    harness.change(async |dataset| {
        let mut rewrites = Vec::new();
        let plan = plan_compaction(dataset, &options(op)).await?;
        for task in plan.compaction_tasks() {
            rewrites.push(task.execute(dataset).await?);
        }
        Ok(rewrites)
    })
}

pub fn commit(harness: &mut Harness, op: &Compact, rewrites: Rewrites) -> Result<()> {
    let remapper = Arc::new(DatasetIndexRemapperOptions::default());
    harness.change(async |dataset| {
        commit_compaction(dataset, rewrites, remapper, &options(op)).await?;
        Ok(())
    })
}
