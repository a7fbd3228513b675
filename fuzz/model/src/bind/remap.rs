// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds reclustering and remapping.

use super::Binder;
use crate::expect::can_recluster;
use crate::op::Op;
use crate::op::compact::Compact;
use crate::op::index::CreateIndex;
use crate::op::remap::{Recluster, RemapIndex};

impl Binder<'_> {
    /// Any table can leave its indices behind by a compaction.
    pub(super) fn recluster(&mut self, op: Recluster) -> Op {
        match can_recluster(&self.model.table) {
            true => Op::Recluster(op),
            false => Op::Compact(Compact {
                defer_remap: true,
                ..Compact::default()
            }),
        }
    }

    pub(super) fn remap_index(&mut self) -> Op {
        match self.index_name() {
            Some(name) => Op::RemapIndex(RemapIndex { name }),
            None => self.create_index(CreateIndex::default()),
        }
    }
}
