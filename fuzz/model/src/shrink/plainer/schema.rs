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

pub fn add_data(op: &AddData, _: &Table) -> Vec<Op> {
    let all_null = Op::AddColumn(AddColumn {
        name: op.name.clone(),
        ty: op.ty.clone(),
        ..AddColumn::default()
    });
    let variants = resets!(op, batch_rows, source_rows, required, from);
    [vec![all_null], each(Op::AddData, variants)].concat()
}

pub fn alter_column(op: &AlterColumn, _: &Table) -> Vec<Op> {
    each(Op::AlterColumn, resets!(op, rename, required, cast))
}
