// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction in words.

use super::{flag, number, options};
use crate::op::compact::{Compact, CompactMode, Deletions};

pub fn compact(op: &Compact) -> String {
    let options = options([
        number("target_rows_per_fragment", op.target_rows),
        flag(
            "materialize_deletions_threshold = 0",
            op.deletions == Deletions::Any,
        ),
        flag(
            "materialize_deletions = false",
            op.deletions == Deletions::Never,
        ),
        flag(&format!("{:?}", op.mode), op.mode != CompactMode::Reencode),
        flag("defer_index_remap", op.defer_remap),
        flag("index_remap_mode = Compact", op.compact_remap),
        number("batch_size", op.batch_rows),
        number("max_source_fragments", op.max_fragments),
        super::write::version(op.version),
    ]);
    format!("COMPACT{options}")
}
