// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws queries, mostly from words that are or were in the searched columns.

use super::{Boolean, Boost, Fuzzy, Match, MultiColumn, Phrase, Query, Search, Terms, corpus};
use crate::eval::tokens::Tokenizer;
use crate::ops::index::CreateIndex;
use crate::ops::prelude::*;

/// What one query may search.
struct Scope {
    main: Field,
    /// Every column that can be searched along with it, itself included. Empty if it has items.
    peers: Vec<Field>,
}

impl Binder<'_> {
    pub(crate) fn text_match(&mut self, mut op: Match) -> Op {
        let table = self.table();
        let of_rows = |field: &Field| corpus::has_row_index(&table, &field.name);
        let Some(field) = self.column(&paths(&table.schema), of_rows) else {
            return self.make_searchable(op.filter);
        };
        (op.terms, op.column) = (self.some_words(&field), field.name);
        self.optional_filter(&mut op.filter);
        Op::Match(op)
    }

    pub(crate) fn search(&mut self, mut op: Search) -> Op {
        let Some(scope) = self.scope() else {
            return self.make_searchable(op.filter);
        };
        op.query = match !scope.peers.is_empty() && self.chance(0.05) {
            true => Query::MatchAnyColumn(self.some_words(&scope.main)),
            false => self.text_query(&scope, 2),
        };
        op.prefilter |= op.filter.is_none();
        op.limit = op.limit.filter(|_| op.prefilter);
        op.offset = op.limit.and(op.offset);
        self.optional_filter(&mut op.filter);
        Op::Search(op)
    }

    /// The op that builds an inverted index, on a column that lacks one if there is such a column.
    fn make_searchable(&mut self, filter: Option<Predicate>) -> Op {
        let (table, plain) = (self.table(), CreateIndex::default());
        let Some(Op::CreateIndex(mut index)) = self.index_of(IndexKind::Inverted, &plain) else {
            return self.plain_scan(filter);
        };
        let lacks_one = |field: &Field| {
            IndexKind::Inverted.suits(&field.ty) && corpus::options(&table, &field.name).is_none()
        };
        if let Some(field) = self.column(&paths(&table.schema), lacks_one) {
            index.column = field.name;
            self.text_index(&mut index);
        }
        Op::CreateIndex(index)
    }

    /// `None` if an index should be built first.
    fn scope(&mut self) -> Option<Scope> {
        let table = self.table();
        let is_indexed = |field: &Field| corpus::options(&table, &field.name).is_some();
        let mut peers = paths(&table.schema);
        peers.retain(|field| IndexKind::Inverted.suits(&field.ty));
        if !peers.iter().all(is_indexed) && self.chance(0.2) {
            return None;
        }
        let takes_any = self.chance(0.05);
        peers.retain(|field| takes_any || is_indexed(field));
        let main = peers.choose(self.rng)?.clone();
        let has_items = |field: &Field| corpus::has_items(&table, &field.name);
        peers.retain(|field| !has_items(field) && !has_items(&main));
        Some(Scope { main, peers })
    }

    fn text_query(&mut self, scope: &Scope, depth: u32) -> Query {
        let peer = scope.peers.choose(self.rng).filter(|_| self.chance(0.3));
        let field = peer.unwrap_or(&scope.main);
        let options = corpus::options(&self.model.table, &field.name);
        let has_positions = options.is_none_or(|options| options.with_position);
        if self.chance([0.0, 0.15, 0.4][depth as usize]) {
            self.compound(scope, depth - 1)
        } else if self.chance([0.0, 0.08, 0.3][scope.peers.len().min(2)]) {
            self.multi_column(scope)
        } else if self.chance(0.35) && (has_positions || self.wants_bad_request()) {
            Query::Phrase(self.phrase(field))
        } else {
            Query::Match(self.terms(field))
        }
    }

    fn compound(&mut self, scope: &Scope, depth: u32) -> Query {
        if self.chance(0.3) {
            return Query::Boost(Box::new(Boost {
                positive: self.text_query(scope, depth),
                negative: self.text_query(scope, depth),
                negative_boost: self.boost(),
            }));
        }
        let counts = [(1, 0), (2, 0), (1, 1), (1, 2), (0, 1), (0, 2), (0, 3)];
        let (must, should) = match self.wants_bad_request() {
            true => (0, 0),
            false => one_of(self.rng, &counts),
        };
        let must_not = one_of(self.rng, &[0, 0, 0, 1, 1, 2]).max(usize::from(must + should == 0));
        let mut clauses = |count| (0..count).map(|_| self.text_query(scope, depth)).collect();
        Query::Boolean(Boolean {
            must: clauses(must),
            should: clauses(should),
            must_not: clauses(must_not),
        })
    }

    fn multi_column(&mut self, scope: &Scope) -> Query {
        let table = self.table();
        let analysis = |field: &Field| corpus::analysis(&table, &field.name);
        let is_combined = self.chance(0.4);
        let (mut fields, main) = (scope.peers.clone(), analysis(&scope.main));
        if is_combined && !self.wants_bad_request() {
            fields.retain(|field| analysis(field).is_none() || analysis(field) == main);
        }
        fields.shuffle(self.rng);
        fields.truncate(3);
        let least = f32::from(u8::from(is_combined && !self.wants_bad_request()));
        let boosts = if self.chance(0.4) { fields.len() } else { 0 };
        let mut words = fields.iter().take(2).map(|field| self.some_words(field));
        let query = MultiColumn {
            terms: words.join(" "),
            columns: fields.into_iter().map(|field| field.name).collect(),
            operator: self.chance(0.3).into(),
            boosts: (0..boosts).map(|_| self.boost().max(least)).collect(),
        };
        match is_combined {
            true => Query::CombinedFields(query),
            false => Query::MultiMatch(query),
        }
    }

    fn boost(&mut self) -> f32 {
        match self.wants_bad_request() {
            true => -1.0,
            false => one_of(self.rng, &[0.0, 0.25, 0.5, 1.5, 2.0, 8.0]),
        }
    }

    fn terms(&mut self, field: &Field) -> Terms {
        let is_fuzzy = self.chance(0.3);
        Terms {
            column: field.name.clone(),
            terms: self.some_words(field),
            operator: self.chance(0.35).into(),
            boost: self.chance(0.2).then(|| self.boost()),
            fuzzy: is_fuzzy.then(|| self.fuzzy()),
        }
    }

    fn fuzzy(&mut self) -> Fuzzy {
        let edits = one_of(self.rng, &[1, 1, 1, 1, 2, 2, 3]);
        let max_terms = one_of(self.rng, &[0, 1, 1, 2, 2, 3, 5]);
        Fuzzy {
            fuzziness: self.chance(0.95).then_some(edits),
            prefix_length: one_of(self.rng, &[0, 0, 0, 1, 2, 9]),
            max_expansions: self.chance(0.3).then_some(max_terms),
        }
    }

    /// Adjacent words of a document, at times with one of them left out or moved.
    pub(crate) fn phrase(&mut self, field: &Field) -> Phrase {
        let mut words = self.known_words(field);
        let length = one_of(self.rng, &[1, 2, 2, 2, 3, 3, 4, 6]);
        let last_start = words.len().saturating_sub(length);
        words.drain(..self.rng.random_range(0..=last_start));
        words.truncate(length);
        if words.len() > 2 && self.chance(0.5) {
            words.remove(self.rng.random_range(1..words.len() - 1));
        }
        if self.chance(0.15) {
            words.shuffle(self.rng);
        }
        Phrase {
            column: field.name.clone(),
            terms: words.join(" "),
            slop: one_of(self.rng, &[0, 0, 0, 0, 1, 1, 2, 1000]),
        }
    }

    pub(crate) fn some_words(&mut self, field: &Field) -> String {
        let options = corpus::options(&self.model.table, &field.name);
        let is_raw = options.is_some_and(|options| options.base_tokenizer == Tokenizer::Raw);
        if is_raw && self.chance(0.8) {
            let cell = self.literal(field);
            let item = cell.items().choose(self.rng).filter(|_| self.chance(0.5));
            return corpus::joined(item.unwrap_or(&cell));
        }
        let mut words = Vec::new();
        for _ in 0..one_of(self.rng, &[1, 1, 2, 2, 2, 3, 3, 5]) {
            let known = self.known_words(field).choose(self.rng).cloned();
            let known = known.filter(|_| self.chance(0.85));
            words.push(known.unwrap_or_else(|| self.vocabulary_word().to_owned()));
        }
        match self.chance(0.9) {
            true => words.iter().unique().join(" "),
            false => words.join(" "),
        }
    }

    fn known_words(&mut self, field: &Field) -> Vec<String> {
        let text = corpus::joined(&self.literal(field));
        text.split_ascii_whitespace().map(str::to_owned).collect()
    }
}
