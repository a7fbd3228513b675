// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The answers of scans, counts, takes, pages and partitions.
//!
//! Lance promises no row order across writes, but one order within a version. So the `table` given
//! here has its rows in the order of a full scan that was itself checked against the model.

mod projection;
mod sql;

use std::ops::Range;

use itertools::Itertools;

pub use self::projection::{flattened, in_struct_order, or_all, pruned};
pub use self::sql::Reference;
use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::read::{Count, Paging, Scan, Take};
use crate::predicate::Predicate;
use crate::symptom::Symptom;
use crate::table::Table;
use crate::types::Name;
use crate::value::Row;

pub fn passing<'a>(
    table: &'a Table,
    filter: Option<&'a Predicate>,
) -> impl Iterator<Item = &'a Row> {
    let passes = move |row: &&Row| filter.is_none_or(|it| it.keeps(&table.schema, row));
    table.rows.iter().filter(passes)
}

pub fn scan_answer(table: &Table, op: &Scan) -> Result<Answer, Mismatch> {
    let rows = passing(table, op.filter.as_ref())
        .skip(op.offset.unwrap_or(0) as usize)
        .take(op.limit.map_or(usize::MAX, |limit| limit as usize));
    flattened(table, &op.columns, rows).map_err(Mismatch::harness)
}

/// `Scanner::scan_in_order`, on by default, promises the order.
pub fn scan(table: &Table, op: &Scan, actual: &Answer) -> Result<(), Mismatch> {
    page(table, op, op.tuning.unordered, actual)
}

/// Lance fills a limit from the rows that an index guarantees, before those it has not indexed
/// (`plan_scan` in `lance/src/io/exec/filtered_read.rs`). So which matches are on one page is
/// its choice, but not how many, nor their order. [`paging`] holds the pages to each other.
pub fn indexed_scan(table: &Table, op: &Scan, actual: &Answer) -> Result<(), Mismatch> {
    page(table, op, op.tuning.unordered || op.limit.is_some(), actual)
}

fn page(table: &Table, op: &Scan, is_choice: bool, actual: &Answer) -> Result<(), Mismatch> {
    let check = match crate::is_default(&op.tuning) {
        true => Check::Scan,
        false => Check::Invariance,
    };
    let expected = scan_answer(table, op)?;
    if !is_choice || expected.rows.len() != actual.rows.len() {
        return rows::same_sequence(check, &expected.schema, &expected.rows, actual);
    }
    let all = flattened(table, &op.columns, passing(table, op.filter.as_ref()));
    let all = all.map_err(Mismatch::harness)?;
    if all.rows.len() == actual.rows.len() {
        rows::same_multiset(check, &all.schema, &all.rows, actual)?;
    }
    rows::all_among(check, &all.schema, &all.rows, actual)?;
    let mut rest = all.rows.iter().skip(op.offset.unwrap_or(0) as usize);
    match actual.rows.iter().find(|row| !rest.contains(row)) {
        Some(row) if !op.tuning.unordered => Err(Mismatch::new(
            check,
            Symptom::WrongOrder,
            "matches in scan order, from the offset on",
            rows::show(&all.schema, row),
        )),
        _ => Ok(()),
    }
}

pub fn count(table: &Table, op: &Count, actual: u64) -> Result<(), Mismatch> {
    let expected = passing(table, op.filter.as_ref()).count() as u64;
    Mismatch::unless_equal(Check::Count, Symptom::WrongCount, expected, actual)
}

/// `among` is where the rows of the op's fragment are in the table, or else all of it.
///
/// Lance does not say in which order a struct has the fields that are asked of it: a fragment keeps
/// the request's, and the dataset the struct's own.
pub fn take(
    table: &Table,
    op: &Take,
    among: Range<usize>,
    actual: &Answer,
) -> Result<(), Mismatch> {
    let Some(among) = table.rows.get(among.clone()) else {
        let [most, actual] = [table.rows.len(), among.end].map(rows::count);
        let mismatch = Mismatch::new(Check::Take, Symptom::WrongCount, most, actual);
        return Err(mismatch.at("the fragments' counts"));
    };
    let judge = |columns: &[Name]| {
        let taken = op.positions(among.len()).into_iter().map(|at| &among[at]);
        let expected = pruned(table, columns, taken).map_err(Mismatch::harness)?;
        rows::same_sequence(Check::Take, &expected.schema, &expected.rows, actual)
    };
    match judge(&op.columns) {
        Err(it) if it.symptom == Symptom::WrongSchema => {
            judge(&in_struct_order(table, &op.columns))
        }
        verdict => verdict,
    }
}

/// The pages, one after another, have each passing row once.
pub fn paging(table: &Table, op: &Paging, pages: Vec<Answer>) -> Result<(), Mismatch> {
    let expected = passing(table, op.filter.as_ref()).cloned().collect_vec();
    each_once(Check::Paging, table, &expected, pages)
}

/// The rows where a filter is true, false and unknown are the table's, each once.
pub fn partition(table: &Table, parts: Vec<Answer>) -> Result<(), Mismatch> {
    each_once(Check::Partition, table, &table.rows, parts)
}

fn each_once(
    check: Check,
    table: &Table,
    expected: &[Row],
    parts: Vec<Answer>,
) -> Result<(), Mismatch> {
    let joined = parts.into_iter().reduce(|mut all, part| {
        all.rows.extend(part.rows);
        all
    });
    let joined = joined.unwrap_or_default();
    rows::all_among(check, &table.schema, expected, &joined)?;
    rows::same_multiset(check, &table.schema, expected, &joined)
}

/// Indices move no row from one part of a partition to another.
pub fn same_parts(unindexed: &[Answer], indexed: &[Answer]) -> Result<(), Mismatch> {
    let parts = unindexed
        .iter()
        .zip(indexed)
        .zip(["true", "false", "unknown"]);
    parts.into_iter().try_for_each(|((right, actual), answer)| {
        rows::same_multiset(Check::Invariance, &right.schema, &right.rows, actual)
            .map_err(|it| it.at(format!("where the filter is {answer}")))
    })
}
