// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Optimizing indices, in one call or in stages.

use lance::Dataset;
use lance::index::DatasetIndexExt;
use lance::index::optimize::{commit_optimize_indices, plan_optimize_indices};
use lance_fuzz_model::op::index::{Coverage, OptimizeIndices, OptimizeMode, Stages};
use lance_index::optimize::OptimizeOptions;

use super::change;
use super::index::check_coverage;
use crate::trial::{Failure, Trial};

fn options(op: &OptimizeIndices) -> OptimizeOptions {
    let mut options = match op.mode {
        OptimizeMode::Auto => OptimizeOptions::new(),
        OptimizeMode::Append => OptimizeOptions::append(),
        OptimizeMode::Merge(segments) => OptimizeOptions::merge(segments.into()),
        OptimizeMode::Retrain => OptimizeOptions::retrain(),
    };
    if !op.names.is_empty() {
        options = options.index_names(op.names.iter().map(|it| it.0.clone()).collect());
    }
    options.enable_partition_rebalancing = op.rebalance;
    options
        .max_rows_per_task(op.task_rows.map(u64::from))
        .max_rows_per_segment(op.segment_rows.map(u64::from))
}

pub fn optimize(trial: &mut Trial, op: &OptimizeIndices) -> Result<(), Failure> {
    let options = options(op);
    change(trial, async |dataset| match op.stages {
        Stages::Together => dataset.optimize_indices(&options).await,
        stages => optimize_in_stages(dataset, &options, stages == Stages::Partial).await,
    })?;
    let table = trial.model.table.clone();
    let mut completed = op.completed(&table).into_iter();
    completed.try_for_each(|name| check_coverage(trial, name, Coverage::Everything))
}

async fn optimize_in_stages(
    dataset: &mut Dataset,
    options: &OptimizeOptions,
    is_partial: bool,
) -> lance::Result<()> {
    let plan = plan_optimize_indices(dataset, options).await?;
    let (mut built, mut merged) = (Vec::new(), Vec::new());
    for task in plan.tasks.iter().step_by(1 + usize::from(is_partial)) {
        built.extend(task.execute(dataset).await?);
    }
    for merge in &plan.merges {
        merged.extend(merge.execute(dataset, &built).await?);
    }
    commit_optimize_indices(dataset, merged, options).await
}
