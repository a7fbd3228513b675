// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The pairs of `find_duplicate_pairs` against brute force.
//!
//! Lance pairs the rows of each partition of each segment. The model does not know which rows
//! those are, but with no bound on the distance the pairs must form that many complete groups.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;

use crate::check::text::Ranking;
use crate::check::vector::distance::{distance, usable};
use crate::check::vector::ranking::locate;
use crate::expect::{Misfit, fits};
use crate::finding::{Check, Mismatch};
use crate::op::alike::Duplicates;
use crate::op::vector::{Metric, Shape, is_quantized};
use crate::symptom::Symptom;
use crate::table::{Index, Table, paths};
use crate::types::Name;
use crate::value::Value;

/// What rounding may make of the distance between a code and itself.
pub const TWIN_DISTANCE: f64 = 0.05;

/// What Lance returned. A pair is a row of two row ids, and its score is their distance.
pub struct Found {
    /// In scan order.
    pub row_ids: Vec<Value>,
    /// Of all the index's segments.
    pub partitions: usize,
    pub all: Ranking,
    pub near: Ranking,
}

/// The distance of each pair, by the positions of its rows in rising order.
type Pairs = BTreeMap<(usize, usize), f64>;

pub fn index_of<'a>(table: &'a Table, column: &'a Name) -> Result<&'a Index, Misfit> {
    fits!(
        !locate(table, column)?.1.is_multi,
        "multivectors are not paired"
    );
    let indices = table.indices_on(column).filter(|it| it.kind.is_vector());
    (indices.exactly_one()).map_err(|_| Misfit(format!("{column} needs exactly one vector index")))
}

/// Whether each two usable vectors have a finite distance in the index. A code may stand for a
/// zero vector, which has no cosine, and any odd vector of the past may have spoilt the quantizer.
pub fn is_finite(table: &Arc<Table>, index: &Index) -> bool {
    let is_tame = |table: &Arc<Table>| {
        let mut columns = paths(&table.schema)
            .into_iter()
            .filter(|it| Shape::of(&it.ty).is_some());
        columns.all(|it| {
            table
                .cells(&it.name)
                .all(|it| it.is_null() || usable(it, Metric::L2).is_some())
        })
    };
    !is_quantized(index.kind) || (index.metric != Metric::Cosine && table.ancestry().all(is_tame))
}

pub fn duplicates(table: &Arc<Table>, op: &Duplicates, found: &Found) -> Result<(), Mismatch> {
    let index = index_of(table, &op.column).map_err(Mismatch::harness)?;
    let shape = locate(table, &op.column).map_err(Mismatch::harness)?.1;
    let cells = table.cells(&op.column).collect_vec();
    let vectors = cells
        .iter()
        .map(|it| usable(it, index.metric))
        .collect_vec();
    let [all, near] = [&found.all, &found.near].map(|it| positioned(&cells, &found.row_ids, it));
    let (all, near, is_finite) = (all?, near?, is_finite(table, index));
    let show = |(a, b): (usize, usize)| format!("{} and {}", cells[a], cells[b]);
    for (&(a, b), reported) in &all {
        let truth = vectors[a]
            .clone()
            .and_then(|it| distance(shape, index.metric, &[it], cells[b]));
        let range = match truth {
            Some(truth) if !is_quantized(index.kind) => truth.least()..=truth.most(),
            Some(_) if is_finite && index.metric == Metric::L2 && cells[a] == cells[b] => {
                -TWIN_DISTANCE..=TWIN_DISTANCE
            }
            _ => f64::MIN..=f64::MAX,
        };
        if !range.contains(reported) {
            let mismatch = wrong(Symptom::WrongCell, format!("{range:?}"), reported);
            return Err(mismatch.at(format!("the distance of {}", show((a, b)))));
        }
    }
    if is_finite {
        let usable = vectors.iter().positions(Option::is_some).collect_vec();
        grouped(&usable, &all, found.partitions, &show)?;
    }
    for pair in all.keys().chain(near.keys()) {
        let right = all.get(pair).filter(|it| **it <= f64::from(op.within));
        let symptom = match (right, near.get(pair)) {
            (right, actual) if right == actual => continue,
            (Some(_), Some(_)) => Symptom::WrongCell,
            (Some(_), None) => Symptom::MissingRow,
            _ => Symptom::ExtraRow,
        };
        let [right, actual] =
            [right, near.get(pair)].map(|it| it.map_or("no pair".to_owned(), f64::to_string));
        return Err(wrong(symptom, right, actual).at(format!(
            "{}, within {}",
            show(*pair),
            op.within
        )));
    }
    Ok(())
}

fn positioned(cells: &[&Value], row_ids: &[Value], found: &Ranking) -> Result<Pairs, Mismatch> {
    let live = row_ids
        .iter()
        .zip(cells)
        .enumerate()
        .filter(|(_, (_, cell))| !cell.is_null());
    let positions: BTreeMap<_, _> = live.map(|(at, (id, _))| (id, at)).collect();
    let mut pairs = Pairs::new();
    for (ids, distance) in found.answer.rows.iter().zip(&found.scores) {
        let pair = ids
            .iter()
            .filter_map(|it| positions.get(it).copied())
            .sorted()
            .dedup();
        if pair
            .collect_tuple()
            .is_none_or(|it| pairs.insert(it, *distance).is_some())
        {
            let actual = format!("the row ids {}", ids.iter().format(" and "));
            return Err(wrong(
                Symptom::ExtraRow,
                "pairs of live rows that have vectors, each once",
                actual,
            ));
        }
    }
    Ok(pairs)
}

/// Two rows are a pair just if they are in one group, and there is at most a group a partition.
fn grouped(
    rows: &[usize],
    pairs: &Pairs,
    partitions: usize,
    show: &dyn Fn((usize, usize)) -> String,
) -> Result<(), Mismatch> {
    let first = |row: &usize| {
        *rows
            .iter()
            .find(|it| pairs.contains_key(&(**it, *row)) || *it == row)
            .unwrap_or(row)
    };
    let firsts = rows.iter().map(first).collect_vec();
    for ((a, first_a), (b, first_b)) in rows.iter().zip(&firsts).tuple_combinations() {
        if (first_a == first_b) != pairs.contains_key(&(*a, *b)) {
            let mismatch = wrong(
                Symptom::MissingRow,
                "every pair of a partition's rows",
                "only some",
            );
            return Err(mismatch.at(format!("the partition of {}", show((*a, *b)))));
        }
    }
    match firsts.iter().unique().count() {
        groups if groups <= partitions => Ok(()),
        groups => Err(wrong(
            Symptom::MissingRow,
            format!("at most a group of paired rows for each of {partitions} partitions"),
            format!("{groups} groups"),
        )),
    }
}

fn wrong(symptom: Symptom, expected: impl Display, actual: impl Display) -> Mismatch {
    Mismatch::new(Check::Duplicates, symptom, expected, actual)
}
