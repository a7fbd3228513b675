// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use lance::dataset::optimize::{CompactionMode, CompactionOptions, IndexRemapMode, compact_files};
use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};

use super::change;
use super::write::file_version;
use crate::trial::{Failure, Trial};

pub fn compact(trial: &mut Trial, op: &Compact) -> Result<(), Failure> {
    let size = |rows: Option<u32>| rows.map(|rows| rows as usize);
    let defaults = CompactionOptions::default();
    let options = CompactionOptions {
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
    };
    change(trial, async |dataset| {
        compact_files(dataset, options, None).await.map(drop)
    })
}
