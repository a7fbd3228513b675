// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of reclustering. It has those of a deferred compaction too, whose bugs it meets.

use super::Summary;
use crate::op::OpKind;
use crate::op::remap::Recluster;

impl Summary {
    pub(super) fn recluster(&mut self, op: &Recluster) {
        self.imply(&OpKind::Compact.to_string(), true);
        self.imply("deferred remap", true);
        self.note("several parts", op.parts > 1);
        self.note("some fragments stay", op.skip > 0);
        self.note("small blocks", op.block_rows.is_some());
    }
}
