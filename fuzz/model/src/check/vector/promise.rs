// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a search owes beyond live, distinct, ordered rows that pass the filter.

use super::distance::{usable, vectors};
use crate::check::read::passing;
use crate::op::vector::{Nearest, Shape, has_graph, is_quantized};
use crate::table::{Index, Place, Table};

/// Which rows must be in the answer, from the weakest claim to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recall {
    Any,
    /// `k` rows, if there are that many.
    Enough,
    /// The `k` nearest.
    Best,
}

#[derive(Debug, Clone, Copy)]
pub struct Promise {
    pub recall: Recall,
    pub has_true_distances: bool,
    /// When at most `k` rows are eligible, adaptive probing returns those that it has not reached
    /// with an infinite distance, unless it refines (`late_search` in `lance/src/io/exec/knn.rs`).
    pub may_not_score: bool,
}

impl Promise {
    pub const EXACT: Self = Self {
        recall: Recall::Best,
        has_true_distances: true,
        may_not_score: false,
    };

    /// Lance does not say which of a column's indices it takes, so the weakest one counts.
    pub fn of_indices(table: &Table, op: &Nearest, place: &Place, shape: Shape) -> Self {
        let eligible = passing(table, op.filter.as_ref().filter(|_| !op.postfilter));
        let cells: Vec<_> = eligible.map(|row| place.get(row)).collect();
        let held = || cells.iter().flat_map(|cell| vectors(shape, cell));
        let search = Search {
            op,
            shape,
            rows: cells.len() as u64,
            vectors: held().count() as u64,
            are_all_usable: held().all(|it| usable(it, op.metric).is_some()),
        };
        let unindexed = Self {
            recall: if op.indexed_only {
                Recall::Any
            } else {
                Recall::Best
            },
            ..Self::EXACT
        };
        let each = answering(table, op).map(|index| search.through(index));
        each.fold(unindexed, |a, b| Self {
            recall: a.recall.min(b.recall),
            has_true_distances: a.has_true_distances && b.has_true_distances,
            may_not_score: a.may_not_score || b.may_not_score,
        })
    }
}

/// Under another metric than an index's, Lance searches flat.
pub fn answering<'a>(table: &'a Table, op: &'a Nearest) -> impl Iterator<Item = &'a Index> {
    let indices = table.indices_on(&op.column);
    indices.filter(|index| index.kind.is_vector() && index.metric == op.metric)
}

/// A query, and what it searches once any prefilter has applied.
struct Search<'a> {
    op: &'a Nearest,
    shape: Shape<'a>,
    rows: u64,
    vectors: u64,
    are_all_usable: bool,
}

impl Search<'_> {
    fn through(&self, index: &Index) -> Promise {
        let op = self.op;
        let is_walked = has_graph(index.kind);
        // A multivector's distance is an estimate unless each of its vectors was found.
        let is_pieced = self.shape.is_multi
            && (is_walked
                || op.has_range()
                || !op.probes.is_exhaustive()
                || self.vectors > op.k.into());
        let is_estimate = is_quantized(index.kind) || is_pieced;
        // A range is applied to estimates too, and an unusable vector can spoil them.
        let may_lose_rows = is_walked
            || is_pieced
            || (is_estimate && (op.has_range() || !self.are_all_usable))
            || !(op.probes.is_exhaustive() || op.probes.is_adaptive());
        let refines_all = op.refine.is_some() && self.vectors <= op.fetched();
        Promise {
            recall: match op.probes.is_exhaustive() && (!is_estimate || refines_all) {
                _ if may_lose_rows => Recall::Any,
                true => Recall::Best,
                false => Recall::Enough,
            },
            has_true_distances: !is_estimate || op.refine.is_some(),
            may_not_score: op.probes.is_adaptive()
                && op.refine.is_none()
                && (op.indexed_only || self.rows <= op.k.into()),
        }
    }
}
