// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MinHash search, and its checks against the true Jaccard similarity of each row's shingles.
//!
//! The model does not know Lance's hashes. It demands only what fails by chance less than once
//! in 10^12 rows.

use super::check::Ranking;
use super::corpus::joined;
use super::index::lance_defaults;
use crate::eval::tokens::{StopWords, tokens};
use crate::ops::index::CreateIndex;
use crate::ops::prelude::*;
use crate::ops::read::query;
use crate::ops::simplify::shorter;
use crate::state::index::{BANDS, HASHES};

/// How far the share of equal hashes may be from the similarity, by Hoeffding's inequality.
const MOST_ERROR: f64 = 0.35;

/// The same for texts with no shingle in common, whose 16-bit hashes are equal only by accident.
const MOST_ACCIDENTS: f64 = 4.0 / HASHES as f64;

/// A row that is this similar has a band in common with the query.
const SURE_SIMILARITY: f64 = 2.0 / 3.0;

/// `MinHashLshIndexParams::default`.
const SHINGLE_WORDS: u32 = 3;

/// Searches a MinHash index for every row whose text is like this one, and then for the best few.
#[options]
pub struct MinHashSearch {
    #[field(required)]
    pub column: Name,
    /// The text that rows are compared with.
    #[field(required, hole)]
    pub text: String,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
    /// The query is asked again for this many hits.
    #[field(draw = small_size)]
    pub limit: Option<u32>,
}

impl Operation for MinHashSearch {
    const PROPERTIES: Properties = Properties::query(1, Some(Staging::Handle));

    /// The text is one that is or was in the column, at times with a word less or more.
    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let is_hashed = |field: &Field| shingle_words(&table, &field.name).is_ok();
        let Some(field) = binder.column(&paths(&table.schema), is_hashed) else {
            let index = binder.index_of(IndexKind::MinHashLsh, &CreateIndex::default());
            return index.unwrap_or_else(|| binder.plain_scan(self.filter));
        };
        let text = joined(&binder.literal(&field));
        let mut words: Vec<_> = text.split(' ').collect();
        if binder.chance(0.25) {
            words.remove(binder.rng.random_range(0..words.len()));
        }
        if binder.chance(0.25) {
            words.push(binder.vocabulary_word());
        }
        (self.column, self.text) = (field.name, words.join(" "));
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        check_sizes(&[self.limit])?;
        shingle_words(table, &self.column)?;
        let is_short = self.text.len() <= MAX_VALUE_BYTES;
        ensure!(is_short, "a query has at most {MAX_VALUE_BYTES} bytes");
        query(table, &[], self.filter.as_ref())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (column, text, filter) = (&self.column, &self.text, where_clause(&self.filter, table)?);
        Ok(format!(
            "SEARCH for {column} like {text:?} by MinHash{filter}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.on(&self.column, [Fact::SearchedByMinHash]);
        facts.note(Fact::TopK, self.limit.is_some());
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, text = shorter(&self.text))
    }
}

/// A row that passes the filter and has a word.
pub struct Candidate<'a> {
    pub row: &'a Row,
    /// Bounds on its distance, if it is a hit.
    pub least: f64,
    pub most: f64,
    /// It is so similar that it must be a hit.
    pub is_owed: bool,
}

/// The words in a shingle of the column's MinHash indices.
pub fn shingle_words(table: &Table, column: &Name) -> Result<usize, InvalidOp> {
    let indices = (table.indices_on(column)).filter(|index| index.kind == IndexKind::MinHashLsh);
    let mut sizes = indices.map(|index| index.size().unwrap_or(SHINGLE_WORDS) as usize);
    let problem = "has no MinHash index at this step, or ones that differ";
    (sizes.all_equal_value()).map_err(|_| InvalidOp(format!("{column} {problem}")))
}

/// A text of fewer words is one shingle.
fn shingles(text: &str, size: usize) -> BTreeSet<Vec<String>> {
    let mut options = lance_defaults();
    (options.stem, options.stop_words) = (false, StopWords::Kept);
    let words = Vec::from_iter(tokens(&options, text).into_iter().map(|token| token.term));
    let shingles = words.windows(size.min(words.len()).max(1));
    shingles.map(<[_]>::to_vec).collect()
}

pub fn candidates<'a>(
    table: &'a Table,
    op: &'a MinHashSearch,
) -> Result<Vec<Candidate<'a>>, InvalidOp> {
    let size = shingle_words(table, &op.column)?;
    let place = resolve(&table.schema, &op.column)?;
    let asked = shingles(&op.text, size);
    let candidate = |row: &'a Row| {
        let Value::Text(text) = place.get(row) else {
            return None;
        };
        let own = Some(shingles(text, size)).filter(|own| !own.is_empty() && !asked.is_empty())?;
        let similarity = (&own & &asked).len() as f64 / (&own | &asked).len() as f64;
        let error = match similarity {
            1.0 => 0.0,
            0.0 => MOST_ACCIDENTS,
            _ => MOST_ERROR,
        };
        Some(Candidate {
            row,
            least: (1.0 - similarity - error).max(0.0),
            // A hit has all the values of one band in common with the query.
            most: (1.0 - similarity + error).min(1.0 - 1.0 / f64::from(BANDS)),
            is_owed: similarity >= SURE_SIMILARITY,
        })
    };
    let rows = passing(table, op.filter.as_ref());
    Ok(rows.filter_map(candidate).collect())
}

/// Checks the answer under a limit that all rows fit in.
pub fn all_hits(table: &Table, op: &MinHashSearch, actual: &Ranking) -> Result<(), Mismatch> {
    let wrong = |symptom, right, found| Mismatch::new(Check::MinHashSearch, symptom, right, found);
    let show = |row: &Row| compare::show(&table.schema, row);
    let Ranking { answer, scores } = actual;
    let candidates = candidates(table, op).map_err(Mismatch::harness)?;
    let allowed = Vec::from_iter(candidates.iter().map(|candidate| candidate.row.clone()));
    compare::all_among(Check::MinHashSearch, &table.schema, &allowed, answer)?;
    let owed = candidates.iter().filter(|candidate| candidate.is_owed);
    let owed = owed.map(|candidate| candidate.row.clone()).collect_vec();
    let (missing, _) = compare::difference(&owed, &answer.rows);
    if let Some(row) = missing.first() {
        let found = format!("{} without it", compare::count(scores.len()));
        return Err(wrong(Symptom::MissingRow, show(row), found));
    }
    let known = BTreeMap::from_iter(allowed.iter().zip(&candidates));
    for (row, distance) in answer.rows.iter().zip(scores) {
        let Candidate { least, most, .. } = known[row];
        if !(least..=most).contains(&distance) {
            let (right, found) = (format!("{least} to {most}"), distance.to_string());
            let place = format!("_distance of row {}", show(row));
            return Err(wrong(Symptom::WrongCell, right, found).at(place));
        }
    }
    if !scores.is_sorted() {
        let (right, found) = ("rising distances".to_owned(), format!("{scores:?}"));
        return Err(wrong(Symptom::WrongOrder, right, found));
    }
    Ok(())
}

/// Checks that the answer under a limit is the head of all hits. Ties may fall either way.
pub fn best_hits(limit: u32, all: &Ranking, best: &Ranking) -> Result<(), Mismatch> {
    all.fills_limit(limit, best)?;
    let head = &all.scores[..all.scores.len().min(limit as usize)];
    let [expected, actual] = [head, &best.scores].map(|scores| format!("distances {scores:?}"));
    Mismatch::unless_equal(Check::Ranking, Symptom::WrongCell, expected, actual)
}
