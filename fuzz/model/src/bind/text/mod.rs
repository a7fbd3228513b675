// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds documents, inverted indices and text queries.

mod query;

use rand::Rng as _;

use super::Binder;
use crate::full_text::corpus;
use crate::op::OpKind;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::text::{StopWords, TextOptions, Tokenizer};
use crate::swarm::one_of;
use crate::types::Class;
use crate::value::Value;

/// The first are the most frequent. Many are an edit or two apart.
const COMMON_WORDS: [&str; 10] = [
    "cat", "dog", "the", "cart", "bird", "cot", "do", "act", "garden", "harden",
];
/// Each token filter changes or drops some of these. The Cyrillic ones share their lead bytes.
const ODD_WORDS: [&str; 20] = [
    "Cat",
    "DOG",
    "The",
    "of",
    "cats",
    "cat's",
    "running",
    "runs",
    "run",
    "café",
    "cafe",
    "cät",
    "Straße",
    "кот",
    "кит",
    "猫",
    "cat_dog",
    "x1",
    "42",
    "pneumonoultramicroscopicsilicovolcanoconiosis",
];
const ODD_SEPARATORS: [&str; 5] = [", ", "-", "  ", "\n", ". "];

impl Binder<'_> {
    /// A document in place of a string from the pool, in some cases.
    pub(super) fn document(&mut self) -> Option<Value> {
        let is_searched = self.swarm.allows(OpKind::Search) || self.swarm.allows(OpKind::Match);
        let share = match self.swarm.chain {
            Some(IndexKind::Inverted | IndexKind::MinHashLsh) => 0.9,
            None if is_searched => 0.5,
            _ => 0.15,
        };
        if !self.swarm.has("documents", share) || self.chance(0.05) {
            return None;
        }
        // A long one fills a block of positions by itself.
        let most = match self.swarm.has("long documents", 0.15) && self.chance(0.2) {
            true => one_of(self.rng, &[20, 40, 200]),
            false => 7,
        };
        let mut text = self.vocabulary_word().to_owned();
        for _ in 1..self.rng.random_range(1..=most) {
            let is_odd = self.swarm.has("odd words", 0.6) && self.chance(0.15);
            let separator = one_of(self.rng, if is_odd { &ODD_SEPARATORS } else { &[" "] });
            text.extend([separator, self.vocabulary_word()]);
        }
        Some(Value::Text(text))
    }

    pub(super) fn vocabulary_word(&mut self) -> &'static str {
        if self.swarm.has("odd words", 0.6) && self.chance(0.3) {
            return one_of(self.rng, &ODD_WORDS);
        }
        let reach = self.rng.random_range(2..=COMMON_WORDS.len());
        one_of(self.rng, &COMMON_WORDS[..reach])
    }

    /// Fits the options to the op's column.
    pub(super) fn text_index(&mut self, op: &mut CreateIndex) {
        let table = self.table();
        let is_list = (table.field(&op.column)).is_ok_and(|it| it.ty.class() == Class::List);
        let twin = corpus::indices(&table, &op.column).find(|it| it.name != op.name);
        let other = (table.indices.iter()).find(|it| it.kind == IndexKind::Inverted);
        // Twins must answer alike, and columns can be combined only if they are split alike.
        let model = twin.or(other.filter(|_| self.chance(0.7)));
        let mut options = model.map_or_else(|| self.analysis(), |it| it.text.analysis());
        options.elements = twin.map_or(is_list && self.chance(0.35), |it| it.text.elements);
        options.positions = self.chance(0.8);
        options.large_blocks = self.chance(0.25);
        let needs_newest = options.large_blocks || options.tokenizer == Tokenizer::Code;
        options.format = match needs_newest && !self.wants_bad_request() {
            true => one_of(self.rng, &[None, Some(3)]),
            false => one_of(self.rng, &[None, None, Some(1), Some(2), Some(3)]),
        };
        op.text = options;
    }

    fn analysis(&mut self) -> TextOptions {
        if self.chance(0.2) {
            return lance_defaults();
        }
        let custom = StopWords::Custom(vec!["cat".to_owned(), "The".to_owned()]);
        let stop_words = [StopWords::Kept, StopWords::Kept, StopWords::English, custom];
        let cap = one_of(self.rng, &[0, 5, 9, 40, 40, 40]);
        TextOptions {
            tokenizer: self.tokenizer(),
            max_length: self.chance(0.3).then_some(cap),
            lower_case: self.chance(0.5),
            stem: self.chance(0.3),
            stop_words: one_of(self.rng, &stop_words),
            fold: self.chance(0.4),
            ..TextOptions::default()
        }
    }

    fn tokenizer(&mut self) -> Tokenizer {
        use Tokenizer::*;
        if self.wants_bad_request() {
            return one_of(self.rng, &[Ngram(0, 2), Ngram(3, 2)]);
        }
        let (least, most) = one_of(self.rng, &[(3, 3), (2, 3), (1, 4)]);
        match self.chance(0.15) {
            true => one_of(self.rng, &[Ngram(least, most), Prefixes(least, most)]),
            false => one_of(
                self.rng,
                &[Whitespace, Whitespace, Simple, Simple, Simple, Code, Raw],
            ),
        }
    }
}

/// The analysis that most users have.
fn lance_defaults() -> TextOptions {
    TextOptions {
        tokenizer: Tokenizer::Simple,
        max_length: Some(40),
        lower_case: true,
        stem: true,
        stop_words: StopWords::English,
        fold: true,
        ..TextOptions::default()
    }
}
