// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws queries, mostly from the words that the searched columns hold or held.

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::bind::Binder;
use crate::bind::bulk::scaled;
use crate::full_text::corpus;
use crate::op::Op;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::memtable::{MemtableSearch, Needs};
use crate::op::text::{
    self, Across, Boolean, Boost, Fuzzy, Match, Phrase, Query, Search, Tokenizer, Words,
};
use crate::predicate::Predicate;
use crate::swarm::one_of;
use crate::table::paths;
use crate::types::{Class, Field};

/// What one query may search.
struct Scope {
    main: Field,
    /// Every column that can be searched along with it, itself included. None, for items.
    peers: Vec<Field>,
}

impl Binder<'_> {
    pub(in crate::bind) fn text_match(&mut self, mut op: Match) -> Op {
        let table = self.table();
        let of_rows = |it: &Field| corpus::options(&table, &it.name).is_some_and(|it| !it.elements);
        let Some(field) = self.column(&paths(&table.schema), of_rows) else {
            return self.make_searchable(op.filter);
        };
        (op.words, op.column) = (self.some_words(&field), field.name);
        self.optional_filter(&mut op.filter);
        Op::Match(op)
    }

    pub(in crate::bind) fn search(&mut self, mut op: Search) -> Op {
        let Some(scope) = self.scope() else {
            return self.make_searchable(op.filter);
        };
        op.query = match !scope.peers.is_empty() && self.chance(0.05) {
            true => Query::Anywhere(self.some_words(&scope.main)),
            false => self.text_query(&scope, 2),
        };
        op.postfilter &= op.filter.is_some();
        op.limit = op.limit.filter(|_| !op.postfilter);
        op.offset = op.limit.and(op.offset);
        self.optional_filter(&mut op.filter);
        Op::Search(op)
    }

    pub(in crate::bind) fn memtable_search(&mut self, mut op: MemtableSearch) -> Op {
        let table = self.table();
        let Some(field) = self.column(&paths(&table.schema), |it| it.ty.class() == Class::String)
        else {
            return Op::Scan(self.plain_scan(None));
        };
        op.words = match op.needs {
            Needs::Phrase => self.phrase(&field).words,
            _ => self.some_words(&field),
        };
        op.batch_rows = scaled(op.batch_rows, table.rows.len() as u32);
        op.column = field.name;
        Op::MemtableSearch(op)
    }

    /// An inverted index, on a column that has none if there is one.
    fn make_searchable(&mut self, filter: Option<Predicate>) -> Op {
        let (table, plain) = (self.table(), CreateIndex::default());
        let Some(Op::CreateIndex(mut index)) = self.index_of(IndexKind::Inverted, &plain) else {
            return Op::Scan(self.plain_scan(filter));
        };
        let lacks_one =
            |it: &Field| text::suits(&it.ty) && corpus::options(&table, &it.name).is_none();
        if let Some(field) = self.column(&paths(&table.schema), lacks_one) {
            index.column = field.name;
            self.text_index(&mut index);
        }
        Op::CreateIndex(index)
    }

    /// None if an index should be built first.
    fn scope(&mut self) -> Option<Scope> {
        let table = self.table();
        let options = |it: &Field| corpus::options(&table, &it.name).cloned();
        let mut peers = paths(&table.schema);
        peers.retain(|it| text::suits(&it.ty));
        if peers.iter().any(|it| options(it).is_none()) && self.chance(0.2) {
            return None;
        }
        let takes_any = self.chance(0.05);
        peers.retain(|it| takes_any || options(it).is_some());
        let main = peers.choose(self.rng)?.clone();
        let has_items = |it: &Field| options(it).is_some_and(|it| it.elements);
        peers.retain(|it| !has_items(it) && !has_items(&main));
        Some(Scope { main, peers })
    }

    fn text_query(&mut self, scope: &Scope, depth: u32) -> Query {
        let peer = scope.peers.choose(self.rng).filter(|_| self.chance(0.3));
        let field = peer.unwrap_or(&scope.main);
        let table = self.table();
        let has_positions = corpus::options(&table, &field.name).is_none_or(|it| it.positions);
        let nesting = [0.0, 0.15, 0.4][depth as usize];
        let across = [0.0, 0.08, 0.3][scope.peers.len().min(2)];
        if self.chance(nesting) {
            self.compound(scope, depth - 1)
        } else if self.chance(across) {
            self.across(scope)
        } else if self.chance(0.35) && (has_positions || self.wants_bad_request()) {
            Query::Phrase(self.phrase(field))
        } else {
            Query::Words(self.words(field))
        }
    }

    fn compound(&mut self, scope: &Scope, depth: u32) -> Query {
        if self.chance(0.3) {
            return Query::Boost(Box::new(Boost {
                positive: self.text_query(scope, depth),
                negative: self.text_query(scope, depth),
                by: self.boost(),
            }));
        }
        let (must, should) = match self.wants_bad_request() {
            true => (0, 0),
            false => one_of(
                self.rng,
                &[(1, 0), (2, 0), (1, 1), (1, 2), (0, 1), (0, 2), (0, 3)],
            ),
        };
        let must_not = one_of(self.rng, &[0, 0, 0, 1, 1, 2]).max(usize::from(must + should == 0));
        let mut clauses = |count| (0..count).map(|_| self.text_query(scope, depth)).collect();
        Query::Boolean(Boolean {
            must: clauses(must),
            should: clauses(should),
            must_not: clauses(must_not),
        })
    }

    fn across(&mut self, scope: &Scope) -> Query {
        let table = self.table();
        let analysis = |it: &Field| corpus::options(&table, &it.name).map(|it| it.analysis());
        let is_combined = self.chance(0.4);
        let mut fields = scope.peers.clone();
        if is_combined && !self.wants_bad_request() {
            fields.retain(|it| analysis(it).is_none() || analysis(it) == analysis(&scope.main));
        }
        fields.shuffle(self.rng);
        fields.truncate(3);
        let least = f32::from(u8::from(is_combined && !self.wants_bad_request()));
        let boosts = if self.chance(0.4) { fields.len() } else { 0 };
        let words = fields
            .iter()
            .take(2)
            .map(|it| self.some_words(it))
            .join(" ");
        let across = Across {
            columns: fields.into_iter().map(|it| it.name).collect(),
            words,
            all: self.chance(0.3),
            boosts: (0..boosts).map(|_| self.boost().max(least)).collect(),
        };
        match is_combined {
            true => Query::Combined(across),
            false => Query::Multi(across),
        }
    }

    fn boost(&mut self) -> f32 {
        match self.wants_bad_request() {
            true => -1.0,
            false => one_of(self.rng, &[0.0, 0.25, 0.5, 1.5, 2.0, 8.0]),
        }
    }

    fn words(&mut self, field: &Field) -> Words {
        // Lance has a known bug in fuzzy queries over unindexed rows.
        let is_behind = corpus::is_behind(&self.model.table, &field.name);
        let is_fuzzy = self.chance(if is_behind { 0.04 } else { 0.3 });
        Words {
            column: field.name.clone(),
            words: self.some_words(field),
            all: self.chance(0.35),
            boost: self.chance(0.2).then(|| self.boost()),
            fuzzy: is_fuzzy.then(|| self.fuzzy()),
        }
    }

    fn fuzzy(&mut self) -> Fuzzy {
        let edits = one_of(self.rng, &[1, 1, 1, 1, 2, 2, 3]);
        let max_terms = one_of(self.rng, &[0, 1, 1, 2, 2, 3, 5]);
        Fuzzy {
            edits: self.chance(0.95).then_some(edits),
            prefix: one_of(self.rng, &[0, 0, 0, 1, 2, 9]),
            max_terms: self.chance(0.3).then_some(max_terms),
        }
    }

    /// Neighbours in a document, at times with one of them left out or moved.
    fn phrase(&mut self, field: &Field) -> Phrase {
        let mut words = self.known_words(field);
        let length = one_of(self.rng, &[1, 2, 2, 2, 3, 3, 4, 6]);
        words.drain(
            ..self
                .rng
                .random_range(0..=words.len().saturating_sub(length)),
        );
        words.truncate(length);
        if words.len() > 2 && self.chance(0.5) {
            words.remove(self.rng.random_range(1..words.len() - 1));
        }
        if self.chance(0.15) {
            words.shuffle(self.rng);
        }
        Phrase {
            column: field.name.clone(),
            words: words.join(" "),
            slop: one_of(self.rng, &[0, 0, 0, 0, 1, 1, 2, 1000]),
        }
    }

    fn some_words(&mut self, field: &Field) -> String {
        let table = self.table();
        let is_raw =
            corpus::options(&table, &field.name).is_some_and(|it| it.tokenizer == Tokenizer::Raw);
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
