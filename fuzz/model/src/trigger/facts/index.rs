// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of index ops.

use super::Summary;
use crate::op::index::{
    CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm, Stages,
};
use crate::table::{Index, Table};
use crate::types::Name;

impl Summary {
    pub(super) fn create_index(&mut self, op: &CreateIndex, table: &Table) {
        self.on(
            &op.column,
            index_facts(op).iter().map(|it| format!("gets {it}")),
        );
        self.note("small zones", op.size.is_some());
        self.note("replaces", op.replace && table.index(&op.name).is_some());
        self.note("size zero", op.size == Some(0));
        self.note("huge size", op.size.is_some_and(|it| it > u16::MAX.into()));
        self.note("untrained", op.untrained);
        self.note("nested index", op.column.is_nested());
        self.note("seeds", op.seeds == Some(true));
        self.note("no seeds", op.seeds == Some(false));
        self.note("inferred type", op.inferred);
        self.note(
            &format!("{:?} target", op.target),
            op.target != IndexKind::default(),
        );
        let mut others = table.indices_on(&op.column);
        self.imply("another index", others.any(|it| it.name != op.name));
        if let Some(segments) = op.segments {
            self.note("segments", true);
            self.note("merged segments", segments.merged);
            self.note("partial segments", segments.partial);
            // The summary of a run then shows the distributed builds of each kind.
            self.imply(&format!("{:?} segments", op.kind), true);
        }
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
        self.note("named indices", !op.names.is_empty());
        self.note("bounded", op.is_bounded());
        self.note("bounded segments", op.segment_rows.is_some());
        self.note("rebalances", op.rebalance);
        self.note("staged", op.stages != Stages::Together);
        self.note("partial results", op.stages == Stages::Partial);
    }

    pub(super) fn drop_index(&mut self, _: &DropIndex, _: &Table) {}

    pub(super) fn prewarm(&mut self, op: &Prewarm, table: &Table) {
        self.note("one segment", op.last_segment);
        self.note("loads positions", op.positions);
        self.on_index(&op.name, "prewarmed", table);
    }

    /// A fact about the column of the index.
    pub(super) fn on_index(&mut self, name: &Name, fact: &str, table: &Table) {
        if let Some(index) = table.index(name) {
            self.on(&index.column, [fact]);
        }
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
