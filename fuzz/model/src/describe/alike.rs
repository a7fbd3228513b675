// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates in words.

use super::{filter, flag, number, options};
use crate::expect::Misfit;
use crate::op::alike::{Duplicates, Similar};
use crate::table::Table;

pub fn similar(op: &Similar, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let more = options([number("then again with limit", op.limit)]);
    Ok(format!(
        "SEARCH for {} like {:?} by MinHash{only}{more}",
        op.column, op.text
    ))
}

pub fn duplicates(op: &Duplicates) -> String {
    let more = options([flag("spilled", op.spill)]);
    format!(
        "PAIR the vectors of {}, then those within {}{more}",
        op.column, op.within
    )
}
