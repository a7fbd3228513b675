// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions in words.

use super::{filter, names};
use crate::expect::Misfit;
use crate::op::lineage::{Address, Delta, Lineage, TakeRows};
use crate::table::Table;

fn commits(count: u32) -> String {
    format!("{count} commit{}", if count == 1 { "" } else { "s" })
}

fn ago(back: u32) -> String {
    match back {
        0 => String::new(),
        _ => format!(", {} back", commits(back)),
    }
}

pub fn lineage(op: &Lineage, table: &Table) -> Result<String, Misfit> {
    let compared = match op.back {
        0 => String::new(),
        back => format!(" [beside the ids of {} back]", commits(back)),
    };
    Ok(format!(
        "SELECT *, _rowid, _row_created_at_version, _row_last_updated_at_version{}{compared}",
        filter(op.filter.as_ref(), table)?
    ))
}

pub fn take_rows(op: &TakeRows) -> String {
    format!(
        "TAKE {} BY the _rowid of the rows at {:?}{}",
        names(&op.columns),
        op.offsets,
        ago(op.back)
    )
}

pub fn delta(op: &Delta) -> String {
    format!(
        "DELTA: the rows {} in the last {}{}",
        op.rows,
        commits(op.commits),
        ago(op.back)
    )
}

pub fn address(op: &Address, table: &Table) -> Result<String, Misfit> {
    let test = op.sql("n", "the first n");
    let condition = match filter(op.filter.as_ref(), table)?.strip_prefix(" WHERE ") {
        Some(rest) => format!("{test} AND ({rest})"),
        None => test,
    };
    Ok(format!(
        "SELECT * WHERE {condition} [n: the {} of the rows at {:?}{}]",
        op.source(),
        op.offsets,
        ago(op.back)
    ))
}
