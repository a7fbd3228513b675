// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use std::collections::BTreeSet;

use lance::dataset::index::DatasetIndexRemapperOptions;
use lance::dataset::optimize::{
    CompactionMode, CompactionOptions, IndexRemapMode, RewriteResult, commit_compaction,
    compact_files, plan_compaction,
};
use lance::index::DatasetIndexExt;
use lance_fuzz_model::ops::compact::check::{self, Fragments};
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
        max_bytes_per_file: size(op.max_bytes_per_file),
        data_storage_version: op.data_storage_version.map(file_version),
        ..defaults
    }
}

pub fn compact(harness: &mut Harness, op: &Compact) -> Result<()> {
    let (old, is_skipped) = (
        harness.handle()?,
        harness.sabotage == Sabotage::SkipCompaction,
    );
    let metrics = harness.change(async |dataset| match is_skipped {
        true => Ok(Default::default()),
        false => compact_files(dataset, options(op), None).await,
    })?;
    // After another writer's commit, the two versions differ by more than the compaction.
    if !harness.is_checked || harness.model.concurrency.committing.is_some() {
        return Ok(());
    }
    let new = harness.handle()?;
    let [before, after] =
        harness.unfaulted(|harness| [old, new].map(|version| fragments(harness, &version)));
    let removed = harness.sabotage.count(metrics.fragments_removed as u64) as usize;
    Ok(check::compaction(
        &harness.model.table,
        op,
        [&before?, &after?],
        [removed, metrics.fragments_added],
    )?)
}

fn fragments(harness: &mut Harness, version: &Dataset) -> Verdict<Fragments> {
    let segments = harness
        .call(version.load_indices())
        .must_succeed(Check::IndexList)?;
    let ids = BTreeSet::from_iter(version.iter_fragments().map(|fragment| fragment.id as u32));
    // An index is stale where an overlay lies, though it lists the fragment.
    let has_overlays = version
        .iter_fragments()
        .any(|fragment| !fragment.overlays.is_empty());
    let is_complete = |name: &String| {
        let own = segments.iter().filter(|segment| segment.name == *name);
        let covered = own.flat_map(|segment| &segment.fragment_bitmap).flatten();
        !has_overlays && ids.is_subset(&covered.collect())
    };
    let names = harness
        .model
        .table
        .indices
        .iter()
        .map(|index| index.name.0.clone());
    Ok(Fragments {
        with_deletions: version
            .iter_fragments()
            .filter(|fragment| fragment.deletion_file.is_some())
            .count(),
        complete_indices: names.filter(is_complete).collect(),
        ids,
    })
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
