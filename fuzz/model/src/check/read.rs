// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The answers of scans, counts and takes.
//!
//! Lance promises no row order across writes, but one order within a version. So the `table` given
//! here has its rows in the order of a full scan that was itself checked against the model.

use itertools::Itertools;

use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::read::{Count, Scan, Take};
use crate::predicate::Predicate;
use crate::symptom::Symptom;
use crate::table::{Table, pick};
use crate::types::Name;
use crate::value::Row;

pub fn passing<'a>(
    table: &'a Table,
    filter: Option<&'a Predicate>,
) -> impl Iterator<Item = &'a Row> {
    let passes = move |row: &&Row| filter.is_none_or(|it| it.keeps(&table.schema, row));
    table.rows.iter().filter(passes)
}

fn projected<'a>(
    table: &Table,
    columns: &[Name],
    rows: impl Iterator<Item = &'a Row>,
) -> Result<Answer, Mismatch> {
    let positions = table.projection(columns).map_err(Mismatch::harness)?;
    Ok(Answer {
        schema: pick(&table.schema, &positions),
        rows: rows.map(|row| pick(row, &positions)).collect(),
    })
}

pub fn scan_answer(table: &Table, op: &Scan) -> Result<Answer, Mismatch> {
    let rows = passing(table, op.filter.as_ref())
        .skip(op.offset.unwrap_or(0) as usize)
        .take(op.limit.map_or(usize::MAX, |limit| limit as usize));
    projected(table, &op.columns, rows)
}

/// `Scanner::scan_in_order`, on by default, promises the order.
pub fn scan(table: &Table, op: &Scan, actual: &Answer) -> Result<(), Mismatch> {
    let expected = scan_answer(table, op)?;
    rows::same_sequence(Check::Scan, &expected.schema, &expected.rows, actual)
}

/// Lance fills a limit from the rows that an index guarantees, before those it has not indexed
/// (`plan_scan` in `lance/src/io/exec/filtered_read.rs`). So which matches are on the page is its
/// choice, but not how many, nor their order.
pub fn indexed_scan(table: &Table, op: &Scan, actual: &Answer) -> Result<(), Mismatch> {
    if op.limit.is_none() || scan_answer(table, op)?.rows.len() != actual.rows.len() {
        return scan(table, op, actual);
    }
    let all = projected(table, &op.columns, passing(table, op.filter.as_ref()))?;
    rows::all_among(Check::Scan, &all.schema, &all.rows, actual)?;
    let mut rest = all.rows.iter().skip(op.offset.unwrap_or(0) as usize);
    match actual.rows.iter().find(|row| !rest.contains(row)) {
        None => Ok(()),
        Some(row) => Err(Mismatch::new(
            Check::Scan,
            Symptom::WrongOrder,
            "matches in scan order, from the offset on",
            rows::show(&all.schema, row),
        )),
    }
}

pub fn count(table: &Table, op: &Count, actual: u64) -> Result<(), Mismatch> {
    let expected = passing(table, op.filter.as_ref()).count() as u64;
    match expected == actual {
        true => Ok(()),
        false => Err(Mismatch::new(
            Check::Count,
            Symptom::WrongCount,
            expected,
            actual,
        )),
    }
}

pub fn take(table: &Table, op: &Take, actual: &Answer) -> Result<(), Mismatch> {
    let positions = op.positions(table.rows.len());
    let expected = projected(
        table,
        &op.columns,
        positions.iter().map(|at| &table.rows[*at]),
    )?;
    rows::same_sequence(Check::Take, &expected.schema, &expected.rows, actual)
}
