// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What may be asserted of the results of text and vector searches.

use std::sync::Arc;

use lance_fuzz_model::eval::distance::{Metric, distance, usable};
use lance_fuzz_model::ops::fts::hits::Hits;
use lance_fuzz_model::ops::vector::duplicate_pairs::{TWIN_DISTANCE, index_of, is_finite};
use lance_fuzz_model::ops::vector::guarantee::Owed;
use lance_fuzz_model::ops::vector::ranking::{Candidate, Ranking, is_in_range, locate_vectors};
use lance_fuzz_model::state::wal::Wal;

use crate::prelude::*;

/// Longer runs of one score are written as a repetition.
const SHORT_RUN: usize = 4;

/// The scores that are known, falling, in parts: each a list and how often it is repeated.
pub fn score_runs(hits: &Hits) -> Option<Vec<(Vec<String>, usize)>> {
    let is_exact = hits.possible.is_empty() && !hits.sure.is_empty();
    let scores = hits.scores.as_ref().filter(|_| is_exact)?;
    let falling = scores.iter().sorted_by(|a, b| b.total_cmp(a));
    let rounded = falling.map(|score| format!("{score:.5}"));
    let mut runs: Vec<(Vec<String>, usize)> = Vec::new();
    for (count, score) in rounded.dedup_with_count() {
        match runs.last_mut() {
            _ if count > SHORT_RUN => runs.push((vec![score], count)),
            Some((list, 1)) => list.extend(vec![score; count]),
            _ => runs.push((vec![score; count], 1)),
        }
    }
    Some(runs)
}

/// The parts of a boolean query, each with its variant of Lance's `Occur`.
pub fn clauses(query: &Boolean) -> impl Iterator<Item = (&str, &Query)> {
    let must = query.must.iter().map(|part| ("Must", part));
    let should = query.should.iter().map(|part| ("Should", part));
    let must_not = query.must_not.iter().map(|part| ("MustNot", part));
    must.chain(should).chain(must_not)
}

/// The answer to one vector query.
pub struct Neighbours {
    /// Every row that may be in the result.
    pub rows: Vec<Row>,
    /// Their true distances, NaN where there is none. Empty if Lance may report estimates.
    pub distances: Vec<f32>,
    /// A row may have an infinite distance in place of its own.
    pub may_not_score: bool,
    /// The fewest rows that the result may have.
    pub least: usize,
    /// The farthest that the nearest row may be, then the second, and so on.
    pub limits: Vec<f32>,
    /// The limits are the very distances of the result, which makes `distances` needless.
    pub is_exact: bool,
    pub tolerance: f64,
}

/// One for each query of a batch, or else just one.
pub fn nearest(table: &Table, op: &Nearest) -> Result<Vec<Neighbours>> {
    let rankings = Ranking::all(table, op, true)?;
    Ok(rankings.iter().map(admitted).collect())
}

/// Any live row may be returned, and those that Lance must consider bound the distances.
pub fn nearest_in_wal(wal: &Wal, table: &Table, op: &WalNearest) -> Result<Neighbours> {
    let (view, searched) = (wal.view(table), wal.searched_vectors(table, op)?);
    let op = op.plain();
    let live = Ranking::all(&view, &op, false)?.remove(0).candidates;
    let ranking = Ranking::all(&searched, &op, false)?.remove(0);
    Ok(neighbours(&ranking, &live.iter().collect_vec()))
}

fn admitted(ranking: &Ranking) -> Neighbours {
    let (op, guarantee) = (ranking.op, ranking.guarantee);
    let is_admitted = |row: &&Candidate| ranking.admits(row.truth);
    let admitted = ranking.candidates.iter().filter(is_admitted).collect_vec();
    let is_sure = |row: &&Candidate| row.truth.is_some_and(|truth| is_in_range(op, truth));
    let mut answer = neighbours(ranking, &admitted);
    answer.is_exact =
        guarantee.recall == Owed::Best && op.prefilter && admitted.iter().all(is_sure);
    if answer.is_exact || !guarantee.has_true_distances {
        answer.distances.clear();
    }
    answer
}

fn neighbours(ranking: &Ranking, allowed: &[&Candidate]) -> Neighbours {
    let rounded = |distance: f64| ((distance * 1e6).round() / 1e6) as f32;
    let distance = |row: &&Candidate| row.truth.map_or(f32::NAN, |truth| rounded(truth.value));
    let slacks = allowed.iter().filter_map(|row| Some(row.truth?.slack));
    let slack = slacks.fold(1e-5, f64::max);
    let owed = ranking.owed().map(|(_, truth)| truth).enumerate();
    let owed =
        owed.take_while(|(rank, at)| *rank < ranking.places_within(ranking.replacement_limit(*at)));
    let owed = owed.map(|(_, truth)| rounded(truth.value)).collect_vec();
    let has_limits = ranking.guarantee.recall == Owed::Best;
    Neighbours {
        rows: allowed.iter().map(|found| found.row.clone()).collect(),
        distances: allowed.iter().map(distance).collect(),
        may_not_score: ranking.guarantee.may_not_score,
        least: owed.len(),
        limits: if has_limits { owed } else { Vec::new() },
        is_exact: false,
        tolerance: format!("{:.0e}", 2.0 * slack).parse().unwrap_or(slack),
    }
}

/// The answer to a search for duplicate pairs.
pub struct Pairs {
    pub index: Name,
    pub field: Field,
    /// The distinct vectors that have distances, each as a row.
    pub vectors: Vec<Row>,
    /// Two positions among them, the lesser first, and the bounds on their distance.
    pub bounds: Vec<(usize, usize, f32, f32)>,
    /// Each two of them that share a partition are a pair.
    pub is_complete: bool,
}

pub fn pairs(table: &Arc<Table>, op: &DuplicatePairs) -> Result<Pairs> {
    let index = index_of(table, &op.column)?;
    let (place, shape) = locate_vectors(table, &op.column)?;
    let cells = table.cells(&op.column).sorted().dedup();
    let usable = cells.filter_map(|cell| Some((cell, usable(cell, index.metric)?)));
    let (cells, vectors): (Vec<_>, Vec<_>) = usable.unzip();
    let is_complete = is_finite(table, index);
    let bound = |(a, b): (usize, usize)| {
        if index.kind.is_quantized() {
            let is_known = a == b && is_complete && index.metric == Metric::L2;
            return is_known.then_some((a, b, -TWIN_DISTANCE as f32, TWIN_DISTANCE as f32));
        }
        let query = std::slice::from_ref(&vectors[a]);
        let distance = distance(shape, index.metric, query, cells[b])?;
        Some((a, b, distance.least() as f32, distance.most() as f32))
    };
    let pairs = (0..cells.len()).flat_map(|b| (0..=b).map(move |a| (a, b)));
    Ok(Pairs {
        index: index.name.clone(),
        field: place.field.clone(),
        bounds: pairs.filter_map(bound).collect(),
        vectors: cells.iter().map(|&cell| vec![cell.clone()]).collect(),
        is_complete,
    })
}
