// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads in words.

use itertools::Itertools;

use super::{filter, names, options};
use crate::check::read::passing;
use crate::expect::Misfit;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take, Tuning};
use crate::table::Table;

pub fn scan(op: &Scan, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let clause = |word, value: Option<u32>| value.map(|it| format!(" {word} {it}"));
    let paging = [clause("LIMIT", op.limit), clause("OFFSET", op.offset)];
    Ok(format!(
        "SELECT {}{only}{}{}",
        names(&op.columns),
        paging.iter().flatten().format(""),
        tuning(&op.tuning)
    ))
}

pub fn count(op: &Count, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!("SELECT count(*){only}"))
}

pub fn take(op: &Take, table: &Table) -> Result<String, Misfit> {
    let columns = names(&op.columns);
    Ok(match op.fragment {
        Some(fragment) => format!(
            "TAKE {columns} AT {:?} OF FRAGMENT {fragment}, or its last row",
            op.offsets
        ),
        None => format!("TAKE {columns} AT {:?}", op.positions(table.rows.len())),
    })
}

pub fn sql(op: &Sql, table: &Table) -> Result<String, Misfit> {
    let route = if op.scanner {
        "the scanner"
    } else {
        "Dataset::sql"
    };
    let statement = crate::sql::statement(op, &table.schema)?;
    Ok(format!("{statement} through {route}{}", tuning(&op.tuning)))
}

pub fn partition(op: &Partition, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!(
        "SELECT *{only}, then where that is false, then where it is NULL"
    ))
}

pub fn paging(op: &Paging, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let (size, offsets) = op.pages(passing(table, op.filter.as_ref()).count());
    let offsets = offsets.iter().format(", then ");
    Ok(format!("SELECT *{only} LIMIT {size} OFFSET {offsets}"))
}

fn tuning(tuning: &Tuning) -> String {
    let sizes = tuning
        .sizes()
        .into_iter()
        .map(|(name, it)| format!("{name} = {it}"));
    let switches = tuning
        .switches()
        .into_iter()
        .map(|(name, it)| format!("{name} = {it}"));
    let others = [
        (tuning.materialization).map(|it| format!("materialization_style = {it:?}")),
        (tuning.cache_bytes).map(|it| format!("cold, then warm, with caches of {it} bytes")),
    ];
    options(sizes.chain(switches).map(Some).chain(others))
}
