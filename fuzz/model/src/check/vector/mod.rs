// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Nearest neighbours against brute force, as far as the search promises to agree with it.
//!
//! Ties may fall either way, so distances are compared, not rows. A row whose vector has no
//! distance may be returned or not, but never in place of a nearer usable one that would fit.

pub mod distance;
pub mod promise;
pub mod ranking;

use std::collections::BTreeMap;

use itertools::Itertools;

use self::distance::Distance;
use self::promise::Recall;
use self::ranking::{Ranking, is_in_range};
use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::vector::Nearest;
use crate::symptom::Symptom;
use crate::table::Table;
use crate::types::Field;
use crate::value::{Row, Value};

/// The column in which Lance says which query of a batch a row answers.
const QUERY_INDEX: &str = "query_index";

/// A flat search, which is exact.
pub fn nearest(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    each_query(table, op, actual, distances, false)
}

/// A search that an index may have answered.
pub fn indexed_nearest(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    each_query(table, op, actual, distances, true)
}

fn each_query(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
    is_indexed: bool,
) -> Result<(), Mismatch> {
    let rankings = Ranking::all(table, op, is_indexed).map_err(Mismatch::harness)?;
    if let [only] = &rankings[..] {
        return Found::new(&table.schema, only, actual, distances).check();
    }
    let parts = split_batch(actual, distances, rankings.len())?;
    for (number, (ranking, (answer, distances))) in rankings.iter().zip(&parts).enumerate() {
        let verdict = Found::new(&table.schema, ranking, answer, distances).check();
        verdict.map_err(|it| it.at(format!("query {number} of the batch")))?;
    }
    Ok(())
}

fn split_batch(
    actual: &Answer,
    distances: &[f64],
    queries: usize,
) -> Result<Vec<(Answer, Vec<f64>)>, Mismatch> {
    let mut schema = actual.schema.clone();
    let Some(at) = schema.iter().position(|it| &*it.name == QUERY_INDEX) else {
        let expected = format!("a column {QUERY_INDEX}");
        return Err(wrong(Symptom::WrongSchema, expected, "none"));
    };
    schema.remove(at);
    let rows = Vec::new();
    let mut parts = vec![(Answer { schema, rows }, Vec::new()); queries];
    for (row, distance) in actual.rows.iter().zip(distances) {
        let mut row = row.clone();
        let number = row.remove(at);
        let Some(query) = (0..queries).find(|it| number == Value::Int(*it as i128)) else {
            let expected = format!("a number below {queries}");
            return Err(wrong(Symptom::WrongCell, expected, number).at(QUERY_INDEX));
        };
        parts[query].0.rows.push(row);
        parts[query].1.push(*distance);
    }
    Ok(parts)
}

fn wrong(
    symptom: Symptom,
    expected: impl std::fmt::Display,
    actual: impl std::fmt::Display,
) -> Mismatch {
    Mismatch::new(Check::Nearest, symptom, expected, actual)
}

/// Lance's answer to one query.
struct Found<'a> {
    schema: &'a [Field],
    ranking: &'a Ranking<'a>,
    answer: &'a Answer,
    distances: &'a [f64],
}

impl<'a> Found<'a> {
    fn new(
        schema: &'a [Field],
        ranking: &'a Ranking<'a>,
        answer: &'a Answer,
        distances: &'a [f64],
    ) -> Self {
        Self {
            schema,
            ranking,
            answer,
            distances,
        }
    }

    fn check(&self) -> Result<(), Mismatch> {
        let (candidates, k) = (&self.ranking.candidates, self.ranking.op.k as usize);
        let live = candidates.iter().map(|it| it.row.clone()).collect_vec();
        rows::all_among(Check::Nearest, self.schema, &live, self.answer)?;
        if self.answer.rows.len() > k {
            let [most, actual] = [k, self.answer.rows.len()].map(rows::count);
            return Err(wrong(Symptom::ExtraRow, format!("at most {most}"), actual));
        }
        let truths: BTreeMap<_, _> = candidates.iter().map(|it| (it.row, it.truth)).collect();
        let truth = |row| truths.get(row).copied().flatten();
        for (row, reported) in self.answer.rows.iter().zip(self.distances) {
            self.check_distance(row, truth(row), *reported)?;
        }
        if !self.distances.iter().filter(|it| !it.is_nan()).is_sorted() {
            let actual = format!("{:?}", self.distances);
            return Err(wrong(Symptom::WrongOrder, "rising distances", actual));
        }
        self.check_recall()?;
        match (self.answer.rows.iter()).find(|row| !self.ranking.admits(truth(*row))) {
            None => Ok(()),
            Some(row) => Err(wrong(
                Symptom::ExtraRow,
                format!("only rows among the {k} nearest within the range"),
                rows::show(self.schema, row),
            )),
        }
    }

    fn check_distance(
        &self,
        row: &Row,
        truth: Option<Distance>,
        reported: f64,
    ) -> Result<(), Mismatch> {
        let (op, promise) = (self.ranking.op, self.ranking.promise);
        let place = || format!("_distance of row {}", rows::show(self.schema, row));
        let is_unscored = promise.may_not_score && reported == f64::INFINITY;
        if let Some(right) = truth.filter(|_| promise.has_true_distances && !is_unscored)
            && !(right.least()..=right.most()).contains(&reported)
        {
            return Err(wrong(Symptom::WrongCell, right.value, reported).at(place()));
        }
        let as_reported = Distance {
            value: reported,
            slack: 0.0,
        };
        if !reported.is_nan() && !is_in_range(op, as_reported) {
            let [lower, upper] = [op.lower, op.upper].map(|it| it.iter().join(""));
            let expected = format!("a distance in {lower}..{upper}");
            return Err(wrong(Symptom::ExtraRow, expected, reported).at(place()));
        }
        Ok(())
    }

    /// A row may be left out only when others have filled every place.
    fn check_recall(&self) -> Result<(), Mismatch> {
        let ranking = self.ranking;
        let mut returned = BTreeMap::<_, usize>::new();
        for row in &self.answer.rows {
            *returned.entry(row).or_default() += 1;
        }
        let rising = self.distances.iter().filter(|it| !it.is_nan());
        let rising = rising.copied().collect_vec();
        for (row, truth) in ranking.owed() {
            if let Some(left @ 1..) = returned.get_mut(row) {
                *left -= 1;
                continue;
            }
            let limit = ranking.rival_limit(truth);
            let rivals = match ranking.promise.recall {
                Recall::Best => rising.partition_point(|it| *it <= limit),
                _ => self.distances.len(),
            };
            if rivals < ranking.places_within(limit) {
                let (row, rows) = (
                    rows::show(self.schema, row),
                    rows::count(self.distances.len()),
                );
                return Err(wrong(
                    Symptom::MissingRow,
                    format!("{row} at distance {}", truth.value),
                    format!("{rows} without it, at {:?}", self.distances),
                ));
            }
        }
        Ok(())
    }
}
