// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds vector and full-text queries.

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::Binder;
use super::values::COORDINATES;
use crate::op::Op;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::search::{Match, Nearest};
use crate::swarm::one_of;
use crate::types::Field;
use crate::value::Value;

impl Binder<'_> {
    pub(super) fn nearest(&mut self, mut op: Nearest) -> Op {
        let table = self.table();
        let Some(field) = self.column(&table.schema, |it| it.ty.dimension().is_some()) else {
            return Op::Scan(self.plain_scan(op.filter));
        };
        let dimension = field.ty.dimension().unwrap_or(0);
        op.query = (0..dimension)
            .map(|_| one_of(self.rng, &COORDINATES))
            .collect();
        // Under another metric than the index's, Lance searches flat.
        if let Some(index) = table.indices_on(&field.name).last()
            && self.chance(0.9)
        {
            op.metric = index.metric;
        }
        op.column = field.name;
        self.optional_filter(&mut op.filter);
        Op::Nearest(op)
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
}
