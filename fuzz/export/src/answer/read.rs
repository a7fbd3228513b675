// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to reads.

use std::ops::Range;

use itertools::Itertools;
use lance_fuzz_model::check::read::Reference;
use lance_fuzz_model::check::{Answer, read};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Scan, Take};
use lance_fuzz_model::value::Row;

use crate::plan::{Step, has_index};

/// How a scan's result relates to all the rows that pass its filter.
pub enum Page {
    Whole,
    /// This range of the unindexed, unlimited scan.
    Slice(usize, usize),
    /// This many of them: an index, or a scan out of order, lets Lance choose which.
    Any(usize),
}

pub fn scan(step: &Step, op: &Scan) -> Result<(Answer, Page), Misfit> {
    let table = &*step.before;
    let passing = read::passing(table, op.filter.as_ref());
    let Answer { schema, rows } = read::flattened(table, &op.columns, passing)?;
    let start = rows.len().min(op.offset.unwrap_or(0) as usize);
    let end = (op.limit).map_or(rows.len(), |limit| rows.len().min(start + limit as usize));
    let page = match end - start == rows.len() && !step.is_ordered {
        true => Page::Whole,
        false if op.tuning.unordered => Page::Any(end - start),
        false if op.limit.is_some() && has_index(&step.op, table) => Page::Any(end - start),
        false => Page::Slice(start, end),
    };
    Ok((Answer { schema, rows }, page))
}

/// How the result of a query relates to its unlimited answer.
pub enum Rows {
    /// It has all of them, in any order.
    All,
    /// It is exactly this range.
    Exactly(Range<usize>),
    /// Ranges of tied rows, each with the range of the result that is among them.
    Tied(Vec<(Range<usize>, Range<usize>)>),
}

/// `whole` is the unlimited answer, where the model knows it.
pub fn rows_of(reference: &Reference, whole: Option<&[Row]>) -> Rows {
    let is_grouped = !reference.query.aggregates.is_empty();
    let count = reference.input.rows.len();
    let (page, ties) = (reference.page(count), reference.ties(count));
    let is_settled = |(run, _): &(Range<usize>, _)| {
        run.len() == 1 || whole.is_some_and(|rows| rows[run.clone()].iter().all_equal())
    };
    match reference.query.order.is_empty() {
        true if is_grouped || page.len() == count => Rows::All,
        _ if ties.iter().all(is_settled) => Rows::Exactly(page),
        _ => Rows::Tied(ties),
    }
}

/// Every row in the shape that the take gives it.
pub fn takeable(step: &Step, op: &Take) -> Result<Answer, Misfit> {
    let table = &*step.before;
    let columns = match op.fragment {
        Some(_) => op.columns.clone(),
        None => read::in_struct_order(table, &op.columns),
    };
    read::pruned(table, &columns, table.rows.iter())
}
