// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Blobs by row: as files, whole or in ranges, and in planned reads.

use arrow::array::AsArray;
use arrow::datatypes::UInt64Type;
use lance::dataset::BlobRangeRequest;
use lance_fuzz_model::ops::read::blob::{BlobCall, Selector};
use lance_fuzz_model::ops::read::{TakeBlobs, blob};

use crate::prelude::*;

/// The row ids or addresses of the positions.
async fn selectors(
    dataset: &Dataset,
    by: Selector,
    positions: &[usize],
) -> lance::Result<Vec<u64>> {
    let mut scanner = dataset.scan();
    match by {
        Selector::Index => return Ok(positions.iter().map(|at| *at as u64).collect()),
        Selector::RowId => scanner.with_row_id(),
        Selector::Address => scanner.with_row_address(),
    };
    let batch = scanner.empty_project()?.try_into_batch().await?;
    let all = batch.column(0).as_primitive::<UInt64Type>().values();
    let picked = positions.iter().filter_map(|at| all.get(*at));
    Ok(picked.copied().collect())
}

fn cell(bytes: Option<impl Into<Vec<u8>>>) -> Value {
    bytes.map_or(Value::Null, |bytes| Value::Bytes(bytes.into()))
}

pub fn take_blobs(harness: &mut Harness, op: &TakeBlobs) -> Result<()> {
    let (dataset, table) = (Arc::new(harness.handle()?), harness.table());
    let rows = harness.call(selectors(&dataset, op.by, &op.positions(table.rows.len())))?;
    let parts = blob::parts(&table, op);
    let (mut cells, mut classes) = (Vec::new(), Vec::new());
    match (op.call, op.range) {
        (BlobCall::Files | BlobCall::SharedFiles, _) => harness.call(async {
            let files = match op.by {
                Selector::Index => dataset.take_blobs_by_indices(&rows, &*op.column).await?,
                Selector::RowId => dataset.take_blobs(&rows, &*op.column).await?,
                Selector::Address => dataset.take_blobs_by_addresses(&rows, &*op.column).await?,
            };
            for file in files {
                let Some(file) = file else {
                    cells.push(Value::Null);
                    continue;
                };
                let part = op.within(file.size() as usize);
                let (start, end) = (part.start as u64, part.end as u64);
                cells.push(cell(Some(match op.range {
                    _ if op.call == BlobCall::SharedFiles => {
                        let middle = start.midpoint(end);
                        let halves = [start..middle, middle..end].map(|half| file.read_range(half));
                        futures::future::try_join_all(halves).await?.concat().into()
                    }
                    Some(_) => file.read_range(start..end).await?,
                    None => file.read().await?,
                })));
                classes.push((format!("{:?} blob", file.kind()), file.size()));
            }
            Ok(())
        })?,
        (BlobCall::Planned, None) => harness.call(async {
            let builder = dataset.read_blobs(&*op.column)?;
            let builder = match op.by {
                Selector::Index => builder.with_row_indices(rows),
                Selector::RowId => builder.with_row_ids(rows),
                Selector::Address => builder.with_row_addresses(rows),
            };
            let blobs = builder.preserve_order(true).execute().await?;
            cells.extend(blobs.into_iter().map(|blob| cell(blob.data)));
            Ok(())
        })?,
        (BlobCall::Planned, Some(_)) => harness.call(async {
            let builder = dataset.read_blob_ranges(&*op.column)?;
            let ranges = rows.iter().zip(parts).map(|(row, part)| {
                BlobRangeRequest::new(*row, part.start as u64, part.len() as u64)
            });
            let builder = match op.by {
                Selector::Index => builder.with_row_indices(ranges),
                Selector::RowId => builder.with_row_ids(ranges),
                Selector::Address => builder.with_row_addresses(ranges),
            };
            let parts = builder.preserve_order(true).execute().await?;
            cells.extend(parts.into_iter().map(|part| cell(part.data)));
            Ok(())
        })?,
    }
    for (class, size) in classes {
        if class == "Dedicated blob" || harness.sabotage == Sabotage::DedicateBlobs {
            blob::may_be_dedicated(&table, op, size)?;
        }
        *harness.stats.forms.entry(class).or_default() += 1;
    }
    let answer = harness.sabotage.answer(blob::answer(op, cells));
    Ok(blob::take_blobs(&table, op, &answer)?)
}
