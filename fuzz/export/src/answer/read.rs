// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to reads.

use std::ops::Range;
use std::sync::Arc;

use lance_fuzz_model::base::compare::Answer;
use lance_fuzz_model::ops::read::lineage::{Change, Span, System, row_histories};
use lance_fuzz_model::ops::read::projection::{flattened, in_struct_order, pruned};
use lance_fuzz_model::ops::read::sql::Reference;
use lance_fuzz_model::state::table::passing;

use crate::prelude::*;

/// How a scan's result relates to all the rows that pass its filter.
pub enum Page {
    Whole,
    /// This range of the unindexed, unlimited scan.
    Slice(usize, usize),
    /// This many of them: an index, or a scan out of order, lets Lance choose which.
    Any(usize),
}

/// These columns of the rows that pass the step's filter. With none, every column.
pub fn filtered(step: &Step, columns: &[Name]) -> Result<Answer> {
    let table = &*step.before;
    flattened(table, columns, passing(table, step.op.filter()))
}

pub fn scan(step: &Step, op: &Scan) -> Result<(Answer, Page)> {
    let all = filtered(step, &op.columns)?;
    let count = all.rows.len();
    let start = count.min(op.offset.unwrap_or(0) as usize);
    let end = (op.limit).map_or(count, |limit| count.min(start + limit as usize));
    let page = match end - start == count && !step.is_ordered {
        true => Page::Whole,
        false if !op.tuning.scan_in_order => Page::Any(end - start),
        false if op.limit.is_some() && step.has_index() => Page::Any(end - start),
        false => Page::Slice(start, end),
    };
    Ok((all, page))
}

/// One column of the table, which may be a nested field.
pub fn column(table: &Table, name: &Name) -> Result<Answer> {
    Ok(Answer {
        schema: vec![Field {
            name: name.clone(),
            ..table.field(name)?.clone()
        }],
        rows: table.cells(name).map(|cell| vec![cell.clone()]).collect(),
    })
}

/// The keys and the new values of a write of columns, as Lance is given them.
pub fn lookup(table: &Table, op: &Patch) -> Result<Answer> {
    let lookup = op.lookup(table)?;
    Ok(Answer {
        rows: lookup.rows.iter().map(|row| op.staged(row)).collect(),
        schema: lookup.fields,
    })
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
pub fn result_rows(reference: &Reference, whole: Option<&[Row]>) -> Rows {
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

/// Every row in the shape that the take gives it, if it has a nested field. A scan returns those
/// in another shape, so there the order of the rows must come from a take as well.
pub fn nested_take(table: &Table, op: &Take) -> Result<Option<Answer>> {
    let columns = match op.fragment {
        Some(_) => op.columns.clone(),
        None => in_struct_order(table, &op.columns),
    };
    let is_nested = op.columns.iter().any(|column| column.is_nested());
    let all = || pruned(table, &columns, table.rows.iter());
    is_nested.then(all).transpose()
}

/// The right row ids and versions, in terms of the versions that a reproducer notes.
pub struct RowLineage {
    /// Those that the past table had come first.
    pub rows: Vec<Row>,
    /// What those were there.
    pub origins: Vec<Row>,
    /// For each version column, its runs of rows.
    pub versions: [(System, Vec<Run>); 2],
}

/// How many rows, and their first and last allowed version.
pub type Run = (usize, String, String);

pub fn lineage(step: &Step, op: &Lineage, past: &Table) -> RowLineage {
    let mut histories = row_histories(&step.before, past, op.filter.as_ref());
    histories.sort_by_key(|history| history.origin.is_none());
    let run = |(count, span): (usize, Span)| {
        let first = span.after.map(|commit| format!("{} + 1", version(commit)));
        let first = first.unwrap_or_else(|| "1".to_owned());
        (count, first, version(span.until))
    };
    let runs = |column| {
        let spans = histories.iter().map(|history| history.span(column));
        (column, spans.dedup_with_count().map(run).collect())
    };
    let rows = histories.iter().map(|history| history.row.clone());
    let origins = histories.iter().filter_map(|history| history.origin);
    RowLineage {
        rows: rows.collect(),
        origins: origins.cloned().collect(),
        versions: [System::Created, System::Updated].map(runs),
    }
}

/// The projection of every column of the table, and of these system columns.
pub fn all_with(columns: &[System]) -> Vec<Name> {
    let names = columns.iter().map(|column| Name(column.to_string()));
    ["*".into()].into_iter().chain(names).collect()
}

/// The table whose columns the rows of a delta have.
pub fn delta_source(step: &Step, op: &Delta) -> Arc<Table> {
    let ([begin, end], release) = (step.model.range(op), step.before.release);
    match op.rows {
        Change::Deleted => begin,
        _ => release.delta_source(step.before.clone(), end),
    }
}
