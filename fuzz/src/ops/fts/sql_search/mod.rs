// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A full-text search through SQL.

mod calls;

use lance_fuzz_model::ops::fts::{SqlSearch, check};

use super::full_text::query;
use crate::ops::read::{answer, ranking};
use crate::prelude::*;

pub fn search(harness: &mut Harness, op: &SqlSearch) -> Result<()> {
    let (dataset, query) = (harness.handle()?, query(&op.query)?);
    let batches = harness.call(Box::pin(calls::search_by_sql(&dataset, &query)))?;
    let found = answer(harness, Check::TextMatch, &batches)?;
    let hits = ranking(harness, Check::TextMatch, found, "_score")?;
    Ok(check::all_hits(
        &harness.model.table,
        &op.as_search(),
        &hits,
    )?)
}
