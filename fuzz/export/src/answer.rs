// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to queries, as literals that hold whatever order Lance scans in.

use itertools::Itertools;
use lance_fuzz_model::check::{Answer, read, vector};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::Scan;
use lance_fuzz_model::op::search::{Match, Nearest};
use lance_fuzz_model::table::{Table, locate, pick};
use lance_fuzz_model::value::Row;

use crate::plan::{Step, has_index};

/// How a scan's result relates to all the rows that pass its filter.
pub enum Page {
    Whole,
    /// This range of the unindexed, unlimited scan.
    Slice(usize, usize),
    /// This many of them: an index lets Lance choose which.
    Any(usize),
}

pub fn scan(step: &Step, op: &Scan) -> Result<(Answer, Page), Misfit> {
    let table = &*step.before;
    let positions = table.projection(&op.columns)?;
    let passing = read::passing(table, op.filter.as_ref());
    let rows = passing.map(|row| pick(row, &positions)).collect_vec();
    let start = rows.len().min(op.offset.unwrap_or(0) as usize);
    let end = (op.limit).map_or(rows.len(), |limit| rows.len().min(start + limit as usize));
    let page = match end - start == rows.len() && !step.is_ordered {
        true => Page::Whole,
        false if op.limit.is_some() && has_index(&step.op, table) => Page::Any(end - start),
        false => Page::Slice(start, end),
    };
    let schema = pick(&table.schema, &positions);
    Ok((Answer { schema, rows }, page))
}

pub fn text_match(table: &Table, op: &Match) -> Result<Vec<Row>, Misfit> {
    read::matching_rows(table, op).map_err(|mismatch| Misfit(mismatch.actual.into()))
}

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
