// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a search guarantees beyond live, distinct, ordered rows that pass the filter.

use super::Nearest;
use crate::base::schema::Place;
use crate::eval::distance::{Shape, usable, vectors};
use crate::ops::prelude::*;

/// Which rows must be in the answer, from the weakest claim to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owed {
    Any,
    /// One row, if there is one.
    One,
    /// `k` rows, if there are that many.
    Enough,
    /// The `k` nearest.
    Best,
}

#[derive(Debug, Clone, Copy)]
pub struct Guarantee {
    pub recall: Owed,
    pub has_true_distances: bool,
    /// When at most `k` rows are eligible, adaptive probing returns those that it has not reached
    /// with an infinite distance, unless it refines (`late_search` in `lance/src/io/exec/knn.rs`).
    pub may_not_score: bool,
}

impl Guarantee {
    pub const EXACT: Self = Self {
        recall: Owed::Best,
        has_true_distances: true,
        may_not_score: false,
    };

    /// Lance does not say which of a column's indices it takes, so the weakest one counts.
    pub fn of_indices(table: &Table, op: &Nearest, place: &Place, shape: Shape) -> Self {
        let eligible = passing(table, op.filter.as_ref().filter(|_| op.prefilter));
        let cells: Vec<_> = eligible.map(|row| place.get(row)).collect();
        let stored = || cells.iter().flat_map(|cell| vectors(shape, cell));
        let (rows, vectors) = (cells.len() as u64, stored().count() as u64);
        let are_all_usable = stored().all(|vector| usable(vector, op.metric).is_some());
        let (is_exhaustive, is_adaptive) = (op.nprobes.is_exhaustive(), op.nprobes.is_adaptive());
        let is_refined = op.refine_factor.is_some();
        let mut weakest = Self::EXACT;
        if op.fast_search {
            weakest.recall = Owed::Any;
        }
        for Index { kind, .. } in answering(table, op) {
            // A multivector's distance is an estimate unless each of its vectors was found.
            let is_partial = shape.is_multi
                && (kind.has_graph() || op.has_range() || !is_exhaustive || vectors > op.k.into());
            let is_estimate = kind.is_quantized() || is_partial;
            // A range is applied to estimates too, and an unusable vector can spoil them.
            let may_lose_rows = kind.has_graph()
                || is_partial
                || (is_estimate && (op.has_range() || !are_all_usable))
                || !(is_exhaustive || is_adaptive);
            // A walk of a graph starts at a row, though a filter may rule out all that it reaches.
            let finds_one = (is_exhaustive || is_adaptive)
                && are_all_usable
                && !op.has_range()
                && (op.filter.is_none() || !kind.has_graph());
            let refines_all = is_refined && vectors <= op.fetched();
            let recall = match is_exhaustive && (!is_estimate || refines_all) {
                _ if may_lose_rows && finds_one => Owed::One,
                _ if may_lose_rows => Owed::Any,
                true => Owed::Best,
                false => Owed::Enough,
            };
            weakest.recall = weakest.recall.min(recall);
            weakest.has_true_distances &= !is_estimate || is_refined;
            weakest.may_not_score |=
                is_adaptive && !is_refined && (op.fast_search || rows <= op.k.into());
        }
        weakest
    }
}

/// The indices that may answer the search. Under another metric than theirs, Lance searches flat.
pub fn answering<'a>(table: &'a Table, op: &'a Nearest) -> impl Iterator<Item = &'a Index> {
    let indices = table.indices_on(&op.column);
    indices.filter(|index| index.kind.is_vector() && index.metric == op.metric)
}
