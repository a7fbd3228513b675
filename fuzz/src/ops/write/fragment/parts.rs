// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A data file that is written in parts. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::RecordBatch;
use lance::dataset::DataFileTarget;
use lance::dataset::fragment::FileFragment;
use lance::dataset::transaction::DataReplacementGroup;

/// Each batch is one part. The target and the parts go through JSON, as between machines.
pub async fn write_in_parts(
    fragment: &FileFragment,
    names: &[&str],
    batches: impl IntoIterator<Item = RecordBatch>,
) -> lance::Result<DataReplacementGroup> {
    let (dataset, mut parts) = (fragment.dataset(), Vec::new());
    let mut columns = dataset.schema().clone();
    columns.fields.retain(|field| names.contains(&&*field.name));
    columns
        .fields
        .sort_by_key(|field| names.iter().position(|name| *name == field.name));
    let has_blobs = columns.fields_pre_order().any(|field| field.is_blob_v2());
    let version = dataset.manifest().data_storage_format.lance_file_format();
    let target = DataFileTarget::new(None, Arc::new(columns), version)?;
    let target = serde_json::from_str(&serde_json::to_string(&target)?)?;
    for (nth, batch) in (0..).zip(batches) {
        let blob_ids = has_blobs.then_some(1 + (nth << 16)..1 + ((nth + 1) << 16));
        let data = futures::stream::iter([Ok(batch)]);
        let part = Box::pin(dataset.write_data_file_part(&target, blob_ids, data)).await?;
        parts.push(serde_json::from_str(&serde_json::to_string(&part)?)?);
    }
    let file = dataset.concat_data_file_parts(&target, &parts).await?;
    Ok(DataReplacementGroup(fragment.id() as u64, file))
}
