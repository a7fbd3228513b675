// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes in words.

use itertools::Itertools;

use super::{number, options};
use crate::expect::Misfit;
use crate::op::schema::{AddColumn, AddData, AlterColumn, DropColumn, Source};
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
    let source = match op.from {
        Source::Udf => "a UDF",
        Source::Stream => "a stream",
        Source::ShortStream => "a stream that is a row short",
        Source::LongStream => "a stream that is a row too long",
        Source::Join => "a join",
    };
    let options = options([
        number("batch_size", op.batch_rows),
        number("rows per batch", op.source_rows),
    ]);
    let required = if op.required { " NOT NULL" } else { "" };
    Ok(format!(
        "ADD COLUMN {} {}{required} FROM {source}, looked up by {}{options}",
        op.name, op.ty, op.on
    ))
}

pub fn alter_column(op: &AlterColumn, _: &Table) -> Result<String, Misfit> {
    let verb = |is_required| if is_required { "SET" } else { "DROP" };
    let changes = [
        op.rename.as_ref().map(|name| format!(" RENAME TO {name}")),
        op.cast.as_ref().map(|ty| format!(" TYPE {ty}")),
        op.required.map(|it| format!(" {} NOT NULL", verb(it))),
    ];
    let changes = changes.iter().flatten().format(",");
    Ok(format!("ALTER COLUMN {}{changes}", op.name))
}
