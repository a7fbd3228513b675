// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};

use super::{keyword, text};
use crate::layout::call;

pub fn compact(op: &Compact) -> Result<String, Misfit> {
    with_options("ds.optimize.compact_files", op)
}

/// A call that takes the op's options as keywords.
pub fn with_options(function: &str, op: &Compact) -> Result<String, Misfit> {
    if op.compact_remap {
        return Err(Misfit(
            "pylance's compact_files takes no IndexRemapMode".to_owned(),
        ));
    }
    let mode = match op.mode {
        CompactMode::Reencode => None,
        CompactMode::TryBinaryCopy => Some("try_binary_copy"),
        CompactMode::ForceBinaryCopy => Some("force_binary_copy"),
    };
    let arguments = [
        keyword("target_rows_per_fragment", op.target_rows),
        match op.deletions {
            Deletions::Tenth => None,
            Deletions::Any => keyword("materialize_deletions_threshold", Some("0.0")),
            Deletions::Never => keyword("materialize_deletions", Some("False")),
        },
        keyword("compaction_mode", mode.map(text)),
        keyword("defer_index_remap", op.defer_remap.then_some("True")),
        keyword("batch_size", op.batch_rows),
        keyword("max_source_fragments", op.max_fragments),
        super::write::version(op.version),
    ];
    Ok(call(function, arguments.into_iter().flatten()))
}
