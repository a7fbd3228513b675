// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The documents of one column, as its inverted index sees them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::history::Drift;
use super::tokens::{Token, bare, tokens};
use crate::op::index::IndexKind;
use crate::op::text::TextOptions;
use crate::table::{Index, Table};
use crate::types::Name;
use crate::value::Value;

pub struct Document {
    pub row: usize,
    /// Its place in each list on the way, if it is an item.
    pub place: Vec<usize>,
    /// Which of the corpus's texts it has.
    pub text: usize,
}

pub struct Corpus {
    pub options: TextOptions,
    /// In row order. Unless they are items, there is one for each row.
    pub documents: Vec<Document>,
    /// The tokens of each distinct text, since bulk rows repeat a few.
    pub texts: Vec<Vec<Token>>,
    /// Some rows may be in no index.
    pub is_behind: bool,
    /// Texts that the index may still hold, though no row does. `None` if no row ever left it.
    gone: Option<BTreeSet<String>>,
}

pub fn indices<'a>(table: &'a Table, column: &'a Name) -> impl Iterator<Item = &'a Index> {
    (table.indices_on(column)).filter(|it| it.kind == IndexKind::Inverted)
}

/// The options of the column's index, if it has one.
pub fn options<'a>(table: &'a Table, column: &'a Name) -> Option<&'a TextOptions> {
    indices(table, column).next().map(|it| &it.text)
}

/// The columns that a query searches when it names none.
pub fn default_columns(table: &Table) -> Vec<Name> {
    let indices = table.indices.iter();
    let of_rows = indices.filter(|it| it.kind == IndexKind::Inverted && !it.text.elements);
    let columns = of_rows.map(|it| it.column.clone());
    columns.sorted().dedup().collect()
}

fn drifts<'a>(table: &'a Table, column: &'a Name) -> impl Iterator<Item = &'a Drift> {
    indices(table, column).filter_map(|it| table.drifts.get(&it.name))
}

/// Whether some of the column's rows may be in no inverted index.
pub fn is_behind(table: &Table, column: &Name) -> bool {
    options(table, column).is_none() || drifts(table, column).any(|it| it.is_behind)
}

/// The strings of a cell as one text (`append_row_text` in `lance/src/index/scalar/inverted.rs`).
pub fn joined(cell: &Value) -> String {
    fn gather<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        match value {
            Value::Text(text) => found.push(text),
            _ => value.items().iter().for_each(|it| gather(it, found)),
        }
    }
    let mut found = Vec::new();
    gather(cell, &mut found);
    found.iter().skip_while(|it| it.is_empty()).join(" ")
}

/// The place and the text of each document in a cell that is `depth` lists deep.
fn texts_of(cell: &Value, depth: usize, elements: bool) -> Vec<(Vec<usize>, Option<String>)> {
    if !elements {
        let is_text = depth > 0 || !cell.is_null();
        return vec![(Vec::new(), is_text.then(|| joined(cell)))];
    }
    let mut found = vec![(Vec::new(), cell)];
    for _ in 0..depth {
        let deeper = found.iter().flat_map(|(place, list)| {
            let items = list.items().iter().enumerate();
            items.map(move |(at, item)| ([&place[..], &[at]].concat(), item))
        });
        found = deeper.collect();
    }
    let texts = found.into_iter();
    texts.map(|(at, item)| (at, Some(joined(item)))).collect()
}

impl Corpus {
    pub fn of(table: &Table, column: &Name) -> Self {
        let options = options(table, column).cloned().unwrap_or_else(bare);
        Self::with(table, column, options)
    }

    pub fn with(table: &Table, column: &Name, mut options: TextOptions) -> Self {
        options.large_blocks = indices(table, column).any(|it| it.text.large_blocks);
        let ty = table.field(column).ok().map(|it| &it.ty);
        let depth = std::iter::successors(ty, |it| it.item()).skip(1).count();
        let (mut documents, mut texts, mut known) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (row, cell) in table.cells(column).enumerate() {
            for (place, text) in texts_of(cell, depth, options.elements) {
                let text = *known.entry(text).or_insert_with_key(|text| {
                    texts.push(text.as_ref().map_or(Vec::new(), |it| tokens(&options, it)));
                    texts.len() - 1
                });
                documents.push(Document { row, place, text });
            }
        }
        let gone = drifts(table, column).flat_map(|it| &*it.gone).collect_vec();
        let gone_texts = gone
            .iter()
            .flat_map(|it| texts_of(it, depth, options.elements));
        Self {
            gone: (!gone.is_empty()).then(|| gone_texts.filter_map(|it| it.1).collect()),
            is_behind: is_behind(table, column),
            options,
            documents,
            texts,
        }
    }

    pub fn live_terms(&self) -> BTreeSet<String> {
        let tokens = self.texts.iter().flatten();
        tokens.map(|it| it.term.clone()).collect()
    }

    pub fn gone_terms(&self) -> BTreeSet<String> {
        let texts = self.gone.iter().flatten();
        let tokens = texts.flat_map(|it| tokens(&self.options, it));
        tokens.map(|it| it.term).collect()
    }

    /// The most documents that one term is in.
    pub fn longest_posting_list(&self) -> usize {
        let mut lengths = BTreeMap::<&str, usize>::new();
        for (text, copies) in self.documents.iter().map(|it| it.text).counts() {
            for term in self.texts[text].iter().map(|it| &*it.term).unique() {
                *lengths.entry(term).or_default() += copies;
            }
        }
        lengths.into_values().max().unwrap_or(0)
    }

    /// Whether BM25 has one value here. Lance's statistics count deleted rows and leave out
    /// unindexed ones, large blocks round lengths to four bits (`quantize_doc_length`), and nothing
    /// says whether an empty item counts as a document.
    pub fn has_exact_scores(&self) -> bool {
        let any_length = |test: fn(usize) -> bool| self.texts.iter().any(|it| test(it.len()));
        let is_rounded = self.options.large_blocks && any_length(|it| it > 16);
        let has_empty_item = self.options.elements && any_length(|it| it == 0);
        !(self.is_behind || self.gone.is_some() || is_rounded || has_empty_item)
    }
}
