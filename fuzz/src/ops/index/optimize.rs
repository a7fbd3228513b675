// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Optimizing indices, in one call or in stages.

use lance::index::DatasetIndexExt;
use lance::index::optimize::{commit_optimize_indices, plan_optimize_indices};
use lance_fuzz_model::ops::index::{OptimizeIndices, OptimizeMode, Stages};
use lance_fuzz_model::state::index::Coverage;
use lance_index::optimize::OptimizeOptions;

use super::create_index::check_coverage;
use crate::prelude::*;

fn options(op: &OptimizeIndices) -> OptimizeOptions {
    let mut options = match op.mode {
        OptimizeMode::Auto => OptimizeOptions::new(),
        OptimizeMode::Append => OptimizeOptions::append(),
        OptimizeMode::Merge(segments) => OptimizeOptions::merge(segments.into()),
        OptimizeMode::Retrain => OptimizeOptions::retrain(),
    };
    if !op.index_names.is_empty() {
        options = options.index_names(strings(&op.index_names));
    }
    options.enable_partition_rebalancing = op.enable_partition_rebalancing;
    options
        .max_rows_per_task(op.max_rows_per_task.map(u64::from))
        .max_rows_per_segment(op.max_rows_per_segment.map(u64::from))
}

pub fn optimize(harness: &mut Harness, op: &OptimizeIndices) -> Result<()> {
    let options = options(op);
    harness.change(async |dataset| {
        let step = match op.stages {
            Stages::Together => return dataset.optimize_indices(&options).await,
            Stages::Apart => 1,
            Stages::Partial => 2,
        };
        let plan = plan_optimize_indices(dataset, &options).await?;
        let (mut built, mut merged) = (Vec::new(), Vec::new());
        for task in plan.tasks.iter().step_by(step) {
            built.extend(task.execute(dataset).await?);
        }
        for merge in &plan.merges {
            merged.extend(merge.execute(dataset, &built).await?);
        }
        commit_optimize_indices(dataset, merged, &options).await
    })?;
    let table = harness.table();
    let mut completed = op.completed(&table).into_iter();
    completed.try_for_each(|name| check_coverage(harness, name, Coverage::Everything))
}
