// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of inverted indices and text searches.

use super::Summary;
use crate::full_text::corpus::{self, Corpus};
use crate::full_text::{search, tokens};
use crate::op::index::CreateIndex;
use crate::op::memtable::{MemtableSearch, Needs};
use crate::op::text::{Match, Query, Search, StopWords, TextOptions, Tokenizer, Words};
use crate::table::Table;
use crate::types::Name;
use crate::value::Value;

/// The documents in a block of postings.
const BLOCK: usize = 128;

impl Summary {
    pub(super) fn text_index(&mut self, op: &CreateIndex) {
        let it = &op.text;
        let tokenizer = format!("{} tokenizer", it.tokenizer.name());
        self.note(&tokenizer, it.tokenizer != Tokenizer::Whitespace);
        self.note(
            "prefix n-grams",
            matches!(it.tokenizer, Tokenizer::Prefixes(..)),
        );
        self.note("caps token length", it.max_length.is_some());
        self.note("lower case", it.lower_case);
        self.note("stems", it.stem);
        self.note("stop words", it.stop_words != StopWords::Kept);
        self.note(
            "custom stop words",
            matches!(it.stop_words, StopWords::Custom(_)),
        );
        self.note("folds to ASCII", it.fold);
        self.note("positions", it.positions);
        self.note("items as documents", it.elements);
        self.note("large blocks", it.large_blocks);
        if let Some(format) = it.format {
            self.note(&format!("text format {format}"), true);
        }
    }

    pub(super) fn text_match(&mut self, op: &Match, table: &Table) {
        self.on(&op.column, ["searched"]);
        self.note("all words", op.all);
        self.text_query(&op.as_search(), table);
    }

    pub(super) fn search(&mut self, op: &Search, table: &Table) {
        self.note("postfilter", op.postfilter);
        self.note("top-k", op.limit.is_some());
        self.note("offset", op.offset.is_some());
        self.note("nested query", op.query.depth() > 2);
        self.note(
            "several text columns",
            search::searched(table, op).len() > 1,
        );
        self.imply("exact scores", search::hits(table, op).scores.is_some());
        self.text_query(op, table);
    }

    pub(super) fn memtable_search(&mut self, op: &MemtableSearch, table: &Table) {
        self.on(&op.column, ["searched"]);
        self.note("all words", op.needs == Needs::All);
        self.note("phrase", op.needs == Needs::Phrase);
        self.note("top-k", op.limit.is_some());
        self.note("several batches", op.batch_rows.is_some());
        self.note(
            "frozen partition",
            op.freeze_rows as usize <= table.rows.len(),
        );
    }

    fn text_query(&mut self, op: &Search, table: &Table) {
        op.query
            .nodes()
            .into_iter()
            .for_each(|it| self.text_node(it));
        for column in search::searched(table, op) {
            self.on(&column, ["searched"]);
            self.on(&column, column_facts(table, &column, &op.query));
        }
    }

    fn text_node(&mut self, node: &Query) {
        let mut note = |fact, is_true| self.note(fact, is_true);
        match node {
            Query::Words(it) => self.words(it),
            Query::Phrase(it) => {
                note("phrase", true);
                let is_long = it.words.split(|it: char| !it.is_alphanumeric()).count() > 2;
                let facts = [
                    ("in a phrase", true),
                    ("slop", it.slop > 0),
                    ("slop over three words", it.slop > 0 && is_long),
                ];
                self.on(&it.column, holding(facts));
            }
            Query::Anywhere(_) => note("no column named", true),
            Query::Multi(it) | Query::Combined(it) => {
                let is_multi = matches!(node, Query::Multi(_));
                note("multi-match", is_multi);
                note("combined fields", !is_multi);
                note("all words", it.all);
                note("boosted", !it.boosts.is_empty());
            }
            Query::Boolean(it) => {
                note("boolean query", true);
                note("must", !it.must.is_empty());
                note("should", !it.should.is_empty());
                note("must not", !it.must_not.is_empty());
            }
            Query::Boost(_) => note("boost query", true),
        }
    }

    fn words(&mut self, it: &Words) {
        self.note("all words", it.all);
        self.note("boosted", it.boost.is_some());
        self.note("zero boost", it.boost == Some(0.0));
        let Some(fuzzy) = it.fuzzy else {
            return;
        };
        let facts = [
            ("fuzzy", true),
            ("fuzzy by length", fuzzy.edits.is_none()),
            ("fuzzy prefix", fuzzy.prefix > 0),
            ("fuzzy cap", fuzzy.max_terms.is_some()),
        ];
        self.on(&it.column, holding(facts));
    }
}

fn holding<const N: usize>(facts: [(&str, bool); N]) -> Vec<&str> {
    facts.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn column_facts(table: &Table, column: &Name, query: &Query) -> Vec<&'static str> {
    let corpus = Corpus::of(table, column);
    let is_indexed = corpus::options(table, column).is_some();
    let is_list = table.field(column).is_ok_and(|it| it.ty.item().is_some());
    let words = query.nodes().into_iter().filter_map(Query::words);
    let words: Vec<_> = words.map(|it| Value::Text(it.to_owned())).collect();
    let mut texts = table.cells(column).chain(&words);
    holding([
        ("no inverted index", !is_indexed),
        ("unindexed rows", corpus.is_behind),
        ("searched in lists", is_list),
        ("searched by item", corpus.options.elements),
        ("searched in a struct", column.is_nested()),
        (
            "split into n-grams",
            corpus.options.tokenizer.grams().is_some(),
        ),
        (
            "over 128 documents a term",
            corpus.longest_posting_list() > BLOCK,
        ),
        (
            "token at the length cap",
            texts.any(|it| has_longest_token(&corpus.options, it)),
        ),
    ])
}

fn has_longest_token(options: &TextOptions, cell: &Value) -> bool {
    let Some(most) = options.max_length else {
        return false;
    };
    let text = corpus::joined(cell);
    let mut pieces = tokens::split(options.tokenizer, &text).into_iter();
    pieces.any(|it| it.len() == most as usize)
        || cell.items().iter().any(|it| has_longest_token(options, it))
}
