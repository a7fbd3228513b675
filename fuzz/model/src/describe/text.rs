// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches in words.

use super::filter;
use crate::expect::Misfit;
use crate::op::index::CreateIndex;
use crate::op::text::{Match, Search};
use crate::table::Table;

pub fn index_options(_: &CreateIndex) -> Vec<Option<String>> {
    Vec::new()
}

pub fn text_match(op: &Match, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let how = if op.all { "all" } else { "any" };
    Ok(format!(
        "SELECT where {} matches {how} of {:?}{only}",
        op.column, op.words
    ))
}

pub fn search(op: &Search, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}
