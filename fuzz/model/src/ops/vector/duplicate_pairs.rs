// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that calls `find_duplicate_pairs`, and the check of its pairs against brute force.
//!
//! Lance pairs the rows of each partition of each segment. The model does not know which rows
//! those are, but with no bound on the distance the pairs must form that many complete groups.

use super::ranking::locate_vectors;
use crate::base::symptom::Symptom::{ExtraRow, MissingRow, WrongCell};
use crate::eval::distance::{Metric, Shape, distance, usable};
use crate::ops::fts::check::Ranking;
use crate::ops::prelude::*;

/// What rounding may make of the distance between a code and itself.
pub const TWIN_DISTANCE: f64 = 0.05;

/// Finds every pair of rows that share a partition of the column's index, and then the near ones.
#[options]
pub struct DuplicatePairs {
    #[field(required)]
    pub column: Name,
    /// The greatest distance of a near pair.
    #[field(required, draw = among(&[0.0, 0.5, 1.0, 4.0, 64.0]))]
    pub distance_threshold: f32,
    /// The near ones are found with no memory to spare, so that each partition goes to a file.
    pub spill: bool,
}

impl DuplicatePairs {
    /// The pairs grow with the square of the rows.
    pub const MOST_ROWS: usize = 300;
}

impl Operation for DuplicatePairs {
    const PROPERTIES: Properties = Properties::query(1, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let is_indexed = |field: &Field| index_of(&table, &field.name).is_ok();
        let Some(Field { name: column, .. }) = binder.column(&paths(&table.schema), is_indexed)
        else {
            let index = binder.any_vector_index(Metric::L2);
            return index.unwrap_or_else(|| binder.plain_scan(None));
        };
        Self { column, ..self }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, most) = (&*model.table, Self::MOST_ROWS);
        let index = index_of(table, &self.column)?;
        let is_finite = self.distance_threshold.is_finite();
        ensure!(is_finite, "`distance_threshold` is finite");
        let has_few_rows = (1..=most).contains(&table.rows.len());
        ensure!(has_few_rows, "pairs are sought among 1 to {most} rows");
        Ok(Expectation::unchanged()
            .may_refuse(true, errors::UNCOVERED_ROWS)
            .may_refuse(true, errors::OVERLAID_VECTORS)
            .may_refuse(index.vector.version.is_legacy(), errors::LEGACY_PAIRS))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (column, most) = (&self.column, self.distance_threshold);
        Ok(format!(
            "PAIR the vectors of {column}, then those within {most}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.on(&self.column, [Fact::Paired]);
        facts.note(Fact::Spills, self.spill);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, distance_threshold = [0.0])
    }
}

/// What Lance returned. A pair is a row of two row ids, and its score is their distance.
pub struct Found {
    /// In scan order.
    pub row_ids: Vec<Value>,
    /// The partitions of all the index's segments.
    pub partitions: usize,
    pub all: Ranking,
    pub near: Ranking,
}

/// The distance of each pair, by the positions of its rows in rising order.
type Pairs = BTreeMap<(usize, usize), f64>;

pub fn index_of<'a>(table: &'a Table, column: &'a Name) -> Result<&'a Index, InvalidOp> {
    let (_, shape) = locate_vectors(table, column)?;
    ensure!(!shape.is_multi, "multivectors are not paired");
    let indices = (table.indices_on(column)).filter(|index| index.kind.is_vector());
    let invalid = |_| InvalidOp(format!("{column} needs exactly one vector index"));
    indices.exactly_one().map_err(invalid)
}

/// Whether each two usable vectors have a finite distance in the index. A code may stand for a
/// zero vector, which has no cosine, and any odd vector of the past may have spoilt the quantizer.
pub fn is_finite(table: &Arc<Table>, index: &Index) -> bool {
    let is_usable = |cell: &Value| cell.is_null() || usable(cell, Metric::L2).is_some();
    let has_no_odd = |table: &Arc<Table>| {
        let mut columns = paths(&table.schema).into_iter();
        columns
            .all(|field| Shape::of(&field.ty).is_none() || table.cells(&field.name).all(is_usable))
    };
    let is_cosine = index.metric == Metric::Cosine;
    !index.kind.is_quantized() || (!is_cosine && table.ancestry().all(has_no_odd))
}

/// Checks the pairs with no bound on their distance, and the near ones against those.
pub fn duplicates(table: &Arc<Table>, op: &DuplicatePairs, found: &Found) -> Result<(), Mismatch> {
    let index = index_of(table, &op.column).map_err(Mismatch::harness)?;
    let (_, shape) = locate_vectors(table, &op.column).map_err(Mismatch::harness)?;
    let cells = table.cells(&op.column).collect_vec();
    let vectors = Vec::from_iter(cells.iter().map(|cell| usable(cell, index.metric)));
    let all = positioned(&cells, &found.row_ids, &found.all)?;
    let near = positioned(&cells, &found.row_ids, &found.near)?;
    let (is_finite, threshold) = (is_finite(table, index), op.distance_threshold);
    let show = |(a, b): (usize, usize)| format!("{} and {}", cells[a], cells[b]);
    for (&(a, b), reported) in &all {
        let query = vectors[a].clone();
        let truth = query.and_then(|query| distance(shape, index.metric, &[query], cells[b]));
        let range = match truth {
            Some(truth) if !index.kind.is_quantized() => truth.least()..=truth.most(),
            Some(_) if is_finite && index.metric == Metric::L2 && cells[a] == cells[b] => {
                -TWIN_DISTANCE..=TWIN_DISTANCE
            }
            _ => f64::MIN..=f64::MAX,
        };
        if !range.contains(reported) {
            let mismatch = wrong(WrongCell, format!("{range:?}"), reported);
            return Err(mismatch.at(format!("the distance of {}", show((a, b)))));
        }
    }
    if is_finite {
        let usable = vectors.iter().positions(Option::is_some).collect_vec();
        grouped(&usable, &all, found.partitions, &show)?;
    }
    for pair in all.keys().chain(near.keys()) {
        let right = (all.get(pair)).filter(|distance| **distance <= f64::from(threshold));
        let symptom = match (right, near.get(pair)) {
            (right, actual) if right == actual => continue,
            (Some(_), Some(_)) => WrongCell,
            (Some(_), None) => MissingRow,
            _ => ExtraRow,
        };
        let say = |distance: Option<_>| distance.map_or("no pair".to_owned(), f64::to_string);
        let place = format!("{}, within {threshold}", show(*pair));
        return Err(wrong(symptom, say(right), say(near.get(pair))).at(place));
    }
    Ok(())
}

fn positioned(cells: &[&Value], row_ids: &[Value], found: &Ranking) -> Result<Pairs, Mismatch> {
    let rows = row_ids.iter().zip(0..cells.len());
    let positions: BTreeMap<_, _> = rows.filter(|(_, at)| !cells[*at].is_null()).collect();
    let mut pairs = Pairs::new();
    for (ids, distance) in found.answer.rows.iter().zip(&found.scores) {
        let rows = ids.iter().filter_map(|id| positions.get(id).copied());
        let pair = rows.sorted().dedup().collect_tuple();
        if pair.is_none_or(|pair| pairs.insert(pair, *distance).is_some()) {
            let expected = "pairs of live rows that have vectors, each once";
            let actual = format!("the row ids {}", ids.iter().format(" and "));
            return Err(wrong(ExtraRow, expected, actual));
        }
    }
    Ok(pairs)
}

/// Two rows are a pair just if they are in one group, and each partition has at most one group.
fn grouped(
    rows: &[usize],
    pairs: &Pairs,
    partitions: usize,
    show: &dyn Fn((usize, usize)) -> String,
) -> Result<(), Mismatch> {
    let first_of_group = |&row: &usize| {
        let mut others = rows.iter().copied();
        others.find(|other| pairs.contains_key(&(*other, row)) || *other == row)
    };
    let firsts = rows.iter().map(first_of_group).collect_vec();
    for ((a, first_a), (b, first_b)) in rows.iter().zip(&firsts).tuple_combinations() {
        if (first_a == first_b) != pairs.contains_key(&(*a, *b)) {
            let mismatch = wrong(MissingRow, "every pair of a partition's rows", "only some");
            return Err(mismatch.at(format!("the partition of {}", show((*a, *b)))));
        }
    }
    let groups = firsts.iter().unique().count();
    if groups > partitions {
        let most = format!("at most a group of paired rows for each of {partitions} partitions");
        return Err(wrong(MissingRow, most, format!("{groups} groups")));
    }
    Ok(())
}

fn wrong(symptom: Symptom, expected: impl fmt::Display, actual: impl fmt::Display) -> Mismatch {
    Mismatch::new(Check::DuplicatePairs, symptom, expected, actual)
}
