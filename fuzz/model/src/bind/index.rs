// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that create, optimize, load and drop indices.

use rand::seq::{IndexedRandom, SliceRandom};
use strum::IntoEnumIterator;

use super::{Binder, unused_name};
use crate::op::Op;
use crate::op::index::{CreateIndex, DropIndex, IndexKind, JsonType, OptimizeIndices, Prewarm};
use crate::op::inspect::DescribeIndex;
use crate::swarm::one_of;
use crate::table::{Index, paths};
use crate::types::Name;

/// The keys of the pool's documents, with the type that they mostly have.
const JSON_KEYS: [(&str, JsonType); 4] = [
    ("i", JsonType::Int),
    ("f", JsonType::Float),
    ("b", JsonType::Bool),
    ("s", JsonType::String),
];
/// Each fragment gets a filter of this many items, whether or not it has the rows.
const MOST_BLOOM_ITEMS: u32 = 1 << 18;
const MODEL_DRAWS: usize = 8;

impl Binder<'_> {
    /// Takes the op's own kind if the swarm has it and a column suits it, or else another.
    pub(super) fn create_index(&mut self, op: CreateIndex) -> Op {
        let mut kinds: Vec<_> = IndexKind::iter().collect();
        kinds.shuffle(self.rng);
        kinds.sort_by_key(|kind| (!self.swarm.index_kinds.contains(kind), *kind != op.kind));
        let index = kinds.into_iter().find_map(|kind| self.index_of(kind, &op));
        index.unwrap_or_else(|| Op::Scan(self.plain_scan(None)))
    }

    /// An index of the kind, with the options of `like`, if a column or a nested field suits it.
    pub(super) fn index_of(&mut self, kind: IndexKind, like: &CreateIndex) -> Option<Op> {
        let table = self.table();
        let column = self.column(&paths(&table.schema), |it| kind.suits(&it.ty))?;
        let column = column.name;
        let is_name_reused = like.replace || self.wants_bad_request();
        let reused = table.indices_on(&column).next().filter(|_| is_name_reused);
        let mut op = CreateIndex {
            name: reused.map_or_else(|| self.new_index_name(), |index| index.name.clone()),
            column: column.clone(),
            kind,
            size: like.size.filter(|_| kind.has_size()),
            replace: like.replace,
            untrained: like.untrained,
            segments: like.segments.filter(|_| !like.untrained),
            ..CreateIndex::default()
        };
        if let Some(segments) = &mut op.segments {
            segments.partial &= reused.is_none();
        }
        match kind {
            IndexKind::ZoneMap => op.seeds = like.seeds,
            IndexKind::BloomFilter => op.size = op.size.map(|it| it.min(MOST_BLOOM_ITEMS)),
            IndexKind::Json => self.json_index(&mut op, like),
            IndexKind::Inverted => {
                op.text = like.text.clone();
                self.text_index(&mut op);
            }
            _ if kind.is_vector() => {
                (op.metric, op.vector) = (like.metric, like.vector.clone());
                self.vector_index(&mut op);
                self.vector_segments(&mut op);
            }
            _ => {}
        }
        Some(Op::CreateIndex(op))
    }

    /// Segments merge only if they share a model, so the options are drawn until they do.
    fn vector_segments(&mut self, op: &mut CreateIndex) {
        let Some(mut segments) = op.segments else {
            return;
        };
        for _ in 0..if segments.merged { MODEL_DRAWS } else { 1 } {
            if !op.shares_model() {
                self.vector_index(op);
            }
        }
        segments.merged &= op.shares_model() || self.wants_bad_request();
        op.segments = Some(segments);
    }

    /// Unless the request is to be bad, one that Lance takes.
    fn json_index(&mut self, op: &mut CreateIndex, like: &CreateIndex) {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let mut keys = JSON_KEYS;
        keys.shuffle(self.rng);
        for (key, ty) in keys {
            op.json = Some((key.to_owned(), ty));
            if is_bad || op.holds_its_path(&table) {
                break;
            }
        }
        // Mostly a BTree, since Lance optimizes no other target.
        if (self.model.table.has_stable_row_ids && !is_bad) || self.chance(0.25) {
            op.target = one_of(self.rng, &[IndexKind::Bitmap, IndexKind::ZoneMap]);
        }
        op.size = like.size.filter(|_| op.target.has_size());
        op.inferred = like.inferred && op.segments.is_none();
        if let Some(segments) = &mut op.segments {
            segments.merged &= is_bad;
        }
    }

    fn new_index_name(&self) -> Name {
        unused_name("i", |name| self.model.table.index(name).is_some())
    }

    /// The name of an index, or as a bad request of none.
    pub(super) fn index_name(&mut self) -> Option<Name> {
        match self.wants_bad_request() {
            true => Some(self.new_index_name()),
            false => Some(self.table().indices.choose(self.rng)?.name.clone()),
        }
    }

    pub(super) fn drop_index(&mut self) -> Op {
        match self.index_name() {
            Some(name) => Op::DropIndex(DropIndex { name }),
            None => self.create_index(CreateIndex::default()),
        }
    }

    pub(super) fn describe_index(&mut self) -> Op {
        match self.index_name() {
            Some(name) => Op::DescribeIndex(DescribeIndex { name }),
            None => self.create_index(CreateIndex::default()),
        }
    }

    pub(super) fn prewarm(&mut self, op: Prewarm) -> Op {
        let Some(name) = self.index_name() else {
            return self.create_index(CreateIndex::default());
        };
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let index = table.index(&name);
        let has_positions =
            |it: &Index| it.kind == IndexKind::Inverted && (it.text.positions || is_bad);
        Op::Prewarm(Prewarm {
            name,
            last_segment: op.last_segment && index.is_some(),
            positions: op.positions && index.is_some_and(has_positions),
        })
    }

    pub(super) fn optimize_indices(&mut self, mut op: OptimizeIndices) -> Op {
        let (table, count) = (self.table(), op.names.len());
        op.names = table.indices.iter().map(|it| it.name.clone()).collect();
        op.names.shuffle(self.rng);
        op.names.truncate(count);
        Op::OptimizeIndices(op)
    }
}
