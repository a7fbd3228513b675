// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The hits of a whole query, and their scores.

use super::corpus::Corpus;
use super::{Boolean, MultiColumn, Query, Search, corpus, leaf};
use crate::eval::tokens::bare;
use crate::ops::prelude::*;

/// The column in which Lance says which item of a list a hit is.
pub const PLACE_COLUMN: &str = "_doc_index";

/// Whether a document matches. Only a cap on fuzzy terms can leave that open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Verdict {
    fn from(is_hit: bool) -> Self {
        if is_hit { Self::Yes } else { Self::No }
    }
}

/// What a query makes of each document.
pub struct Scored {
    pub verdicts: Vec<Verdict>,
    pub scores: Option<Vec<f64>>,
}

#[derive(Debug, Default)]
pub struct Hits {
    /// The table's columns, then [`PLACE_COLUMN`] if the documents are items.
    pub schema: Vec<Field>,
    pub sure: Vec<Row>,
    /// Lance may return these or not.
    pub possible: Vec<Row>,
    /// The score of each sure hit, where BM25 has one value.
    pub scores: Option<Vec<f64>>,
}

/// The columns that the search reads, named or not.
pub fn searched(table: &Table, op: &Search) -> Vec<Name> {
    match op.query {
        Query::MatchAnyColumn(_) => corpus::default_columns(table),
        _ => op.columns().into_iter().sorted().dedup().cloned().collect(),
    }
}

/// The column whose items are the documents, unless rows are.
pub fn itemized(table: &Table, op: &Search) -> Option<Name> {
    let mut columns = searched(table, op).into_iter();
    columns.find(|column| corpus::has_items(table, column))
}

/// Whether the best few must be the head of all hits. Over unindexed rows, Lance says that it
/// ranks an unfiltered compound query only approximately (`Scanner::plan_compound_scorer`).
pub fn has_exact_ranking(table: &Table, op: &Search) -> bool {
    let columns = searched(table, op);
    let is_compound = match op.query {
        Query::Match(_) | Query::Phrase(_) | Query::CombinedFields(_) => false,
        Query::MatchAnyColumn(_) => columns.len() > 1,
        Query::MultiMatch(_) => true,
        Query::Boolean(_) | Query::Boost(_) => columns.len() == 1,
    };
    // A filter that keeps every row may be simplified to none.
    let is_filtered = passing(table, op.filter.as_ref()).count() < table.rows.len();
    let is_behind = |column| corpus::is_behind(table, column);
    !is_compound || is_filtered || !columns.iter().any(is_behind)
}

pub fn hits(table: &Table, op: &Search) -> Hits {
    let mut hits = Hits {
        schema: table.schema.clone(),
        ..Hits::default()
    };
    let items = itemized(table, op).map(|name| Corpus::of(table, &name).documents);
    let place = Field::new(PLACE_COLUMN, Type::List(Type::UInt32.into()));
    hits.schema.extend(items.as_ref().map(|_| place));
    let size = items.as_ref().map_or(table.rows.len(), Vec::len);
    let scored = Searcher { table, size }.score(&op.query);
    let mut scores = Vec::new();
    for (at, verdict) in scored.verdicts.iter().enumerate() {
        let item = items.as_ref().map(|items| &items[at]);
        let row = &table.rows[item.map_or(at, |item| item.row)];
        let keeps = |filter: &Predicate| filter.keeps(table.context(), row);
        if *verdict == Verdict::No || !op.filter.iter().all(keeps) {
            continue;
        }
        let position = |at: &usize| Value::Int(*at as i128);
        let place = item.map(|item| Value::List(item.place.iter().map(position).collect()));
        let hit = row.iter().cloned().chain(place).collect();
        if *verdict == Verdict::Maybe {
            hits.possible.push(hit);
        } else {
            hits.sure.push(hit);
            scores.extend(scored.scores.as_ref().map(|scores| scores[at]));
        }
    }
    hits.scores = scored.scores.map(|_| scores);
    hits
}

struct Searcher<'a> {
    table: &'a Table,
    /// The number of documents.
    size: usize,
}

impl Searcher<'_> {
    fn score(&self, query: &Query) -> Scored {
        match query {
            Query::Match(query) => leaf::terms(&Corpus::of(self.table, &query.column), query),
            Query::Phrase(query) => leaf::phrase(&Corpus::of(self.table, &query.column), query),
            Query::MatchAnyColumn(terms) => self.multi(&MultiColumn::over_all(self.table, terms)),
            Query::MultiMatch(query) => self.multi(query),
            Query::CombinedFields(query) => self.combined(query),
            Query::Boolean(query) => self.boolean(query),
            Query::Boost(query) => {
                let (mut sum, negative) =
                    (self.score(&query.positive), self.score(&query.negative));
                let by = f64::from(query.negative_boost);
                sum.merge(&negative, |positive, _| positive, |a, b| a - by * b);
                sum
            }
        }
    }

    /// The documents that match all of the queries, or else any. `score` joins their scores.
    fn join(&self, queries: &[Query], needs_all: bool, score: fn(f64, f64) -> f64) -> Scored {
        let verdict = |a: Verdict, b| if needs_all { a.min(b) } else { a.max(b) };
        let mut sum = Scored {
            verdicts: vec![needs_all.into(); self.size],
            scores: Some(vec![0.0; self.size]),
        };
        for query in queries {
            sum.merge(&self.score(query), verdict, score);
        }
        sum
    }

    fn multi(&self, query: &MultiColumn) -> Scored {
        let parts = query.parts().into_iter().map(Query::Match).collect_vec();
        self.join(&parts, false, f64::max)
    }

    /// A column with no index is split as the others are.
    fn combined(&self, query: &MultiColumn) -> Scored {
        let indexed = (query.columns.iter()).find_map(|column| corpus::options(self.table, column));
        let options = indexed.cloned().unwrap_or_else(bare);
        let corpus = |column| Corpus::with(self.table, column, options.clone());
        leaf::combined(&query.columns.iter().map(corpus).collect_vec(), query)
    }

    fn boolean(&self, query: &Boolean) -> Scored {
        let add = |a, b| a + b;
        let mut sum = self.join(&query.should, false, add);
        if !query.must.is_empty() {
            sum.merge(&self.join(&query.must, true, add), |_, must| must, add);
        }
        let banned = self.join(&query.must_not, false, add);
        for (verdict, banned) in sum.verdicts.iter_mut().zip(banned.verdicts) {
            *verdict = match banned {
                Verdict::No => *verdict,
                Verdict::Maybe => Verdict::Maybe.min(*verdict),
                Verdict::Yes => Verdict::No,
            };
        }
        sum
    }
}

impl Scored {
    /// A query adds to the score only of the documents that it matches.
    fn merge(
        &mut self,
        other: &Self,
        verdict: impl Fn(Verdict, Verdict) -> Verdict,
        score: impl Fn(f64, f64) -> f64,
    ) {
        let both = self.scores.as_ref().zip(other.scores.as_ref());
        let is_open = |scored: &Self| scored.verdicts.contains(&Verdict::Maybe);
        let both = both.filter(|_| !is_open(self) && !is_open(other));
        self.scores = both.map(|(own, others)| {
            let earned = |by: &Self, scores: &[f64], at: usize| match by.verdicts[at] {
                Verdict::No => 0.0,
                _ => scores[at],
            };
            let merged = |at| score(earned(self, own, at), earned(other, others, at));
            (0..own.len()).map(merged).collect()
        });
        for (own, other) in self.verdicts.iter_mut().zip(&other.verdicts) {
            *own = verdict(*own, *other);
        }
    }
}
