// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws documents and the options of an inverted index, and says which options Lance refuses.

use super::corpus;
use crate::eval::tokens::{Granularity, StopWords, TextOptions, Tokenizer};
use crate::ops::index::CreateIndex;
use crate::ops::prelude::*;

/// The first are the most frequent. Many are an edit or two apart.
const COMMON_WORDS: [&str; 10] = [
    "cat", "dog", "the", "cart", "bird", "cot", "do", "act", "garden", "harden",
];

/// Each token filter changes or drops some of these. The Cyrillic ones share their lead bytes.
const ODD_WORDS: &str = "Cat DOG The of cats cat's running runs run café cafe cät Straße кот кит \
    猫 cat_dog x1 42 pneumonoultramicroscopicsilicovolcanoconiosis";

const ODD_SEPARATORS: [&str; 5] = [", ", "-", "  ", "\n", ". "];

impl Binder<'_> {
    /// A document in place of a string from the pool, in some cases.
    pub(crate) fn document(&mut self) -> Option<Value> {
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

    pub(crate) fn vocabulary_word(&mut self) -> &'static str {
        if self.swarm.has("odd words", 0.6) && self.chance(0.3) {
            return one_of(self.rng, &ODD_WORDS.split(' ').collect_vec());
        }
        let reach = self.rng.random_range(2..=COMMON_WORDS.len());
        one_of(self.rng, &COMMON_WORDS[..reach])
    }

    /// Fits the options to the op's column.
    pub(crate) fn text_index(&mut self, op: &mut CreateIndex) {
        let table = self.table();
        let is_list = (table.field(&op.column)).is_ok_and(|field| field.ty.class() == Class::List);
        let sibling = corpus::indices(&table, &op.column).find(|index| index.name != op.name);
        let other = (table.indices.iter()).find(|index| index.kind == IndexKind::Inverted);
        // Indices of one column must agree, and columns are combined only if split in the same way.
        let model = sibling.or(other.filter(|_| self.chance(0.7)));
        let mut options = model.map_or_else(|| self.analysis(), |index| index.text.analysis());
        let own = Granularity::from(is_list && self.chance(0.35));
        options.document_granularity =
            sibling.map_or(own, |sibling| sibling.text.document_granularity);
        options.with_position = self.chance(0.8);
        options.block_size_256 = self.chance(0.25);
        options.format_version = match needs_format_3(&options) && !self.wants_bad_request() {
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
            base_tokenizer: self.tokenizer(),
            max_token_length: self.chance(0.3).then_some(cap),
            lower_case: self.chance(0.5),
            stem: self.chance(0.3),
            stop_words: one_of(self.rng, &stop_words),
            ascii_folding: self.chance(0.4),
            ..TextOptions::default()
        }
    }

    fn tokenizer(&mut self) -> Tokenizer {
        use Tokenizer::*;
        if self.wants_bad_request() {
            return one_of(self.rng, &[Ngram(0, 2), Ngram(3, 2)]);
        }
        let (least, most) = one_of(self.rng, &[(3, 3), (2, 3), (1, 4)]);
        let of_words = [Whitespace, Whitespace, Simple, Simple, Simple, Code, Raw];
        match self.chance(0.15) {
            true => one_of(self.rng, &[Ngram(least, most), Prefixes(least, most)]),
            false => one_of(self.rng, &of_words),
        }
    }
}

/// The analysis that most users have.
pub(super) fn lance_defaults() -> TextOptions {
    TextOptions {
        base_tokenizer: Tokenizer::Simple,
        max_token_length: Some(40),
        lower_case: true,
        stem: true,
        stop_words: StopWords::English,
        ascii_folding: true,
        ..TextOptions::default()
    }
}

fn needs_format_3(options: &TextOptions) -> bool {
    options.block_size_256 || options.base_tokenizer == Tokenizer::Code
}

/// Adds the errors that building or optimizing an inverted index may meet.
pub fn text_training(
    table: &Table,
    index: &Index,
    expectation: Expectation,
) -> Result<Expectation, InvalidOp> {
    let (options, column) = (&index.text, &index.column);
    let ty = &table.field(column)?.ty;
    let suits = !options.document_granularity.is_list_element() || ty.class() == Class::List;
    ensure!(suits, "{column} {ty} has no items to index");
    let is_format = matches!(options.format_version, None | Some(1..=3));
    ensure!(is_format, "an inverted index's format is 1 to 3");
    let grams = options.base_tokenizer.grams();
    let has_no_grams = grams.is_some_and(|(least, most, _)| least == 0 || least > most);
    let is_too_old = needs_format_3(options) && matches!(options.format_version, Some(..3));
    let has_gram_positions =
        grams.is_some() && options.with_position && table.release.has_errors_of_15();
    Ok(expectation
        .may_refuse(has_gram_positions, errors::GRAM_POSITIONS)
        .must_refuse(has_no_grams, errors::GRAM_LENGTHS)
        .must_refuse(is_too_old, errors::TEXT_FORMAT))
}
