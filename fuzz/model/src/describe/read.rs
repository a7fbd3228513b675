// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads in words.

use itertools::Itertools;

use super::{filter, names};
use crate::expect::Misfit;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use crate::table::Table;

pub fn scan(op: &Scan, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let clause = |word, value: Option<u32>| value.map(|it| format!(" {word} {it}"));
    let paging = [clause("LIMIT", op.limit), clause("OFFSET", op.offset)];
    Ok(format!(
        "SELECT {}{only}{}",
        names(&op.columns),
        paging.iter().flatten().format("")
    ))
}

pub fn count(op: &Count, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!("SELECT count(*){only}"))
}

pub fn take(op: &Take, table: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "TAKE {} AT {:?}",
        names(&op.columns),
        op.positions(table.rows.len())
    ))
}

pub fn sql(op: &Sql, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}

pub fn partition(op: &Partition, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}

pub fn paging(op: &Paging, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}
