// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The trigger facts of inverted indices and of their queries.

use super::corpus::{self, Corpus};
use super::{Query, Search, hits};
use crate::eval::tokens::{self, StopWords, TextOptions, Tokenizer};
use crate::ops::facts::holding;
use crate::ops::prelude::*;

/// The documents in a block of postings.
const BLOCK: usize = 128;

impl StepFacts {
    pub(crate) fn text_index(&mut self, options: &TextOptions) {
        let tokenizer = options.base_tokenizer;
        let name = Fact::Tokenizer(tokenizer.name().to_owned());
        let is_prefixes = matches!(tokenizer, Tokenizer::Prefixes(..));
        let is_custom = matches!(options.stop_words, StopWords::Custom(_));
        let has_items = options.document_granularity.is_list_element();
        self.note(name, tokenizer != Tokenizer::Whitespace);
        self.note(Fact::PrefixNGrams, is_prefixes);
        self.note(Fact::CapsTokenLength, options.max_token_length.is_some());
        self.note(Fact::LowerCase, options.lower_case);
        self.note(Fact::Stems, options.stem);
        self.note(Fact::StopWords, options.stop_words != StopWords::Kept);
        self.note(Fact::CustomStopWords, is_custom);
        self.note(Fact::FoldsToAscii, options.ascii_folding);
        self.note(Fact::Positions, options.with_position);
        self.note(Fact::ItemsAsDocuments, has_items);
        self.note(Fact::LargeBlocks, options.block_size_256);
        if let Some(format) = options.format_version {
            self.note(Fact::TextFormat(format), true);
        }
    }

    pub(super) fn text_query(&mut self, op: &Search, table: &Table) {
        for node in op.query.nodes() {
            self.text_node(node);
        }
        for column in hits::searched(table, op) {
            self.on(&column, holding(column_facts(table, &column, &op.query)));
        }
    }

    fn text_node(&mut self, node: &Query) {
        match node {
            Query::Match(leaf) => {
                self.note(Fact::AllWords, leaf.operator.is_and());
                self.note(Fact::Boosted, leaf.boost.is_some());
                self.note(Fact::ZeroBoost, leaf.boost == Some(0.0));
                let Some(fuzzy) = leaf.fuzzy else { return };
                let facts = [
                    (Fact::Fuzzy, true),
                    (Fact::FuzzyByLength, fuzzy.fuzziness.is_none()),
                    (Fact::FuzzyPrefix, fuzzy.prefix_length > 0),
                    (Fact::FuzzyCap, fuzzy.max_expansions.is_some()),
                ];
                self.on(&leaf.column, holding(facts));
            }
            Query::Phrase(leaf) => {
                self.note(Fact::Phrase, true);
                let words = leaf.terms.split(|letter: char| !letter.is_alphanumeric());
                let facts = [
                    (Fact::InPhrase, true),
                    (Fact::Slop, leaf.slop > 0),
                    (Fact::SlopOverThreeWords, leaf.slop > 0 && words.count() > 2),
                ];
                self.on(&leaf.column, holding(facts));
            }
            Query::MatchAnyColumn(_) => self.note(Fact::NoColumnNamed, true),
            Query::MultiMatch(leaf) | Query::CombinedFields(leaf) => {
                let is_multi = matches!(node, Query::MultiMatch(_));
                self.note(Fact::MultiMatch, is_multi);
                self.note(Fact::CombinedFields, !is_multi);
                self.note(Fact::AllWords, leaf.operator.is_and());
                self.note(Fact::Boosted, !leaf.boosts.is_empty());
            }
            Query::Boolean(boolean) => {
                self.note(Fact::BooleanQuery, true);
                self.note(Fact::Must, !boolean.must.is_empty());
                self.note(Fact::Should, !boolean.should.is_empty());
                self.note(Fact::MustNot, !boolean.must_not.is_empty());
            }
            Query::Boost(_) => self.note(Fact::BoostQuery, true),
        }
    }
}

fn column_facts(table: &Table, column: &Name, query: &Query) -> [(Fact, bool); 9] {
    let corpus = Corpus::of(table, column);
    let is_indexed = corpus::options(table, column).is_some();
    let is_list = (table.field(column)).is_ok_and(|field| field.ty.item().is_some());
    let has_grams = corpus.options.base_tokenizer.grams().is_some();
    let has_blocks = corpus.longest_posting_list() > BLOCK;
    let terms = query.nodes().into_iter().filter_map(Query::terms);
    let terms = Vec::from_iter(terms.map(|terms| Value::Text(terms.to_owned())));
    let mut texts = table.cells(column).chain(&terms);
    let is_at_cap = texts.any(|text| has_longest_token(&corpus.options, text));
    [
        (Fact::Searched, true),
        (Fact::NoInvertedIndex, !is_indexed),
        (Fact::UnindexedRows, corpus.is_behind),
        (Fact::SearchedInLists, is_list),
        (Fact::SearchedByItem, corpus::has_items(table, column)),
        (Fact::SearchedInStruct, column.is_nested()),
        (Fact::SplitIntoNGrams, has_grams),
        (Fact::SeveralPostingBlocks, has_blocks),
        (Fact::TokenAtLengthCap, is_at_cap),
    ]
}

fn has_longest_token(options: &TextOptions, cell: &Value) -> bool {
    let Some(most) = options.max_token_length else {
        return false;
    };
    let text = corpus::joined(cell);
    let mut pieces = tokens::split(options.base_tokenizer, &text).into_iter();
    pieces.any(|piece| piece.len() == most as usize)
        || (cell.items().iter()).any(|item| has_longest_token(options, item))
}
