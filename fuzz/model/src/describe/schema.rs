// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes in words.

use super::{number, options};
use crate::expect::Misfit;
use crate::op::schema::{AddColumn, AddData, AlterColumn, DropColumn};
use crate::sql;
use crate::table::Table;

pub fn add_column(op: &AddColumn, table: &Table) -> Result<String, Misfit> {
    let definition = op
        .sql
        .as_ref()
        .map(|it| sql::typed_expr(it, &op.ty, &table.schema));
    let definition = definition.transpose()?.map(|it| format!(" AS {it}"));
    Ok(format!(
        "ADD COLUMN {} {}{}{}",
        op.name,
        op.ty,
        definition.unwrap_or_default(),
        options([number("batch_size", op.batch_rows)])
    ))
}

pub fn drop_column(op: &DropColumn, _: &Table) -> Result<String, Misfit> {
    Ok(format!("DROP COLUMN {}", op.name))
}

pub fn add_data(op: &AddData, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}

pub fn alter_column(op: &AlterColumn, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}
