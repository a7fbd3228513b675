// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A search that another filters.

mod calls;

use lance_fuzz_model::ops::vector::HybridSearch;

use crate::prelude::*;

pub fn search(harness: &mut Harness, op: &HybridSearch) -> Result<()> {
    let request = calls::hybrid_hits(op.sizes(), [op.searches_text, op.prefilter, op.shipped]);
    let found = compare::ids(&harness.call(Box::pin(request))?);
    Ok(compare::same_ids(
        Check::HybridSearch,
        &op.hits(),
        &harness.sabotage.answer(found),
    )?)
}
