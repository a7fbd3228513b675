// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks of text searches: the hits and scores against brute force, and the best few against all.

use super::hits::Hits;
use super::{Match, Search, corpus, hits, leaf};
use crate::base::symptom::Symptom::{ExtraRow, MissingRow, WrongCell, WrongOrder};
use crate::ops::prelude::*;

/// Lance adds scores up in 32 bits, in any order, and a boost query subtracts them.
pub const SCORE_TOLERANCE: f64 = 1e-4;

/// Hits as Lance returned them.
#[derive(Debug, Clone, Default)]
pub struct Ranking {
    pub answer: Answer,
    pub scores: Vec<f64>,
}

impl Ranking {
    pub fn has_ties(&self) -> bool {
        !self.scores.iter().map(|score| score.to_bits()).all_unique()
    }

    /// The answer under a limit has as many of these hits as it can.
    pub(crate) fn fills_limit(&self, limit: u32, best: &Self) -> Result<(), Mismatch> {
        let Answer { schema, rows } = &self.answer;
        compare::all_among(Check::Ranking, schema, rows, &best.answer)?;
        compare::as_many(Check::Ranking, rows.len().min(limit as usize), &best.answer)
    }
}

pub(crate) fn wrong(
    symptom: Symptom,
    expected: impl fmt::Display,
    actual: impl fmt::Display,
) -> Mismatch {
    Mismatch::new(Check::Ranking, symptom, expected, actual)
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= SCORE_TOLERANCE * (1.0 + b.abs())
}

pub fn matching_rows(table: &Table, op: &Match) -> Result<Vec<Row>, Mismatch> {
    table.field(&op.column).map_err(Mismatch::harness)?;
    Ok(hits::hits(table, &op.as_search()).sure)
}

pub fn text_match(table: &Table, op: &Match, actual: &Answer) -> Result<(), Mismatch> {
    same_hits(&hits::hits(table, &op.as_search()), actual)
}

/// The answer of a search with no limit.
pub fn all_hits(table: &Table, op: &Search, actual: &Ranking) -> Result<(), Mismatch> {
    let right = hits::hits(table, op);
    same_hits(&right, &actual.answer)?;
    if let Some(odd) = actual.scores.iter().find(|score| !score.is_finite()) {
        return Err(wrong(WrongCell, "a finite score", odd));
    }
    match right.scores.as_ref().filter(|_| right.possible.is_empty()) {
        Some(scores) => scored_as(&right.schema, &right.sure, scores, actual),
        None => scored_in_order(table, op, actual),
    }
}

/// Whatever the statistics, BM25 is positive. Under one set of them, a text that has each term as
/// often as another, and is no longer, scores no less.
fn scored_in_order(table: &Table, op: &Search, actual: &Ranking) -> Checked {
    let Some(profiles) = leaf::profiles(table, op, &actual.answer) else {
        return Ok(());
    };
    let scored = profiles.iter().zip(&actual.scores).zip(&actual.answer.rows);
    let scored = scored
        .unique_by(|((profile, score), _)| (*profile, score.to_bits()))
        .collect_vec();
    let is_uniform = !corpus::is_behind(table, op.columns()[0]);
    for ((profile, score), row) in &scored {
        let lesser = scored
            .iter()
            .filter(|((other, _), _)| is_uniform && profile.outranks(other));
        let least = lesser.map(|((_, score), _)| **score).fold(0.0, f64::max);
        if **score <= 0.0 || (**score < least && !is_close(**score, least)) {
            let mismatch = wrong(
                WrongCell,
                format!("a positive score of at least {least}"),
                score,
            );
            return Err(mismatch.at(format!(
                "the score of {}",
                compare::show(&table.schema, row)
            )));
        }
    }
    Ok(())
}

/// The answer has every sure hit, and otherwise only possible ones.
pub fn same_hits(right: &Hits, actual: &Answer) -> Result<(), Mismatch> {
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
    compare::same_multiset(Check::TextMatch, &right.schema, &expected, actual)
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
        let right = known.get(row).map_or(&[][..], Vec::as_slice);
        if !right.iter().any(|right| is_close(*score, *right)) {
            let mismatch = wrong(WrongCell, right.iter().join(" or "), score);
            return Err(mismatch.at(format!("the score of {}", compare::show(schema, row))));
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
    let wrong = |symptom, right: &str, actual| wrong(symptom, right, actual).at("with the limit");
    let (schema, page) = (&all.answer.schema, page(op, all.scores.len()));
    compare::all_among(Check::Ranking, schema, &all.answer.rows, &best.answer)?;
    let [right, found] = [page.len(), best.scores.len()];
    if right != found {
        let symptom = if found < right { MissingRow } else { ExtraRow };
        return Err(wrong(
            symptom,
            &compare::count(right),
            compare::count(found),
        ));
    }
    if let Some((a, b)) = best.scores.iter().tuple_windows().find(|(a, b)| a < b) {
        return Err(wrong(
            WrongOrder,
            "falling scores",
            format!("{a}, then {b}"),
        ));
    }
    if !hits::has_exact_ranking(table, op) {
        return Ok(());
    }
    scored_as(schema, &all.answer.rows, &all.scores, best)?;
    let falling = all.scores.iter().sorted_by(|a, b| b.total_cmp(a));
    for ((rank, right), found) in (1..).zip(falling).skip(page.start).zip(&best.scores) {
        if !is_close(*found, *right) {
            let right = format!("a hit with score {right} at rank {rank}");
            return Err(wrong(WrongOrder, &right, format!("one with score {found}")));
        }
    }
    Ok(())
}

/// Lance may choose among ties, but a page must hold what a longer answer has at its ranks.
/// Otherwise a reader who pages gets some hits twice, and others never.
pub fn same_ties(table: &Table, op: &Search, page: &Ranking, longer: &Ranking) -> Checked {
    let ranks = self::page(op, longer.scores.len());
    if !hits::has_exact_ranking(table, op) || longer.scores[ranks.clone()] != page.scores {
        return Ok(());
    }
    let Answer { schema, rows } = &longer.answer;
    compare::same_multiset(Check::Ties, schema, &rows[ranks], &page.answer)
}
