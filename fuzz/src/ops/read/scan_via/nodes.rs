// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The routes through plan nodes that are built by hand. Reproducers get this code too.

use std::sync::Arc;

use lance::Dataset;
use lance::deps::datafusion::physical_plan;
use lance::io::exec::filtered_read::{
    FilteredReadExec, FilteredReadOptions, FilteredReadThreadingMode,
};
use lance::io::exec::{AddRowAddrExec, LanceScanConfig, LanceScanExec};

use super::reads::{Batches, without_last_column};

pub async fn via_scan_node(dataset: &Dataset, _: Option<&str>, part: usize) -> Batches {
    let (dataset, mut batches) = (Arc::new(dataset.clone()), Vec::new());
    let (all, columns) = (
        dataset.count_rows(None).await? as u64,
        Arc::new(dataset.schema().clone()),
    );
    for start in (0..all).step_by(part) {
        let config = LanceScanConfig {
            with_row_id: true,
            ..LanceScanConfig::default()
        };
        let (range, fragments) = (
            start..all.min(start + part as u64),
            dataset.fragments().clone(),
        );
        let scan = LanceScanExec::new(
            dataset.clone(),
            fragments,
            Some(range),
            columns.clone(),
            config,
        );
        let plan =
            AddRowAddrExec::try_new(Arc::new(scan), dataset.clone(), columns.fields.len() + 1)?;
        for batch in physical_plan::collect(Arc::new(plan), Arc::default()).await? {
            batches.push(without_last_column(without_last_column(batch)?)?);
        }
    }
    Ok(batches)
}

pub async fn via_partitioned_read(dataset: &Dataset, _: Option<&str>, part: usize) -> Batches {
    let (dataset, mut batches) = (Arc::new(dataset.clone()), Vec::new());
    let all = dataset.count_rows(None).await? as u64;
    for start in (0..all).step_by(part) {
        let options = FilteredReadOptions::basic_full_read(&dataset)
            .with_threading_mode(FilteredReadThreadingMode::MultiplePartitions(3))
            .with_scan_range_before_filter(start..all.min(start + part as u64))?;
        let plan = FilteredReadExec::try_new(dataset.clone(), options, None)?;
        batches.extend(physical_plan::collect(Arc::new(plan), Arc::default()).await?);
    }
    Ok(batches)
}
