// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of compaction.

use super::Summary;
use crate::op::compact::{Compact, CompactMode, Deletions};

impl Summary {
    pub(super) fn compact(&mut self, op: &Compact) {
        self.own_version(op.version);
        self.note("small target", op.target_rows.is_some());
        self.note("any deletion counts", op.deletions == Deletions::Any);
        self.note("deletions do not count", op.deletions == Deletions::Never);
        self.note("binary copy", op.mode != CompactMode::Reencode);
        self.note("forced", op.mode == CompactMode::ForceBinaryCopy);
        self.note("deferred remap", op.defer_remap);
        self.note("compact remap", op.compact_remap);
        self.note("several batches", op.batch_rows.is_some());
        self.note("few fragments", op.max_fragments.is_some());
    }
}
