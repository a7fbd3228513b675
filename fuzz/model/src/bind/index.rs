// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that create and drop indices.

use rand::seq::{IndexedRandom, SliceRandom};
use strum::IntoEnumIterator;

use super::{Binder, unused_name};
use crate::op::Op;
use crate::op::index::{CreateIndex, DropIndex, IndexKind};
use crate::types::Name;

impl Binder<'_> {
    /// Takes the op's own kind if the swarm has it and a column suits it, or else another.
    pub(super) fn create_index(&mut self, op: CreateIndex) -> Op {
        let mut kinds: Vec<_> = IndexKind::iter().collect();
        kinds.shuffle(self.rng);
        kinds.sort_by_key(|kind| (!self.swarm.index_kinds.contains(kind), *kind != op.kind));
        let index = kinds.into_iter().find_map(|kind| self.index_of(kind, &op));
        index.unwrap_or_else(|| Op::Scan(self.plain_scan(None)))
    }

    /// An index of the kind, with the options of `like`, if a column suits it.
    pub(super) fn index_of(&mut self, kind: IndexKind, like: &CreateIndex) -> Option<Op> {
        let table = self.table();
        let suitable: Vec<_> = table
            .schema
            .iter()
            .filter(|it| kind.suits(&it.ty))
            .collect();
        let column = suitable.choose(self.rng)?.name.clone();
        let is_name_reused = like.replace || self.wants_bad_request();
        let reused = table.indices_on(&column).next().filter(|_| is_name_reused);
        let mut op = CreateIndex {
            name: reused.map_or_else(|| self.new_index_name(), |index| index.name.clone()),
            column: column.clone(),
            kind,
            size: like.size.filter(|_| kind.has_size()),
            replace: like.replace,
            ..CreateIndex::default()
        };
        if kind.is_vector() {
            (op.metric, op.vector) = (like.metric, like.vector.clone());
            self.vector_index(&mut op);
        } else if kind == IndexKind::Inverted {
            op.text = like.text.clone();
            self.text_index(&mut op);
        }
        Some(Op::CreateIndex(op))
    }

    fn new_index_name(&self) -> Name {
        unused_name("i", |name| self.model.table.index(name).is_some())
    }

    pub(super) fn drop_index(&mut self) -> Op {
        let table = self.table();
        let name = match (self.wants_bad_request(), table.indices.choose(self.rng)) {
            (true, _) => self.new_index_name(),
            (false, Some(index)) => index.name.clone(),
            (false, None) => return self.create_index(CreateIndex::default()),
        };
        Op::DropIndex(DropIndex { name })
    }

    pub(super) fn prewarm(&mut self, _: crate::op::index::Prewarm) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }

    pub(super) fn optimize_indices(&mut self, _: crate::op::index::OptimizeIndices) -> Op {
        Op::OptimizeIndices(Default::default())
    }
}
