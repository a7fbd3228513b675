// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds documents, inverted indices and text queries.

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::Binder;
use crate::op::Op;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::text::Match;
use crate::types::Field;
use crate::value::Value;

impl Binder<'_> {
    /// A document in place of a string from the pool, in some cases.
    pub(super) fn document(&mut self) -> Option<Value> {
        // PLACEHOLDER
        None
    }

    /// Fits the options to the op's column.
    pub(super) fn text_index(&mut self, _: &mut CreateIndex) {
        // PLACEHOLDER
    }

    pub(super) fn text_match(&mut self, mut op: Match) -> Op {
        let table = self.table();
        let is_searchable = |it: &Field| {
            table
                .indices_on(&it.name)
                .any(|index| index.kind == IndexKind::Inverted)
        };
        let Some(field) = self.column(&table.schema, is_searchable) else {
            let index = self.index_of(IndexKind::Inverted, &CreateIndex::default());
            return index.unwrap_or_else(|| Op::Scan(self.plain_scan(op.filter)));
        };
        op.words = (0..self.rng.random_range(1..=2))
            .map(|_| self.word(&field))
            .join(" ");
        op.column = field.name;
        self.optional_filter(&mut op.filter);
        Op::Match(op)
    }

    fn word(&mut self, field: &Field) -> String {
        let text = match self.literal(field) {
            Value::Text(text) => text,
            _ => String::new(),
        };
        let words = text.split_ascii_whitespace().collect_vec();
        (*words.choose(self.rng).unwrap_or(&"cat")).to_owned()
    }

    pub(super) fn search(&mut self, _: crate::op::text::Search) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }
}
