// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The hits of a whole query, and their scores.

use std::ops::Not;

use itertools::Itertools;

use super::corpus::{self, Corpus};
use super::leaf;
use super::tokens::bare;
use crate::check::read::passing;
use crate::op::text::{Across, Boolean, Boost, Query, Search};
use crate::table::Table;
use crate::types::{Field, Name, Type};
use crate::value::{Row, Value};

/// The column in which Lance says which item of a list a hit is.
pub const PLACE_COLUMN: &str = "_doc_index";

/// Whether a document matches. Only a cap on fuzzy terms can leave that open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Verdict {
    fn from(is_hit: bool) -> Self {
        if is_hit { Self::Yes } else { Self::No }
    }
}

impl Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// What a query makes of each document.
pub(super) struct Weighed {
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
        Query::Anywhere(_) => corpus::default_columns(table),
        _ => op.columns().into_iter().sorted().dedup().cloned().collect(),
    }
}

/// The column whose items are the documents, unless rows are.
pub fn itemized(table: &Table, op: &Search) -> Option<Name> {
    let has_items = |it: &Name| corpus::options(table, it).is_some_and(|it| it.elements);
    searched(table, op).into_iter().find(has_items)
}

/// Whether the best few must be the head of all hits. Over unindexed rows, Lance says that it
/// ranks an unfiltered compound query only approximately (`Scanner::plan_compound_scorer`).
pub fn has_exact_ranking(table: &Table, op: &Search) -> bool {
    let columns = searched(table, op);
    let is_compound = match op.query {
        Query::Words(_) | Query::Phrase(_) | Query::Combined(_) => false,
        Query::Anywhere(_) => columns.len() > 1,
        Query::Multi(_) => true,
        Query::Boolean(_) | Query::Boost(_) => columns.len() == 1,
    };
    // A filter that keeps every row may be simplified to none.
    let is_filtered = passing(table, op.filter.as_ref()).count() < table.rows.len();
    !is_compound || is_filtered || !columns.iter().any(|it| corpus::is_behind(table, it))
}

pub fn hits(table: &Table, op: &Search) -> Hits {
    let mut hits = Hits {
        schema: table.schema.clone(),
        ..Hits::default()
    };
    let items = itemized(table, op).map(|it| Corpus::of(table, &it).documents);
    let place = Field::new(PLACE_COLUMN, Type::List(Type::UInt32.into()));
    hits.schema.extend(items.as_ref().map(|_| place));
    let size = items.as_ref().map_or(table.rows.len(), Vec::len);
    let weighed = Searcher { table, size }.weigh(&op.query);
    let mut scores = Vec::new();
    for (at, verdict) in weighed.verdicts.iter().enumerate() {
        let item = items.as_ref().map(|it| &it[at]);
        let row = &table.rows[item.map_or(at, |it| it.row)];
        let is_filtered = || (op.filter.as_ref()).is_some_and(|it| !it.keeps(&table.schema, row));
        if *verdict == Verdict::No || is_filtered() {
            continue;
        }
        let place = item.map(|it| it.place.iter().map(|at| Value::Int(*at as i128)).collect());
        let hit = row.iter().cloned().chain(place.map(Value::List)).collect();
        if *verdict == Verdict::Maybe {
            hits.possible.push(hit);
        } else {
            hits.sure.push(hit);
            scores.extend(weighed.scores.as_ref().map(|it| it[at]));
        }
    }
    hits.scores = weighed.scores.map(|_| scores);
    hits
}

struct Searcher<'a> {
    table: &'a Table,
    /// The number of documents.
    size: usize,
}

impl Searcher<'_> {
    fn weigh(&self, query: &Query) -> Weighed {
        match query {
            Query::Words(it) => leaf::words(&Corpus::of(self.table, &it.column), it),
            Query::Phrase(it) => leaf::phrase(&Corpus::of(self.table, &it.column), it),
            Query::Anywhere(words) => self.multi(&Across {
                columns: corpus::default_columns(self.table),
                words: words.clone(),
                ..Across::default()
            }),
            Query::Multi(it) => self.multi(it),
            Query::Combined(it) => self.combined(it),
            Query::Boolean(it) => self.boolean(it),
            Query::Boost(it) => self.boost(it),
        }
    }

    /// Folds queries into one. A query scores only the documents that it matches.
    fn fold(
        &self,
        queries: &[Query],
        start: Verdict,
        verdict: fn(Verdict, Verdict) -> Verdict,
        score: fn(f64, f64) -> f64,
    ) -> Weighed {
        let mut sum = Weighed {
            verdicts: vec![start; self.size],
            scores: Some(vec![0.0; self.size]),
        };
        for part in queries.iter().map(|it| self.weigh(it)) {
            sum.merge(&part, verdict, score);
        }
        sum
    }

    fn multi(&self, query: &Across) -> Weighed {
        let parts = query.parts().into_iter().map(Query::Words).collect_vec();
        self.fold(&parts, Verdict::No, Verdict::max, f64::max)
    }

    /// A column with no index is split as the others are.
    fn combined(&self, query: &Across) -> Weighed {
        let mut indexed = (query.columns.iter()).filter_map(|it| corpus::options(self.table, it));
        let options = indexed.next().cloned().unwrap_or_else(bare);
        let corpus = |column| Corpus::with(self.table, column, options.clone());
        leaf::combined(&query.columns.iter().map(corpus).collect_vec(), query)
    }

    fn boolean(&self, query: &Boolean) -> Weighed {
        let add = |a, b| a + b;
        let mut sum = self.fold(&query.should, Verdict::No, Verdict::max, add);
        if !query.must.is_empty() {
            let must = self.fold(&query.must, Verdict::Yes, Verdict::min, add);
            sum.merge(&must, |_, must| must, add);
        }
        let banned = self.fold(&query.must_not, Verdict::No, Verdict::max, add);
        for (verdict, banned) in sum.verdicts.iter_mut().zip(banned.verdicts) {
            *verdict = (!banned).min(*verdict);
        }
        sum
    }

    fn boost(&self, query: &Boost) -> Weighed {
        let (mut sum, by) = (self.weigh(&query.positive), f64::from(query.by));
        sum.merge(&self.weigh(&query.negative), |it, _| it, |a, b| a - by * b);
        sum
    }
}

impl Weighed {
    fn merge(
        &mut self,
        other: &Self,
        verdict: impl Fn(Verdict, Verdict) -> Verdict,
        score: impl Fn(f64, f64) -> f64,
    ) {
        let both = self.scores.as_ref().zip(other.scores.as_ref());
        let is_open = |it: &Self| it.verdicts.contains(&Verdict::Maybe);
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
