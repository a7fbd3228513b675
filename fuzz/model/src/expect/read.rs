// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads succeed and change nothing. Their answers are judged in [`crate::check`].

use super::{Expectation, Misfit};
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
