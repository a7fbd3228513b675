// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The bytes of blobs that were asked for by row.

use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::blob::TakeBlobs;
use crate::table::Table;
use crate::types::{Field, Type};
use crate::value::Value;

/// The whole blobs of the rows that the op names. The table is in scan order.
fn selected<'a>(table: &'a Table, op: &TakeBlobs) -> Vec<&'a Value> {
    let cells: Vec<_> = table.cells(&op.column).collect();
    op.positions(cells.len())
        .into_iter()
        .map(|at| cells[at])
        .collect()
}

/// The bytes to ask for of each, which are none of a NULL.
pub fn parts(table: &Table, op: &TakeBlobs) -> Vec<std::ops::Range<usize>> {
    let part = |cell: &Value| match cell {
        Value::Bytes(bytes) => op.within(bytes.len()),
        _ => 0..0,
    };
    selected(table, op).into_iter().map(part).collect()
}

pub fn answer(op: &TakeBlobs, cells: impl IntoIterator<Item = Value>) -> Answer {
    Answer {
        schema: vec![Field::new(&op.column, Type::LargeBinary)],
        rows: cells.into_iter().map(|cell| vec![cell]).collect(),
    }
}

/// One result for each request, in order, and NULL apart from empty (`Dataset::take_blobs`).
pub fn take_blobs(table: &Table, op: &TakeBlobs, actual: &Answer) -> Result<(), Mismatch> {
    let part = |cell: &Value| match cell {
        Value::Bytes(bytes) => Value::Bytes(bytes[op.within(bytes.len())].to_vec()),
        _ => Value::Null,
    };
    let expected = answer(op, selected(table, op).into_iter().map(part));
    rows::same_sequence(Check::Blobs, &expected.schema, &expected.rows, actual)
}
