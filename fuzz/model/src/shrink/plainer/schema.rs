// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer schema changes.

use super::{each, resets};
use crate::op::Op;
use crate::op::schema::{AddColumn, AddData, AlterColumn};
use crate::table::Table;

pub fn add_column(op: &AddColumn, _: &Table) -> Vec<Op> {
    each(Op::AddColumn, resets!(op, batch_rows, sql))
}

pub fn add_data(_: &AddData, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}

pub fn alter_column(_: &AlterColumn, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}
