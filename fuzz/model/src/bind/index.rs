// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that create and drop indices.

use rand::seq::{IndexedRandom, SliceRandom};
use strum::IntoEnumIterator;

use super::{Binder, unused_name};
use crate::op::Op;
use crate::op::index::{CreateIndex, DropIndex, IndexKind, Metric};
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
        let is_vector = kind == IndexKind::IvfFlat;
        let size = like.size.filter(|_| kind.has_size());
        Some(Op::CreateIndex(CreateIndex {
            name: reused.map_or_else(|| self.new_index_name(), |index| index.name.clone()),
            column: column.clone(),
            kind,
            size: size.map(|size| if is_vector { size.min(4) } else { size }),
            metric: if is_vector {
                like.metric
            } else {
                Metric::default()
            },
            replace: like.replace,
        }))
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
}
