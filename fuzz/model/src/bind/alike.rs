// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds searches for near duplicates. Without their index, they become the op that builds it.

use rand::Rng as _;

use super::Binder;
use crate::check::alike::pairs::index_of;
use crate::check::alike::similar::shingle_words;
use crate::full_text::corpus::joined;
use crate::op::Op;
use crate::op::alike::{Duplicates, Similar};
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::vector::Metric;
use crate::table::paths;

impl Binder<'_> {
    /// The text is one that the column holds or held, at times with a word less or more.
    pub(super) fn similar(&mut self, mut op: Similar) -> Op {
        let table = self.table();
        let is_hashed = |it: &crate::types::Field| shingle_words(&table, &it.name).is_ok();
        let Some(field) = self.column(&paths(&table.schema), is_hashed) else {
            let index = self.index_of(IndexKind::MinHashLsh, &CreateIndex::default());
            return index.unwrap_or_else(|| Op::Scan(self.plain_scan(op.filter)));
        };
        let text = joined(&self.literal(&field));
        let mut words: Vec<_> = text.split(' ').collect();
        if self.chance(0.25) {
            words.remove(self.rng.random_range(0..words.len()));
        }
        if self.chance(0.25) {
            words.push(self.vocabulary_word());
        }
        (op.column, op.text) = (field.name, words.join(" "));
        self.optional_filter(&mut op.filter);
        Op::Similar(op)
    }

    pub(super) fn duplicates(&mut self, op: Duplicates) -> Op {
        let table = self.table();
        match self.column(&paths(&table.schema), |it| {
            index_of(&table, &it.name).is_ok()
        }) {
            Some(field) => Op::Duplicates(Duplicates {
                column: field.name,
                ..op
            }),
            None => (self.any_vector_index(Metric::L2))
                .unwrap_or_else(|| Op::Scan(self.plain_scan(None))),
        }
    }
}
