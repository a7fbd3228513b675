// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks of nearest neighbours against brute force, as far as a search promises to agree with it.
//!
//! Ties may fall either way, so distances are compared, not rows. A row whose vector has no
//! distance may be returned or not, but never in place of a nearer usable one that would fit.

use super::Nearest;
use super::guarantee::Owed;
use super::ranking::{Ranking, is_in_range};
use crate::base::symptom::Symptom::{ExtraRow, MissingRow, WrongCell, WrongOrder, WrongSchema};
use crate::eval::distance::Distance;
use crate::ops::fts::check::Ranking as Hits;
use crate::ops::prelude::*;

/// The column in which Lance says which query of a batch a row answers.
const QUERY_INDEX: &str = "query_index";

/// Rows as Lance returned them, and the distance of each.
type Found<'a> = (&'a Answer, &'a [f64]);

/// A flat search, which is exact.
pub fn nearest(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    each_query(table, op, (actual, distances), false)
}

/// A search that an index may have answered.
pub fn indexed_nearest(
    table: &Table,
    op: &Nearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    each_query(table, op, (actual, distances), true)
}

/// Where an index must find the very nearest, it must choose among ties as a flat search does.
pub fn same_ties(table: &Table, op: &Nearest, flat: &Hits, indexed: &Hits) -> Checked {
    if flat.scores != indexed.scores || flat.answer.rows == indexed.answer.rows {
        return Ok(());
    }
    let rankings = Ranking::all(table, op, true).map_err(Mismatch::harness)?;
    if rankings
        .iter()
        .any(|ranking| ranking.guarantee.recall != Owed::Best)
    {
        return Ok(());
    }
    compare::same_multiset(
        Check::Ties,
        &flat.answer.schema,
        &flat.answer.rows,
        &indexed.answer,
    )
}

fn each_query(table: &Table, op: &Nearest, found: Found, is_indexed: bool) -> Result<(), Mismatch> {
    let rankings = Ranking::all(table, op, is_indexed).map_err(Mismatch::harness)?;
    if let [only] = &rankings[..] {
        return one_query(&table.schema, only, found);
    }
    let parts = split_batch(found, rankings.len())?;
    for (number, (ranking, (answer, distances))) in rankings.iter().zip(&parts).enumerate() {
        let verdict = one_query(&table.schema, ranking, (answer, distances));
        verdict.map_err(|mismatch| mismatch.at(format!("query {number} of the batch")))?;
    }
    Ok(())
}

fn split_batch(found: Found, queries: usize) -> Result<Vec<(Answer, Vec<f64>)>, Mismatch> {
    let (actual, distances) = found;
    let (mut schema, rows) = (actual.schema.clone(), Vec::new());
    let Some(at) = schema.iter().position(|field| &*field.name == QUERY_INDEX) else {
        return Err(wrong(
            WrongSchema,
            format!("a column {QUERY_INDEX}"),
            "none",
        ));
    };
    schema.remove(at);
    let mut parts = vec![(Answer { schema, rows }, Vec::new()); queries];
    for (mut row, distance) in actual.rows.iter().cloned().zip(distances) {
        let number = row.remove(at);
        let Some(query) = (0..queries).find(|query| number == Value::Int(*query as i128)) else {
            let expected = format!("a number below {queries}");
            return Err(wrong(WrongCell, expected, number).at(QUERY_INDEX));
        };
        let (answer, distances) = &mut parts[query];
        answer.rows.push(row);
        distances.push(*distance);
    }
    Ok(parts)
}

fn wrong(symptom: Symptom, expected: impl fmt::Display, actual: impl fmt::Display) -> Mismatch {
    Mismatch::new(Check::Nearest, symptom, expected, actual)
}

fn one_query(schema: &[Field], ranking: &Ranking, found: Found) -> Result<(), Mismatch> {
    let (answer, distances) = found;
    let (candidates, k) = (ranking.candidates.iter(), ranking.op.k as usize);
    let live = Vec::from_iter(candidates.clone().map(|candidate| candidate.row.clone()));
    compare::all_among(Check::Nearest, schema, &live, answer)?;
    if answer.rows.len() > k {
        let [most, actual] = [k, answer.rows.len()].map(compare::count);
        return Err(wrong(ExtraRow, format!("at most {most}"), actual));
    }
    let truths = BTreeMap::from_iter(candidates.map(|candidate| (candidate.row, candidate.truth)));
    let truth = |row| truths.get(row).copied().flatten();
    for (row, reported) in answer.rows.iter().zip(distances) {
        let place = || format!("_distance of row {}", compare::show(schema, row));
        one_distance(ranking, truth(row), *reported).map_err(|mismatch| mismatch.at(place()))?;
    }
    let mut rising = distances.to_vec();
    rising.retain(|distance| !distance.is_nan());
    if !rising.is_sorted() {
        let actual = format!("{distances:?}");
        return Err(wrong(WrongOrder, "rising distances", actual));
    }
    // A row may be left out only when others have filled every place.
    let mut returned = BTreeMap::<_, usize>::new();
    for row in &answer.rows {
        *returned.entry(row).or_default() += 1;
    }
    for (row, truth) in ranking.owed() {
        if let Some(left @ 1..) = returned.get_mut(row) {
            *left -= 1;
            continue;
        }
        let limit = ranking.replacement_limit(truth);
        let filled = match ranking.guarantee.recall {
            Owed::Best => rising.partition_point(|distance| *distance <= limit),
            Owed::Enough | Owed::One | Owed::Any => distances.len(),
        };
        if filled < ranking.places_within(limit) {
            let expected = format!("{} at distance {}", compare::show(schema, row), truth.value);
            let rows = compare::count(distances.len());
            let actual = format!("{rows} without it, at {distances:?}");
            return Err(wrong(MissingRow, expected, actual));
        }
    }
    if let Some(row) = answer.rows.iter().find(|row| !ranking.admits(truth(*row))) {
        let expected = format!("only rows among the {k} nearest within the range");
        return Err(wrong(ExtraRow, expected, compare::show(schema, row)));
    }
    Ok(())
}

fn one_distance(ranking: &Ranking, truth: Option<Distance>, value: f64) -> Result<(), Mismatch> {
    let (op, guarantee) = (ranking.op, ranking.guarantee);
    let is_unscored = guarantee.may_not_score && value == f64::INFINITY;
    if let Some(right) = truth.filter(|_| guarantee.has_true_distances && !is_unscored)
        && !(right.least()..=right.most()).contains(&value)
    {
        return Err(wrong(WrongCell, right.value, value));
    }
    if !value.is_nan() && !is_in_range(op, Distance { value, slack: 0.0 }) {
        let [lower, upper] = [op.lower_bound, op.upper_bound].map(|bound| bound.iter().join(""));
        let expected = format!("a distance in {lower}..{upper}");
        return Err(wrong(ExtraRow, expected, value));
    }
    Ok(())
}
