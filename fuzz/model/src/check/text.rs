// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The hits and scores of text searches against brute force, and the best few against them all.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::full_text::search::{self, Hits};
use crate::op::text::{Match, Search};
use crate::symptom::Symptom;
use crate::table::Table;
use crate::types::Field;
use crate::value::Row;

/// Lance adds scores up in 32 bits, in any order, and a boost query subtracts them.
pub const SCORE_TOLERANCE: f64 = 1e-4;

/// Hits as Lance returned them.
#[derive(Debug, Clone, Default)]
pub struct Ranking {
    pub answer: Answer,
    pub scores: Vec<f64>,
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= SCORE_TOLERANCE * (1.0 + b.abs())
}

pub fn matching_rows(table: &Table, op: &Match) -> Result<Vec<Row>, Mismatch> {
    table.field(&op.column).map_err(Mismatch::harness)?;
    Ok(search::hits(table, &op.as_search()).sure)
}

pub fn text_match(table: &Table, op: &Match, actual: &Answer) -> Result<(), Mismatch> {
    same_hits(&search::hits(table, &op.as_search()), actual)
}

/// The answer of a search with no limit.
pub fn all_hits(table: &Table, op: &Search, actual: &Ranking) -> Result<(), Mismatch> {
    let right = search::hits(table, op);
    same_hits(&right, &actual.answer)?;
    if let Some(odd) = actual.scores.iter().find(|it| !it.is_finite()) {
        let right = "a finite score";
        return Err(Mismatch::new(
            Check::Ranking,
            Symptom::WrongCell,
            right,
            odd,
        ));
    }
    match right.scores.as_ref().filter(|_| right.possible.is_empty()) {
        Some(scores) => scored_as(&right.schema, &right.sure, scores, actual),
        None => Ok(()),
    }
}

pub(super) fn same_hits(right: &Hits, actual: &Answer) -> Result<(), Mismatch> {
    let mut unclaimed = BTreeMap::<&Row, isize>::new();
    for (rows, change) in [(&actual.rows, 1), (&right.sure, -1)] {
        (rows.iter()).for_each(|row| *unclaimed.entry(row).or_default() += change);
    }
    let returned = right.possible.iter().filter(|row| {
        let left = unclaimed.entry(row).or_default();
        *left -= 1;
        *left >= 0
    });
    let expected = right.sure.iter().chain(returned).cloned().collect_vec();
    rows::same_multiset(Check::TextMatch, &right.schema, &expected, actual)
}

/// Each hit has the score of one of the rows that equal it.
fn scored_as(
    schema: &[Field],
    rows: &[Row],
    scores: &[f64],
    actual: &Ranking,
) -> Result<(), Mismatch> {
    let mut known = BTreeMap::<&Row, Vec<f64>>::new();
    for (row, score) in rows.iter().zip(scores) {
        let known = known.entry(row).or_default();
        if !known.contains(score) {
            known.push(*score);
        }
    }
    for (row, score) in actual.answer.rows.iter().zip(&actual.scores) {
        let right = known.get(row).map_or(&[][..], |it| it);
        if !right.iter().any(|it| is_close(*score, *it)) {
            let right = right.iter().join(" or ");
            let mismatch = Mismatch::new(Check::Ranking, Symptom::WrongCell, right, score);
            return Err(mismatch.at(format!("the score of {}", rows::show(schema, row))));
        }
    }
    Ok(())
}

/// The ranks that the op's limit and offset select among this many hits.
pub fn page(op: &Search, hits: usize) -> std::ops::Range<usize> {
    let start = hits.min(op.offset.unwrap_or(0) as usize);
    start..hits.min(start + op.limit.unwrap_or(0) as usize)
}

/// The answer of a search with a limit, against that of the same search with none. Which of the
/// hits with one score it takes is Lance's choice.
pub fn best_hits(
    table: &Table,
    op: &Search,
    all: &Ranking,
    best: &Ranking,
) -> Result<(), Mismatch> {
    let wrong = |symptom, right: String, actual: String| {
        Err(Mismatch::new(Check::Ranking, symptom, right, actual).at("with the limit"))
    };
    let (schema, page) = (&all.answer.schema, page(op, all.scores.len()));
    rows::all_among(Check::Ranking, schema, &all.answer.rows, &best.answer)?;
    let [right, found] = [page.len(), best.scores.len()];
    if right != found {
        let symptom = match found < right {
            true => Symptom::MissingRow,
            false => Symptom::ExtraRow,
        };
        return wrong(symptom, rows::count(right), rows::count(found));
    }
    if let Some((a, b)) = best.scores.iter().tuple_windows().find(|(a, b)| a < b) {
        let right = "falling scores".to_owned();
        return wrong(Symptom::WrongOrder, right, format!("{a}, then {b}"));
    }
    if !search::has_exact_ranking(table, op) {
        return Ok(());
    }
    scored_as(schema, &all.answer.rows, &all.scores, best)?;
    let falling = all.scores.iter().sorted_by(|a, b| b.total_cmp(a));
    let mut pairs = falling.enumerate().skip(page.start).zip(&best.scores);
    match pairs.find(|((_, right), found)| !is_close(**found, **right)) {
        None => Ok(()),
        Some(((rank, right), found)) => wrong(
            Symptom::WrongOrder,
            format!("a hit with score {right} at rank {}", rank + 1),
            format!("one with score {found}"),
        ),
    }
}
