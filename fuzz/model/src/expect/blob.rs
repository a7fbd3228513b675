// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of blobs succeed and change nothing.

use super::{Expectation, Misfit, fits};
use crate::op::blob::TakeBlobs;
use crate::table::Table;
use crate::types::Class;

pub fn take_blobs(table: &Table, op: &TakeBlobs) -> Result<Expectation, Misfit> {
    let ty = &table.field(&op.column)?.ty;
    fits!(
        ty.class() == Class::Blob,
        "{} {ty} holds no blobs",
        op.column
    );
    fits!(
        op.range.is_none_or(|(start, end)| start <= end),
        "the range ends before it starts"
    );
    Ok(Expectation::unchanged())
}
