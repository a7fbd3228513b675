// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for pairs of vectors that are near duplicates.

use lance::index::vector::dedup::{DuplicatePairsOptions, find_duplicate_pairs_with_options};
use lance_fuzz_model::ops::vector::DuplicatePairs;
use lance_fuzz_model::ops::vector::duplicate_pairs::{Found, duplicates, index_of};

use crate::ops::index::describe_index::statistics;
use crate::ops::read::{answer, batches, drain, ranking};
use crate::prelude::*;

fn pairs(harness: &mut Harness, column: &str, threshold: f32, spill: bool) -> Result<Ranking> {
    let dataset = Arc::new(harness.handle()?);
    let mut options = DuplicatePairsOptions::default();
    if spill {
        options = options.with_memory_limit(0);
    }
    let batches = harness.call(async {
        let stream = find_duplicate_pairs_with_options(dataset, column, threshold, options);
        let stream = Box::pin(stream).await?;
        drain(stream.schema(), stream).await
    })?;
    let answer = answer(harness, Check::DuplicatePairs, &batches)?;
    ranking(harness, Check::DuplicatePairs, answer, "distance")
}

pub fn find(harness: &mut Harness, op: &DuplicatePairs) -> Result<()> {
    let all = pairs(harness, &op.column, f32::MAX, false)?;
    let near = pairs(harness, &op.column, op.distance_threshold, op.spill)?;
    let (table, mut scanner) = (harness.table(), harness.scanner()?);
    let ids = batches(harness, scanner.with_row_id().empty_project()?)?;
    let ids = ids.iter().flat_map(|batch| decode::values(batch.column(0)));
    let statistics = statistics(harness, &index_of(&table, &op.column)?.name)?;
    let segments = statistics["segments"].as_array().into_iter().flatten();
    let partitions = segments.filter_map(|segment| segment["num_partitions"].as_u64());
    let found = Found {
        row_ids: ids.collect(),
        partitions: partitions.sum::<u64>() as usize,
        all,
        near,
    };
    Ok(duplicates(&table, op, &found)?)
}
