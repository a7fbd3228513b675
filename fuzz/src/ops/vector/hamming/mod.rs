// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Clusters of near hashes.

mod calls;

use lance_fuzz_model::ops::vector::HammingClusters;

use crate::prelude::*;

pub fn clusters(harness: &mut Harness, op: &HammingClusters) -> Result<()> {
    let sizes = [op.words, op.deleted, op.hamming_threshold];
    let found = harness.call(Box::pin(calls::hamming_clusters(
        &op.hashes,
        op.function(),
        sizes,
    )))?;
    Ok(op.check(&harness.sabotage.answer(HammingClusters::answer(&found)))?)
}
