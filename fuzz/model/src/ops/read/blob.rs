// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of blob columns by row.

use std::ops::Range;

use super::positions;
use crate::ops::prelude::*;

/// Reads the blobs of some rows, whole or in part.
#[options]
pub struct TakeBlobs {
    #[field(required)]
    pub column: Name,
    /// The positions of the rows in scan order. They wrap around at the table's end.
    #[field(required, draw = offsets)]
    pub offsets: Vec<u32>,
    /// What Lance is given to find each row: its position, its id or its address.
    pub by: Selector,
    /// The call that reads the blobs.
    pub call: BlobCall,
    /// The start and the end of the bytes to read, as far as each blob has them.
    #[field(draw = range)]
    pub range: Option<(u32, u32)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Selector {
    #[default]
    Index,
    RowId,
    Address,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum BlobCall {
    /// `take_blobs`, then a read of each file.
    #[default]
    Files,
    /// `take_blobs`, then two reads of each file at once, for a half of its bytes each.
    SharedFiles,
    /// `read_blobs`, or `read_blob_ranges`.
    Planned,
}

impl Operation for TakeBlobs {
    const PROPERTIES: Properties = Properties::query(3, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let Some(field) = binder.column(&paths(&binder.table().schema), is_blob) else {
            return binder.plain_scan(None);
        };
        self.column = field.name;
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (name, field) = (&self.column, model.table.field(&self.column)?);
        ensure!(is_blob(field), "{name} {} holds no blobs", field.ty);
        let (start, end) = self.range.unwrap_or_default();
        ensure!(start <= end, "the range ends before it starts");
        Ok(Expectation::unchanged())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let positions = self.positions(table.rows.len());
        Ok(format!("TAKE BLOBS {} AT {positions:?}", self.column))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.on(&self.column, [Fact::BlobsTaken]);
        facts.note(Fact::ByteRange, self.range.is_some());
        facts.note(Fact::ByRowId, self.by == Selector::RowId);
        facts.note(Fact::ByAddress, self.by == Selector::Address);
        facts.note(Fact::SharedBlobFile, self.call == BlobCall::SharedFiles);
        facts.note(Fact::PlannedBlobRead, self.call == BlobCall::Planned);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, offsets = thinned(&self.offsets))
    }
}

impl TakeBlobs {
    /// The positions to ask for, in a table of this many rows.
    pub fn positions(&self, rows: usize) -> Vec<usize> {
        positions(&self.offsets, rows)
    }

    /// The bytes to ask for, of a blob of this size.
    pub fn within(&self, size: usize) -> Range<usize> {
        let (start, end) = self.range.unwrap_or((0, u32::MAX));
        size.min(start as usize)..size.min(end as usize)
    }
}

fn is_blob(field: &Field) -> bool {
    field.ty.class() == Class::Blob
}

fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(1..=6)?;
    (0..count).map(|_| u.int_in_range(0..=99)).collect()
}

fn range(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<(u32, u32)>> {
    let start = *u.choose(&[0, 0, 1, 2, 299])?;
    let end = start + *u.choose(&[0, 1, 2, 1000])?;
    Ok(u.arbitrary::<bool>()?.then_some((start, end)))
}

/// The whole blobs of the rows that the op names. The table is in scan order.
fn selected<'a>(table: &'a Table, op: &TakeBlobs) -> Vec<&'a Value> {
    let cells = table.cells(&op.column).collect_vec();
    pick(&cells, &op.positions(cells.len()))
}

/// The range of bytes to ask for in each selected blob. It is empty for a NULL.
pub fn parts(table: &Table, op: &TakeBlobs) -> Vec<Range<usize>> {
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

/// Each request has one result, in order, and NULL differs from empty (`Dataset::take_blobs`).
pub fn take_blobs(table: &Table, op: &TakeBlobs, actual: &Answer) -> Checked {
    let part = |cell: &Value| match cell {
        Value::Bytes(bytes) => Value::Bytes(bytes[op.within(bytes.len())].to_vec()),
        _ => Value::Null,
    };
    let expected = answer(op, selected(table, op).into_iter().map(part));
    compare::same_sequence(Check::Blobs, &expected.schema, &expected.rows, actual)
}

/// Only a blob over its column's threshold gets a file of its own (`dataset/blob/write.rs`).
pub fn may_be_dedicated(table: &Table, op: &TakeBlobs, size: u64) -> Checked {
    const KEY: &str = "lance-encoding:blob-dedicated-size-threshold";
    let field = table.field(&op.column).map_err(Mismatch::harness)?;
    let most = field.metadata.get(KEY).and_then(|most| most.parse().ok());
    let most = most.unwrap_or(4 << 20);
    if size > most {
        return Ok(());
    }
    let symptom = Symptom::Invalid(crate::base::symptom::Site::of_error(
        "a small blob has a file of its own",
    ));
    Err(Mismatch::new(
        Check::Blobs,
        symptom,
        format!("over {most} bytes"),
        size,
    ))
}
