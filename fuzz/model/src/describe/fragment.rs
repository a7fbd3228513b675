// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment, in words.

use super::{filter, flag, names, number, options, schema, write};
use crate::expect::Misfit;
use crate::op::fragment::{Flaw, FragmentAddColumn, FragmentDelete, Patch, Via};
use crate::op::write::Append;
use crate::sql;
use crate::table::Table;

pub fn patch(op: &Patch, via: Via) -> String {
    let call = match via {
        Via::Replacement => "write_columns and a DataReplacement",
        Via::Join => "update_columns",
        Via::Overlay => "an overlay",
    };
    let options = options([
        number("rows per batch", op.batch_rows),
        flag("in every fragment", op.everywhere),
        flag("a NULL keeps the old value", op.sparse),
        write::version(op.version),
        op.flaw.as_ref().map(flaw),
    ]);
    let (columns, key) = (names(&op.columns), sql::name(&op.on));
    format!("SET ({columns}) BY {call}, looked up by {key}{options}")
}

fn flaw(flaw: &Flaw) -> String {
    let words = match flaw {
        Flaw::Type(ty) => return format!("the first staged as {ty}"),
        Flaw::Metadata(meta) => return format!("the first staged with the metadata {meta:?}"),
        Flaw::Nullable => "the first staged as nullable",
        Flaw::NullableSchema => "the first named and staged as nullable",
        Flaw::Required => "the first staged as NOT NULL",
        Flaw::Reversed => "the first staged with its fields in reverse",
        Flaw::WideBlob => "the first staged with a position and a size",
        Flaw::Short => "a row short",
        Flaw::Long => "a row past the fragment's end",
        Flaw::Falling => "addresses fall",
    };
    words.to_owned()
}

pub fn append(op: &Append, table: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "CREATE FRAGMENTS and {}",
        write::append(op, table)?
    ))
}

pub fn delete(op: &FragmentDelete, table: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "IN EACH FRAGMENT, DELETE{}{}",
        filter(Some(&op.filter), table)?,
        options([flag("by offset", op.by_offset)])
    ))
}

pub fn add_column(op: &FragmentAddColumn, table: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "IN EACH FRAGMENT, {}{}",
        schema::add_column(&op.whole(), table)?,
        options([flag("the schema goes through Arrow", op.renumbered)])
    ))
}
