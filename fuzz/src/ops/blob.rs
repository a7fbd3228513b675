// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Blobs by row: as files, whole or in ranges, and in planned reads.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::UInt64Type;
use lance::Dataset;
use lance::dataset::BlobRangeRequest;
use lance_fuzz_model::check::blob;
use lance_fuzz_model::op::blob::{BlobCall, Selector, TakeBlobs};
use lance_fuzz_model::value::Value;

use crate::trial::{Failure, Trial};

/// A row as Lance is given it, and the bytes to read of its blob.
type Request = (u64, std::ops::Range<usize>);

/// The row ids or addresses of the positions.
async fn selectors(
    dataset: &Dataset,
    by: Selector,
    positions: Vec<usize>,
) -> lance::Result<Vec<u64>> {
    let mut scanner = dataset.scan();
    match by {
        Selector::Index => return Ok(positions.iter().map(|at| *at as u64).collect()),
        Selector::RowId => scanner.with_row_id(),
        Selector::Address => scanner.with_row_address(),
    };
    let batch = scanner.empty_project()?.try_into_batch().await?;
    let all = batch.column(0).as_primitive::<UInt64Type>().values();
    Ok(positions
        .iter()
        .filter_map(|at| all.get(*at).copied())
        .collect())
}

/// Each blob's bytes, and the storage classes that they came from.
async fn from_files(
    dataset: &Arc<Dataset>,
    op: &TakeBlobs,
    requests: &[Request],
) -> lance::Result<(Vec<Value>, Vec<String>)> {
    let rows: Vec<_> = requests.iter().map(|it| it.0).collect();
    let files = match op.by {
        Selector::Index => dataset.take_blobs_by_indices(&rows, &*op.column).await?,
        Selector::RowId => dataset.take_blobs(&rows, &*op.column).await?,
        Selector::Address => dataset.take_blobs_by_addresses(&rows, &*op.column).await?,
    };
    let (mut cells, mut classes) = (Vec::new(), Vec::new());
    for file in files {
        let Some(file) = file else {
            cells.push(Value::Null);
            continue;
        };
        let part = op.within(file.size() as usize);
        let bytes = match op.range {
            Some(_) => file.read_range(part.start as u64..part.end as u64).await?,
            None => file.read().await?,
        };
        cells.push(Value::Bytes(bytes.into()));
        classes.push(format!("{:?} blob", file.kind()));
    }
    Ok((cells, classes))
}

async fn planned(
    dataset: &Arc<Dataset>,
    op: &TakeBlobs,
    requests: &[Request],
) -> lance::Result<Vec<Value>> {
    let found: Vec<_> = if op.range.is_some() {
        let builder = dataset.read_blob_ranges(&*op.column)?;
        let ranges = requests
            .iter()
            .map(|(row, part)| BlobRangeRequest::new(*row, part.start as u64, part.len() as u64));
        let builder = match op.by {
            Selector::Index => builder.with_row_indices(ranges),
            Selector::RowId => builder.with_row_ids(ranges),
            Selector::Address => builder.with_row_addresses(ranges),
        };
        builder
            .preserve_order(true)
            .execute()
            .await?
            .into_iter()
            .map(|it| it.data)
            .collect()
    } else {
        let builder = dataset.read_blobs(&*op.column)?;
        let rows: Vec<_> = requests.iter().map(|it| it.0).collect();
        let builder = match op.by {
            Selector::Index => builder.with_row_indices(rows),
            Selector::RowId => builder.with_row_ids(rows),
            Selector::Address => builder.with_row_addresses(rows),
        };
        builder
            .preserve_order(true)
            .execute()
            .await?
            .into_iter()
            .map(|it| it.data)
            .collect()
    };
    Ok(found
        .into_iter()
        .map(|bytes| bytes.map_or(Value::Null, |it| Value::Bytes(it.into())))
        .collect())
}

pub fn take_blobs(trial: &mut Trial, op: &TakeBlobs) -> Result<(), Failure> {
    let (dataset, table) = (Arc::new(trial.handle()?), trial.model.table.clone());
    let rows = trial.call(selectors(&dataset, op.by, op.positions(table.rows.len())))?;
    let requests: Vec<_> = rows.into_iter().zip(blob::parts(&table, op)).collect();
    let (cells, classes) = match op.call {
        BlobCall::Files => trial.call(from_files(&dataset, op, &requests))?,
        BlobCall::Planned => (trial.call(planned(&dataset, op, &requests))?, Vec::new()),
    };
    for class in classes {
        *trial.stats.forms.entry(class).or_default() += 1;
    }
    Ok(blob::take_blobs(
        &table,
        op,
        &trial.sabotage.answer(blob::answer(op, cells)),
    )?)
}
