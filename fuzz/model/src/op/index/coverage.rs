// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which fragments an index must cover after an op.
//!
//! Lance scans whatever an index leaves out, so no answer shows an index that was never filled.

use super::{CreateIndex, OptimizeIndices, Stages};
use crate::op::vector::has_codebook;
use crate::table::Table;
use crate::types::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Everything,
    Nothing,
}

impl CreateIndex {
    /// What the new index covers, where the op alone decides that.
    pub fn coverage(&self, table: &Table) -> Option<Coverage> {
        match self.segments {
            _ if self.untrained => Some(Coverage::Nothing),
            Some(segments) if segments.partial => None,
            _ => self.trains(table).then_some(Coverage::Everything),
        }
    }

    /// With too little to train on, Lance stores only the definition (`should_train_index`).
    fn trains(&self, table: &Table) -> bool {
        let mut cells = table.cells(&self.column);
        match self.kind {
            kind if has_codebook(kind) => false,
            kind => cells.any(|cell| !kind.is_vector() || !cell.is_null()),
        }
    }
}

impl OptimizeIndices {
    /// The indices that cover everything afterwards. Partial results leave the rest unindexed,
    /// and a bounded build may skip a table with a deferred remap (`lance/src/index/optimize.rs`).
    pub fn completed<'a>(&self, table: &'a Table) -> Vec<&'a Name> {
        if self.stages == Stages::Partial || (self.is_bounded() && table.has_deferred_remap) {
            return Vec::new();
        }
        let indices = table.indices.iter();
        let completed = indices.filter(|it| self.takes(it) && it.trains(table));
        completed.map(|it| &it.name).collect()
    }
}
