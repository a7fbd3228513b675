// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What may be asserted of the neighbours that a search returns.

use itertools::Itertools;
use lance_fuzz_model::check::vector::promise::Recall;
use lance_fuzz_model::check::vector::ranking::{Candidate, Ranking, is_in_range};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::mem_wal::WalNearest;
use lance_fuzz_model::op::vector::Nearest;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::value::Row;
use lance_fuzz_model::wal::Wal;

/// The answer to one query.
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

impl Neighbours {
    /// The most rows that the result may have.
    pub fn most(&self, op: &Nearest) -> usize {
        self.rows.len().min(op.k as usize)
    }
}

/// One for each query of a batch, or else just one.
pub fn nearest(table: &Table, op: &Nearest) -> Result<Vec<Neighbours>, Misfit> {
    Ok(Ranking::all(table, op, true)?
        .iter()
        .map(neighbours)
        .collect())
}

fn neighbours(ranking: &Ranking) -> Neighbours {
    let promise = ranking.promise;
    let admitted = ranking
        .candidates
        .iter()
        .filter(|it| ranking.admits(it.truth));
    let admitted = admitted.collect_vec();
    let slacks = admitted.iter().filter_map(|it| Some(it.truth?.slack));
    let slack = slacks.fold(1e-5, f64::max);
    let owed = ranking.owed().map(|(_, truth)| truth).enumerate();
    let owed =
        owed.take_while(|(rank, it)| *rank < ranking.places_within(ranking.rival_limit(*it)));
    let owed = owed.map(|(_, truth)| rounded(truth.value)).collect_vec();
    let is_sure = |it: &&Candidate| it.truth.is_some_and(|it| is_in_range(ranking.op, it));
    let is_exact =
        promise.recall == Recall::Best && !ranking.op.postfilter && admitted.iter().all(is_sure);
    let distances = (admitted
        .iter()
        .filter(|_| promise.has_true_distances && !is_exact))
    .map(|it| it.truth.map_or(f32::NAN, |truth| rounded(truth.value)));
    Neighbours {
        rows: admitted.iter().map(|it| it.row.clone()).collect(),
        distances: distances.collect(),
        may_not_score: promise.may_not_score,
        least: owed.len(),
        limits: match promise.recall {
            Recall::Best => owed,
            _ => Vec::new(),
        },
        is_exact,
        tolerance: tolerance(slack),
    }
}

fn rounded(distance: f64) -> f32 {
    ((distance * 1e6).round() / 1e6) as f32
}

/// Any live row may be returned, and those that Lance must consider bound the distances.
pub fn nearest_in_wal(wal: &Wal, table: &Table, op: &WalNearest) -> Result<Neighbours, Misfit> {
    let (view, searched, plain) = (
        wal.view(table),
        wal.searched_vectors(table, op)?,
        op.plain(),
    );
    let all = Ranking::all(&view, &plain, false)?.remove(0).candidates;
    let slack = all
        .iter()
        .filter_map(|it| Some(it.truth?.slack))
        .fold(1e-5, f64::max);
    let distance = |it: &Candidate| it.truth.map_or(f32::NAN, |truth| rounded(truth.value));
    Ok(Neighbours {
        rows: all.iter().map(|it| it.row.clone()).collect(),
        distances: all.iter().map(distance).collect(),
        is_exact: false,
        tolerance: tolerance(slack),
        ..neighbours(&Ranking::all(&searched, &plain, false)?[0])
    })
}

fn tolerance(slack: f64) -> f64 {
    format!("{:.0e}", 2.0 * slack).parse().unwrap_or(slack)
}
