// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows that one query could return, each with its true distance.

use super::Nearest;
use super::guarantee::{Guarantee, Owed};
use crate::base::schema::Place;
use crate::eval::distance::{Distance, Shape, distance};
use crate::ops::prelude::*;

pub struct Candidate<'a> {
    pub row: &'a Row,
    pub truth: Option<Distance>,
}

pub struct Ranking<'a> {
    pub op: &'a Nearest,
    pub guarantee: Guarantee,
    /// The rows that have a vector and pass the filter: the usable ones first, nearest first.
    pub candidates: Vec<Candidate<'a>>,
    /// The least distance of each row that a postfilter may remove from the `k` nearest, rising.
    hidden: Vec<f64>,
    /// The farthest that the `k` nearest can be.
    reach: f64,
}

/// Where a column's vectors are, and their shape.
pub fn locate_vectors<'a>(
    table: &'a Table,
    column: &Name,
) -> Result<(Place<'a>, Shape<'a>), InvalidOp> {
    let place = resolve(&table.schema, column)?;
    let ty = &place.field.ty;
    let shape = Shape::of(ty).ok_or_else(|| InvalidOp(format!("{column} {ty} holds no vectors")));
    Ok((place, shape?))
}

impl<'a> Ranking<'a> {
    /// One for each query of a batch, or else just one.
    pub fn all(
        table: &'a Table,
        op: &'a Nearest,
        is_indexed: bool,
    ) -> Result<Vec<Self>, InvalidOp> {
        let (place, shape) = locate_vectors(table, &op.column)?;
        let guarantee = match is_indexed {
            true => Guarantee::of_indices(table, op, &place, shape),
            false => Guarantee::EXACT,
        };
        let widened = |vector: &Vec<f32>| vector.iter().copied().map(f64::from).collect_vec();
        let vectors = op.vectors().map(widened).collect_vec();
        let ranking = |query| {
            let rows = table.rows.iter().filter(|row| !place.get(row).is_null());
            let rows = rows.map(|row| Candidate {
                row,
                truth: distance(shape, op.metric, query, place.get(row)),
            });
            let passes = |row| (op.filter.iter()).all(|filter| filter.keeps(table.context(), row));
            let (passing, mut failing): (Vec<_>, Vec<_>) = rows.partition(|near| passes(near.row));
            failing.retain(|_| !op.prefilter);
            Self::new(op, guarantee, passing, &failing)
        };
        let each = if op.is_batch(shape) { 1 } else { vectors.len() };
        Ok(vectors.chunks(each).map(ranking).collect())
    }

    fn new(
        op: &'a Nearest,
        guarantee: Guarantee,
        mut candidates: Vec<Candidate<'a>>,
        removed: &[Candidate],
    ) -> Self {
        let truth = |candidate: &Candidate| candidate.truth;
        let value = |candidate: &Candidate| truth(candidate).map_or(f64::INFINITY, |own| own.value);
        candidates.sort_by(|a, b| value(a).total_cmp(&value(b)));
        let may_be_found =
            |own: &Distance| !guarantee.has_true_distances || may_be_in_range(op, *own);
        let hidden = removed.iter().map(truth);
        let hidden = hidden.filter(|truth| truth.as_ref().is_none_or(may_be_found));
        let hidden = hidden.map(|truth| truth.map_or(f64::NEG_INFINITY, Distance::least));
        let truths = candidates.iter().chain(removed).filter_map(truth);
        let in_range = truths.filter(|truth| is_in_range(op, *truth));
        let reach = (in_range.map(Distance::most).sorted_by(f64::total_cmp))
            .nth((op.k as usize).saturating_sub(1))
            .filter(|_| guarantee.recall == Owed::Best);
        Self {
            op,
            guarantee,
            hidden: hidden.sorted_by(f64::total_cmp).collect(),
            reach: reach.unwrap_or(f64::INFINITY),
            candidates,
        }
    }

    /// Whether a row that passes the filter may be in the answer.
    pub fn admits(&self, truth: Option<Distance>) -> bool {
        truth.is_none_or(|distance| {
            distance.least() <= self.reach
                && (!self.guarantee.has_true_distances || may_be_in_range(self.op, distance))
        })
    }

    /// The rows that must be returned unless others take their place, nearest first.
    pub fn owed(&self) -> impl Iterator<Item = (&'a Row, Distance)> {
        let usable = (self.candidates.iter()).filter_map(|near| Some((near.row, near.truth?)));
        let owes_any = self.guarantee.recall > Owed::Any;
        usable.filter(move |(_, distance)| owes_any && is_in_range(self.op, *distance))
    }

    /// How far a row may be that takes the place of one at this distance.
    pub fn replacement_limit(&self, truth: Distance) -> f64 {
        match self.guarantee.recall {
            Owed::Best => truth.most(),
            _ => f64::INFINITY,
        }
    }

    /// Of the `k` places, those that no row within the limit can take and then fail a postfilter.
    pub fn places_within(&self, limit: f64) -> usize {
        let places = match self.guarantee.recall {
            Owed::One => 1,
            _ => self.op.k as usize,
        };
        places.saturating_sub(self.hidden.partition_point(|hidden| *hidden <= limit))
    }
}

/// Whether the distance is surely in the op's range, whichever way Lance rounds it.
pub fn is_in_range(op: &Nearest, distance: Distance) -> bool {
    is_within_bounds(op, distance.least(), distance.most())
}

fn may_be_in_range(op: &Nearest, distance: Distance) -> bool {
    is_within_bounds(op, distance.most(), distance.least())
}

/// The lower bound is inclusive and the upper is not (`Query` in `lance-index/src/vector.rs`).
fn is_within_bounds(op: &Nearest, low: f64, high: f64) -> bool {
    op.lower_bound.is_none_or(|bound| low >= bound.into())
        && op.upper_bound.is_none_or(|bound| high < bound.into())
}
