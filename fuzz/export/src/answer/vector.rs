// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right neighbours.

use itertools::Itertools;
use lance_fuzz_model::check::{read, vector};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::vector::Nearest;
use lance_fuzz_model::table::{Table, locate};
use lance_fuzz_model::value::Row;

pub struct Neighbours {
    /// Every row that may be in the result.
    pub rows: Vec<Row>,
    /// The true distances of the nearest usable vectors, at most `k`, rising.
    pub distances: Vec<f64>,
    pub tolerance: f64,
    /// A vector has no defined distance, and Lance may rank it anywhere or leave it out.
    pub has_unusable: bool,
}

impl Neighbours {
    /// Whether the result must be exactly `rows`, since no tie is left to Lance.
    pub fn is_exact(&self) -> bool {
        !self.has_unusable && self.rows.len() == self.distances.len()
    }
}

pub fn nearest(table: &Table, op: &Nearest) -> Result<Neighbours, Misfit> {
    let (at, field) = locate(&table.schema, &op.column)?;
    let truth = |row: &Row| vector::distance(op, &field.ty, &row[at]);
    let candidates = read::passing(table, op.filter.as_ref()).filter(|row| !row[at].is_null());
    let mut rows = candidates.cloned().collect_vec();
    let usable = rows.iter().filter_map(truth).collect_vec();
    let has_unusable = usable.len() < rows.len();
    let slack = usable.iter().map(|it| it.slack).fold(1e-5, f64::max);
    let tolerance = format!("{:.0e}", 2.0 * slack).parse().unwrap_or(slack);
    let rising = usable.iter().map(|it| it.value).sorted_by(f64::total_cmp);
    let rounded = rising.map(|it| (it * 1e6).round() / 1e6);
    let distances = rounded.take(op.k as usize).collect_vec();
    let reach = distances.last().map_or(0.0, |last| last + tolerance);
    rows.retain(|row| truth(row).is_none_or(|it| it.value <= reach));
    Ok(Neighbours {
        rows,
        distances,
        tolerance,
        has_unusable,
    })
}
