// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows that one query could return, each with its true distance.

use itertools::Itertools;

use super::distance::{Distance, distance};
use super::promise::{Promise, Recall};
use crate::expect::Misfit;
use crate::op::vector::{Nearest, Shape};
use crate::table::{Place, Table, resolve};
use crate::types::Name;
use crate::value::Row;

pub struct Candidate<'a> {
    pub row: &'a Row,
    pub truth: Option<Distance>,
}

pub struct Ranking<'a> {
    pub op: &'a Nearest,
    pub promise: Promise,
    /// The rows that have a vector and pass the filter: the usable ones first, nearest first.
    pub candidates: Vec<Candidate<'a>>,
    /// Rising: how near each row could be that a postfilter removes from the `k` nearest.
    hidden: Vec<f64>,
    /// The farthest that the `k` nearest can be.
    reach: f64,
}

/// Where a column's vectors are, and how they are held.
pub fn locate<'a>(table: &'a Table, column: &Name) -> Result<(Place<'a>, Shape<'a>), Misfit> {
    let place = resolve(&table.schema, column)?;
    let ty = &place.field.ty;
    let shape = Shape::of(ty).ok_or_else(|| Misfit(format!("{column} {ty} holds no vectors")))?;
    Ok((place, shape))
}

impl<'a> Ranking<'a> {
    /// One for each query of a batch, or else just one.
    pub fn all(table: &'a Table, op: &'a Nearest, is_indexed: bool) -> Result<Vec<Self>, Misfit> {
        let (place, shape) = locate(table, &op.column)?;
        let promise = match is_indexed {
            true => Promise::of_indices(table, op, &place, shape),
            false => Promise::EXACT,
        };
        let widened = |it: &Vec<f32>| it.iter().copied().map(f64::from).collect_vec();
        let vectors = op.vectors().map(widened).collect_vec();
        let ranking = |query| {
            let rows = table.rows.iter().filter(|row| !place.get(row).is_null());
            let rows = rows.map(|row| Candidate {
                row,
                truth: distance(shape, op.metric, query, place.get(row)),
            });
            let filter = op.filter.as_ref();
            let (passing, mut failing): (Vec<_>, Vec<_>) =
                rows.partition(|it| filter.is_none_or(|test| test.keeps(&table.schema, it.row)));
            failing.retain(|_| op.postfilter);
            Self::new(op, promise, passing, &failing)
        };
        let each = if op.is_batch(shape) { 1 } else { vectors.len() };
        Ok(vectors.chunks(each).map(ranking).collect())
    }

    fn new(
        op: &'a Nearest,
        promise: Promise,
        mut candidates: Vec<Candidate<'a>>,
        removed: &[Candidate],
    ) -> Self {
        let value = |it: &Candidate| it.truth.map_or(f64::INFINITY, |truth| truth.value);
        candidates.sort_by(|a, b| value(a).total_cmp(&value(b)));
        let hidden = removed.iter().filter_map(|it| match it.truth {
            Some(truth) if !promise.has_true_distances || may_be_in_range(op, truth) => {
                Some(truth.least())
            }
            Some(_) => None,
            None => Some(f64::NEG_INFINITY),
        });
        let truths = candidates.iter().chain(removed).filter_map(|it| it.truth);
        let farthest = truths.filter(|it| is_in_range(op, *it)).map(Distance::most);
        let reach = (farthest.sorted_by(f64::total_cmp))
            .nth((op.k as usize).saturating_sub(1))
            .filter(|_| promise.recall == Recall::Best);
        Self {
            op,
            promise,
            hidden: hidden.sorted_by(f64::total_cmp).collect(),
            reach: reach.unwrap_or(f64::INFINITY),
            candidates,
        }
    }

    /// Whether a row that passes the filter may be in the answer.
    pub fn admits(&self, truth: Option<Distance>) -> bool {
        truth.is_none_or(|it| {
            it.least() <= self.reach
                && (!self.promise.has_true_distances || may_be_in_range(self.op, it))
        })
    }

    /// The rows that are owed unless others take their place, nearest first.
    pub fn owed(&self) -> impl Iterator<Item = (&'a Row, Distance)> {
        let usable = (self.candidates.iter()).filter_map(|it| Some((it.row, it.truth?)));
        usable.filter(|(_, it)| self.promise.recall > Recall::Any && is_in_range(self.op, *it))
    }

    /// How far a row may be that takes the place of one at this distance.
    pub fn rival_limit(&self, truth: Distance) -> f64 {
        match self.promise.recall {
            Recall::Best => truth.most(),
            _ => f64::INFINITY,
        }
    }

    /// Of the `k` places, those that no row within the limit can take and then fail a postfilter.
    pub fn places_within(&self, limit: f64) -> usize {
        (self.op.k as usize).saturating_sub(self.hidden.partition_point(|it| *it <= limit))
    }
}

/// The lower bound is inclusive and the upper is not (`Query` in `lance-index/src/vector.rs`).
pub fn is_in_range(op: &Nearest, distance: Distance) -> bool {
    op.lower.is_none_or(|it| distance.least() >= it.into())
        && op.upper.is_none_or(|it| distance.most() < it.into())
}

fn may_be_in_range(op: &Nearest, distance: Distance) -> bool {
    op.lower.is_none_or(|it| distance.most() >= it.into())
        && op.upper.is_none_or(|it| distance.least() < it.into())
}
