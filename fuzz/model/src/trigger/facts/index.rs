// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of index ops.

use super::Summary;
use crate::op::index::{CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm};
use crate::table::{Index, Table};

impl Summary {
    pub(super) fn create_index(&mut self, op: &CreateIndex, table: &Table) {
        self.on(
            &op.column,
            index_facts(op).iter().map(|it| format!("gets {it}")),
        );
        self.note("small zones", op.size.is_some());
        self.note("replaces", op.replace && table.index(&op.name).is_some());
        match op.kind {
            IndexKind::Inverted => self.text_index(op),
            kind if kind.is_vector() => self.vector_index(op),
            _ => {}
        }
    }

    pub(super) fn optimize_index(&mut self, op: &OptimizeIndices, _: &Table) {
        self.note("appends", op.mode == OptimizeMode::Append);
        self.note("merges", matches!(op.mode, OptimizeMode::Merge(_)));
        self.note("retrains", op.mode == OptimizeMode::Retrain);
    }

    pub(super) fn drop_index(&mut self, _: &DropIndex, _: &Table) {}

    pub(super) fn prewarm(&mut self, _: &Prewarm, _: &Table) {
        // PLACEHOLDER
    }
}

/// A BTree is the plainest exact index, so a bug that needs just a BTree is taken to need either.
pub fn index_facts(index: &Index) -> Vec<String> {
    let kind = index.kind;
    let own = (kind != IndexKind::BTree).then(|| format!("{kind:?} index"));
    let is_exact = matches!(kind, IndexKind::BTree | IndexKind::Bitmap);
    own.into_iter()
        .chain(is_exact.then(|| "exact index".to_owned()))
        .collect()
}
