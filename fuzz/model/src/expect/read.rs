// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads succeed and change nothing. Their answers are judged in [`crate::check`].

use super::{Expectation, Misfit};
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use crate::predicate::Predicate;
use crate::table::Table;
use crate::types::Name;

pub fn query(
    table: &Table,
    columns: &[Name],
    filter: Option<&Predicate>,
) -> Result<Expectation, Misfit> {
    table.projection(columns)?;
    filter.iter().try_for_each(|it| it.check(&table.schema))?;
    Ok(Expectation::unchanged())
}

pub fn scan(table: &Table, op: &Scan) -> Result<Expectation, Misfit> {
    query(table, &op.columns, op.filter.as_ref())
}

pub fn count(table: &Table, op: &Count) -> Result<Expectation, Misfit> {
    query(table, &[], op.filter.as_ref())
}

pub fn take(table: &Table, op: &Take) -> Result<Expectation, Misfit> {
    query(table, &op.columns, None)
}

pub fn sql(_: &Table, _: &Sql) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn partition(_: &Table, _: &Partition) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn paging(_: &Table, _: &Paging) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
