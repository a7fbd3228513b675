// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! MinHash searches against the true Jaccard similarity of each row's shingles.
//!
//! The model does not know Lance's hashes. It demands only what fails by chance less than once
//! in 10^12 rows.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::check::read::passing;
use crate::check::rows;
use crate::check::text::Ranking;
use crate::expect::Misfit;
use crate::finding::{Check, Mismatch};
use crate::full_text::tokens::tokens;
use crate::op::alike::{BANDS, HASHES, Similar};
use crate::op::index::IndexKind;
use crate::op::text::{TextOptions, Tokenizer};
use crate::symptom::Symptom;
use crate::table::{Table, resolve};
use crate::types::Name;
use crate::value::{Row, Value};

/// How far the share of equal hashes may be from the similarity, by Hoeffding's inequality.
const MOST_ERROR: f64 = 0.35;
/// The same for texts with no shingle in common, whose 16-bit hashes are equal only by accident.
const MOST_ACCIDENTS: f64 = 4.0 / HASHES as f64;
/// A row that is this similar has a band in common with the query.
const SURE_SIMILARITY: f64 = 2.0 / 3.0;
/// `MinHashLshIndexParams::default`.
const SHINGLE_WORDS: u32 = 3;

/// A row that passes the filter and has a word.
pub struct Candidate<'a> {
    pub row: &'a Row,
    /// Bounds on its distance, if it is a hit.
    pub least: f64,
    pub most: f64,
    pub is_owed: bool,
}

/// The words in a shingle of the column's MinHash indices.
pub fn shingle_words(table: &Table, column: &Name) -> Result<usize, Misfit> {
    let indices = (table.indices_on(column)).filter(|it| it.kind == IndexKind::MinHashLsh);
    let mut sizes = indices.map(|it| it.size.unwrap_or(SHINGLE_WORDS) as usize);
    sizes.all_equal_value().map_err(|_| {
        Misfit(format!(
            "{column} has no MinHash index at this step, or ones that differ"
        ))
    })
}

/// A text of fewer words is one shingle.
fn shingles(text: &str, size: usize) -> BTreeSet<Vec<String>> {
    let options = TextOptions {
        tokenizer: Tokenizer::Simple,
        max_length: Some(40),
        lower_case: true,
        fold: true,
        ..TextOptions::default()
    };
    let words = tokens(&options, text)
        .into_iter()
        .map(|it| it.term)
        .collect_vec();
    words
        .windows(size.min(words.len()).max(1))
        .map(<[_]>::to_vec)
        .collect()
}

pub fn candidates<'a>(table: &'a Table, op: &'a Similar) -> Result<Vec<Candidate<'a>>, Misfit> {
    let (size, place) = (
        shingle_words(table, &op.column)?,
        resolve(&table.schema, &op.column)?,
    );
    let asked = shingles(&op.text, size);
    let candidate = |row: &'a Row| {
        let Value::Text(text) = place.get(row) else {
            return None;
        };
        let held = Some(shingles(text, size)).filter(|it| !it.is_empty() && !asked.is_empty())?;
        let similarity =
            held.intersection(&asked).count() as f64 / held.union(&asked).count() as f64;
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
    Ok(passing(table, op.filter.as_ref())
        .filter_map(candidate)
        .collect())
}

/// The answer under a limit that all rows fit in.
pub fn all_hits(table: &Table, op: &Similar, actual: &Ranking) -> Result<(), Mismatch> {
    let candidates = candidates(table, op).map_err(Mismatch::harness)?;
    let known: BTreeMap<_, _> = candidates.iter().map(|it| (it.row, it)).collect();
    let allowed = candidates.iter().map(|it| it.row.clone()).collect_vec();
    rows::all_among(Check::Similar, &table.schema, &allowed, &actual.answer)?;
    let owed = candidates
        .iter()
        .filter(|it| it.is_owed)
        .map(|it| it.row.clone());
    if let Some(row) = rows::difference(&owed.collect_vec(), &actual.answer.rows)
        .0
        .first()
    {
        let (row, hits) = (
            rows::show(&table.schema, row),
            rows::count(actual.scores.len()),
        );
        return Err(wrong(
            Symptom::MissingRow,
            row,
            format!("{hits} without it"),
        ));
    }
    for (row, distance) in actual.answer.rows.iter().zip(&actual.scores) {
        let Candidate { least, most, .. } = known[row];
        if !(least..=most).contains(&distance) {
            let mismatch = wrong(Symptom::WrongCell, format!("{least} to {most}"), distance);
            return Err(mismatch.at(format!(
                "_distance of row {}",
                rows::show(&table.schema, row)
            )));
        }
    }
    match actual.scores.is_sorted() {
        true => Ok(()),
        false => Err(wrong(
            Symptom::WrongOrder,
            "rising distances",
            format!("{:?}", actual.scores),
        )),
    }
}

/// The answer under a limit is the head of all hits, though ties may fall either way.
pub fn best_hits(limit: u32, all: &Ranking, best: &Ranking) -> Result<(), Mismatch> {
    let head = &all.scores[..all.scores.len().min(limit as usize)];
    rows::all_among(
        Check::Ranking,
        &all.answer.schema,
        &all.answer.rows,
        &best.answer,
    )?;
    rows::as_many(Check::Ranking, head.len(), &best.answer)?;
    let [expected, actual] = [head, &best.scores].map(|it| format!("distances {it:?}"));
    Mismatch::unless_equal(Check::Ranking, Symptom::WrongCell, expected, actual)
}

fn wrong(
    symptom: Symptom,
    expected: impl std::fmt::Display,
    actual: impl std::fmt::Display,
) -> Mismatch {
    Mismatch::new(Check::Similar, symptom, expected, actual)
}
