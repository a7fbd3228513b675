// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to scans.

use itertools::Itertools;
use lance_fuzz_model::check::{Answer, read};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::Scan;
use lance_fuzz_model::table::pick;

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
