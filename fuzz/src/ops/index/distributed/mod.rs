// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An index that is built and searched in parts.

mod precomputed;
mod segments;

use futures::FutureExt;
use lance_core::utils::tempfile::TempStrDir;
use lance_fuzz_model::ops::index::{Build, DistributedIndex};

use crate::prelude::*;

pub fn build_and_search(harness: &mut Harness, op: &DistributedIndex) -> Result<()> {
    let ([rows, size, deleted], folder) = (op.sizes(), TempStrDir::default());
    let table = segments::numbered_table(folder.as_str(), rows, size, op.legacy_files);
    let dataset = harness.call(Box::pin(table))?;
    let found = harness.call(match op.build {
        Build::BtreeSegments => segments::search_btree_segments(dataset, deleted).boxed_local(),
        Build::BtreeAddresses => segments::search_btree_addresses(dataset, deleted).boxed_local(),
        Build::InvertedSegments => {
            segments::search_inverted_segments(dataset, deleted).boxed_local()
        }
        Build::InvertedShards => segments::search_inverted_shards(dataset, deleted).boxed_local(),
        Build::VectorSegments => segments::search_vector_segments(dataset, deleted).boxed_local(),
        Build::UnlikeSegments => segments::search_unlike_segments(dataset, deleted).boxed_local(),
        Build::PrecomputedPartitions => {
            precomputed::search_precomputed_partitions(dataset, deleted).boxed_local()
        }
        Build::LegacyPartitions => {
            precomputed::search_legacy_partitions(dataset, deleted).boxed_local()
        }
        Build::ShuffledVectors => {
            precomputed::search_shuffled_vectors(dataset, deleted).boxed_local()
        }
    })?;
    // A commit that should have been refused is judged as that.
    if op.build == Build::UnlikeSegments {
        return Ok(());
    }
    let answers = op.answers();
    for nth in 0..answers.len().max(found.len()) {
        let [expected, actual] =
            [&answers, &found].map(|all| all.get(nth).map_or(&[][..], Vec::as_slice));
        let actual = harness.sabotage.answer(compare::ids(actual));
        compare::same_ids(Check::DistributedIndex, expected, &actual).at(format!("query {nth}"))?;
    }
    Ok(())
}
