// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};

use super::with_defaults;

pub fn compact(op: &Compact) -> String {
    format!(
        "{}\ncompact_files(&mut dataset, options, None).await?;",
        options(op)
    )
}

/// Binds `options`.
pub fn options(op: &Compact) -> String {
    let is_copied = op.mode != CompactMode::Reencode;
    let fields = [
        op.target_rows
            .map(|rows| format!("target_rows_per_fragment: {rows}")),
        match op.deletions {
            Deletions::Tenth => None,
            Deletions::Any => Some("materialize_deletions_threshold: 0.0".to_owned()),
            Deletions::Never => Some("materialize_deletions: false".to_owned()),
        },
        is_copied.then(|| format!("compaction_mode: Some(CompactionMode::{:?})", op.mode)),
        op.defer_remap.then(|| "defer_index_remap: true".to_owned()),
        op.compact_remap
            .then(|| "index_remap_mode: IndexRemapMode::Compact".to_owned()),
        op.batch_rows
            .map(|rows| format!("batch_size: Some({rows})")),
        op.version.and_then(super::write::version),
        op.max_fragments
            .map(|count| format!("max_source_fragments: Some({count})")),
    ];
    format!(
        "let options = {};",
        with_defaults("CompactionOptions", fields)
    )
}
