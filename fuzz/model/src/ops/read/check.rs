// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks the answers of scans, counts, takes, pages and partitions.
//!
//! Lance promises no row order across writes, but one order within a version. So the `table` given
//! here has its rows in the order of a full scan that was itself checked against the model.

use std::ops::Range;

use super::{Count, Paging, Scan, Take};
use crate::ops::prelude::*;
use crate::ops::read::projection::{flattened, in_struct_order, pruned};

pub fn scan_answer(table: &Table, op: &Scan) -> Result<Answer, Mismatch> {
    let rows = passing(table, op.filter.as_ref())
        .skip(op.offset.unwrap_or(0) as usize)
        .take(op.limit.map_or(usize::MAX, |limit| limit as usize));
    flattened(table, &op.columns, rows).map_err(Mismatch::harness)
}

/// `Scanner::scan_in_order`, on by default, promises the order.
pub fn scan(table: &Table, op: &Scan, actual: &Answer) -> Checked {
    page(table, op, !op.tuning.scan_in_order, actual)
}

/// Lance fills a limit from the rows that an index guarantees, before those it has not indexed
/// (`plan_scan` in `lance/src/io/exec/filtered_read.rs`). So which matches are on one page is
/// its choice, but not how many, nor their order. [`paging`] checks the pages together.
pub fn indexed_scan(table: &Table, op: &Scan, actual: &Answer) -> Checked {
    let is_choice = !op.tuning.scan_in_order || op.limit.is_some();
    page(table, op, is_choice, actual)
}

/// With `is_choice`, Lance may choose which of the passing rows it returns.
fn page(table: &Table, op: &Scan, is_choice: bool, actual: &Answer) -> Checked {
    let check = match is_default(&op.tuning) {
        true => Check::Scan,
        false => Check::Invariance,
    };
    let expected = scan_answer(table, op)?;
    if !is_choice || expected.rows.len() != actual.rows.len() {
        return compare::same_sequence(check, &expected.schema, &expected.rows, actual);
    }
    let all = flattened(table, &op.columns, passing(table, op.filter.as_ref()));
    let all = all.map_err(Mismatch::harness)?;
    if all.rows.len() == actual.rows.len() {
        compare::same_multiset(check, &all.schema, &all.rows, actual)?;
    }
    compare::all_among(check, &all.schema, &all.rows, actual)?;
    let mut rest = all.rows.iter().skip(op.offset.unwrap_or(0) as usize);
    let misplaced = actual.rows.iter().find(|row| !rest.contains(row));
    let Some(row) = misplaced.filter(|_| op.tuning.scan_in_order) else {
        return Ok(());
    };
    let expected = "matches in scan order, from the offset on";
    let row = compare::show(&all.schema, row);
    Err(Mismatch::new(check, Symptom::WrongOrder, expected, row))
}

pub fn count(table: &Table, op: &Count, actual: u64) -> Checked {
    let expected = passing(table, op.filter.as_ref()).count() as u64;
    Mismatch::unless_equal(Check::Count, Symptom::WrongCount, expected, actual)
}

/// `among` is where the rows of the op's fragment are in the table, or else all of it.
///
/// Lance does not say in which order a struct has the fields that are asked of it: a fragment keeps
/// the request's, and the dataset the struct's own.
pub fn take(table: &Table, op: &Take, among: Range<usize>, actual: &Answer) -> Checked {
    let Some(among) = table.rows.get(among.clone()) else {
        let [most, actual] = [table.rows.len(), among.end].map(compare::count);
        let mismatch = Mismatch::new(Check::Take, Symptom::WrongCount, most, actual);
        return Err(mismatch.at("the fragments' counts"));
    };
    let judge = |columns: &[Name]| {
        let taken = op.positions(among.len()).into_iter().map(|at| &among[at]);
        let expected = pruned(table, columns, taken).map_err(Mismatch::harness)?;
        compare::same_sequence(Check::Take, &expected.schema, &expected.rows, actual)
    };
    match judge(&op.columns) {
        Err(mismatch) if mismatch.symptom == Symptom::WrongSchema => {
            judge(&in_struct_order(table, &op.columns))
        }
        verdict => verdict,
    }
}

/// The pages, one after another, have each passing row once.
pub fn paging(table: &Table, op: &Paging, pages: Vec<Answer>) -> Checked {
    let expected = passing(table, op.filter.as_ref()).cloned().collect_vec();
    each_once(Check::Paging, table, &expected, pages)
}

/// The rows where a filter is true, false and unknown are the table's, each once.
pub fn partition(table: &Table, parts: Vec<Answer>) -> Checked {
    each_once(Check::TernaryPartition, table, &table.rows, parts)
}

fn each_once(check: Check, table: &Table, rows: &[Row], parts: Vec<Answer>) -> Checked {
    let mut parts = parts.into_iter();
    let mut joined = parts.next().unwrap_or_default();
    joined.rows.extend(parts.flat_map(|part| part.rows));
    compare::all_among(check, &table.schema, rows, &joined)?;
    compare::same_multiset(check, &table.schema, rows, &joined)
}

/// Indices move no row from one part of a partition to another.
pub fn same_parts(unindexed: &[Answer], indexed: &[Answer]) -> Checked {
    let answers = ["true", "false", "unknown"];
    for (right, actual, answer) in itertools::izip!(unindexed, indexed, answers) {
        compare::same_multiset(Check::Invariance, &right.schema, &right.rows, actual)
            .map_err(|mismatch| mismatch.at(format!("where the filter is {answer}")))?;
    }
    Ok(())
}
