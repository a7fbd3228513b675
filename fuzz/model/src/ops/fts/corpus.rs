// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The documents of one column, as its inverted index sees them.

use crate::eval::tokens::{TextOptions, Token, bare, tokens};
use crate::ops::prelude::*;
use crate::state::index::Drift;

pub struct Document {
    pub row: usize,
    /// Its position in each list on the way, if it is an item of a list.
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
    (table.indices_on(column)).filter(|index| index.kind == IndexKind::Inverted)
}

/// The options of the column's index, if it has one.
pub fn options<'a>(table: &'a Table, column: &'a Name) -> Option<&'a TextOptions> {
    indices(table, column).next().map(|index| &index.text)
}

/// How the column's index turns text into tokens, if it has one.
pub fn analysis(table: &Table, column: &Name) -> Option<TextOptions> {
    options(table, column).map(|options| options.analysis())
}

/// Whether the column has an index whose documents are the items of its lists.
pub fn has_items(table: &Table, column: &Name) -> bool {
    options(table, column).is_some_and(|options| options.document_granularity.is_list_element())
}

/// Whether the column has an index whose documents are its rows.
pub fn has_row_index(table: &Table, column: &Name) -> bool {
    options(table, column).is_some() && !has_items(table, column)
}

/// The columns that a query searches when it names none.
pub fn default_columns(table: &Table) -> Vec<Name> {
    let of_rows = table.indices.iter().filter(|index| {
        index.kind == IndexKind::Inverted && !index.text.document_granularity.is_list_element()
    });
    let columns = of_rows.map(|index| index.column.clone());
    columns.sorted().dedup().collect()
}

fn drifts<'a>(table: &'a Table, column: &'a Name) -> impl Iterator<Item = &'a Drift> {
    indices(table, column).filter_map(|index| table.drifts.get(&index.name))
}

/// Whether some of the column's rows may be in no inverted index.
pub fn is_behind(table: &Table, column: &Name) -> bool {
    options(table, column).is_none() || drifts(table, column).any(|drift| drift.is_behind)
}

/// The strings of a cell as one text (`append_row_text` in `lance/src/index/scalar/inverted.rs`).
pub fn joined(cell: &Value) -> String {
    fn gather<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        match value {
            Value::Text(text) => found.push(text),
            _ => value.items().iter().for_each(|item| gather(item, found)),
        }
    }
    let mut found = Vec::new();
    gather(cell, &mut found);
    found.iter().skip_while(|text| text.is_empty()).join(" ")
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
    let text = |(place, item)| (place, Some(joined(item)));
    found.into_iter().map(text).collect()
}

impl Corpus {
    pub fn of(table: &Table, column: &Name) -> Self {
        let options = options(table, column).cloned().unwrap_or_else(bare);
        Self::with(table, column, options)
    }

    pub fn with(table: &Table, column: &Name, mut options: TextOptions) -> Self {
        options.block_size_256 = indices(table, column).any(|index| index.text.block_size_256);
        let ty = table.field(column).ok().map(|field| &field.ty);
        let depth = std::iter::successors(ty, |ty| ty.item()).skip(1).count();
        let has_items = options.document_granularity.is_list_element();
        let (mut documents, mut texts, mut known) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (row, cell) in table.cells(column).enumerate() {
            for (place, text) in texts_of(cell, depth, has_items) {
                let text = *known.entry(text).or_insert_with_key(|text| {
                    let tokens = text.as_ref().map(|text| tokens(&options, text));
                    texts.push(tokens.unwrap_or_default());
                    texts.len() - 1
                });
                documents.push(Document { row, place, text });
            }
        }
        let gone = Vec::from_iter(drifts(table, column).flat_map(|drift| &*drift.gone));
        let gone_texts = (gone.iter()).flat_map(|cell| texts_of(cell, depth, has_items));
        Self {
            gone: (!gone.is_empty()).then(|| gone_texts.filter_map(|(_, text)| text).collect()),
            is_behind: is_behind(table, column),
            options,
            documents,
            texts,
        }
    }

    /// What `measure` makes of each document's tokens. It runs once for each distinct text.
    pub fn each<T: Copy>(&self, measure: impl Fn(&[Token]) -> T) -> Vec<T> {
        let by_text = Vec::from_iter(self.texts.iter().map(|text| measure(text)));
        Vec::from_iter(self.documents.iter().map(|document| by_text[document.text]))
    }

    pub fn live_terms(&self) -> BTreeSet<String> {
        let tokens = self.texts.iter().flatten();
        tokens.map(|token| token.term.clone()).collect()
    }

    pub fn gone_terms(&self) -> BTreeSet<String> {
        let texts = self.gone.iter().flatten();
        let tokens = texts.flat_map(|text| tokens(&self.options, text));
        tokens.map(|token| token.term).collect()
    }

    /// The most documents that one term is in.
    pub fn longest_posting_list(&self) -> usize {
        let mut lengths = BTreeMap::<&str, usize>::new();
        for (text, copies) in self.documents.iter().map(|document| document.text).counts() {
            for term in self.texts[text].iter().map(|token| &*token.term).unique() {
                *lengths.entry(term).or_default() += copies;
            }
        }
        lengths.into_values().max().unwrap_or(0)
    }

    /// Whether BM25 has one value here. Lance's statistics count deleted rows and leave out
    /// unindexed ones, large blocks round lengths to four bits (`quantize_doc_length`), and nothing
    /// says whether an empty item counts as a document.
    pub fn has_exact_scores(&self) -> bool {
        let mut lengths = self.texts.iter().map(Vec::len);
        let is_rounded = self.options.block_size_256 && lengths.clone().any(|length| length > 16);
        let has_items = self.options.document_granularity.is_list_element();
        let has_empty_item = has_items && lengths.contains(&0);
        !(self.is_behind || self.gone.is_some() || is_rounded || has_empty_item)
    }
}
