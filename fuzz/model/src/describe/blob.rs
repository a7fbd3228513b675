// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Blob reads in words.

use super::{flag, options};
use crate::op::blob::{BlobCall, Selector, TakeBlobs};
use crate::table::Table;

pub fn take_blobs(op: &TakeBlobs, table: &Table) -> String {
    let options = options([
        op.range.map(|(start, end)| format!("bytes {start}..{end}")),
        flag("by row id", op.by == Selector::RowId),
        flag("by address", op.by == Selector::Address),
        flag("in one planned read", op.call == BlobCall::Planned),
    ]);
    format!(
        "TAKE BLOBS {} AT {:?}{options}",
        op.column,
        op.positions(table.rows.len())
    )
}
