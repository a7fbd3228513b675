// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The routes through a copy that is committed or opened in another way. Reproducers get this code too.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator};
use arrow::datatypes::Schema;
use lance::Dataset;
use lance::arrow::json::ArrowJsonExt;
use lance::dataset::builder::DatasetBuilder;
use lance::dataset::{CommitBuilder, InsertBuilder, WriteMode, WriteParams};
use lance_core::utils::tempfile::TempStrDir;
use lance_namespace::schema::{arrow_schema_to_json, convert_json_arrow_schema};

use super::copies::write_like;
use super::files::parts_of;
use super::reads::{Batches, batches_of, scanner_with};
use crate::ops::namespace::requests::connect_to;

/// With an even `part`, the names are migrated. The latest version has no rows.
pub async fn via_old_manifest_names(
    dataset: &Dataset,
    filter: Option<&str>,
    part: usize,
) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let params = WriteParams {
        enable_v2_manifest_paths: false,
        max_rows_per_file: part,
        ..WriteParams::default()
    };
    let mut copy = write_like(dataset, folder.as_str(), &parts, params).await?;
    Box::pin(copy.truncate_table()).await?;
    if part.is_multiple_of(2) {
        copy.migrate_manifest_paths_v2().await?;
    }
    let builder = DatasetBuilder::from_uri(folder.as_str());
    let manifests = Box::pin(builder.clone().list_manifest_locations()).await?;
    let oldest = manifests.iter().map(|manifest| manifest.version).min();
    copy.tags().create("all", oldest.unwrap_or(0)).await?;
    let note = HashMap::from([("note".to_owned(), "the tag does not move".to_owned())]);
    copy.tags().replace_metadata("all", note).await?;
    batches_of(&scanner_with(
        &Box::pin(builder.with_tag("all").load()).await?,
        filter,
    )?)
    .await
}

pub async fn via_batch_commit(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let no_rows = [parts[0].slice(0, 0)];
    let copy =
        Arc::new(write_like(dataset, folder.as_str(), &no_rows, WriteParams::default()).await?);
    let (params, mut appends) = (
        WriteParams {
            mode: WriteMode::Append,
            ..WriteParams::default()
        },
        Vec::new(),
    );
    for batch in parts {
        let writer = InsertBuilder::new(copy.clone()).with_params(&params);
        appends.push(Box::pin(writer.execute_uncommitted(vec![batch])).await?);
    }
    let copy = Box::pin(CommitBuilder::new(copy).execute_batch(appends))
        .await?
        .dataset;
    let builder = DatasetBuilder::from_uri(folder.as_str())
        .with_serialized_manifest(&copy.manifest().serialized())?;
    batches_of(&scanner_with(&Box::pin(builder.load()).await?, filter)?).await
}

/// Lance's own form has no maps. That of a namespace has no units of time, and no dictionaries.
pub async fn via_json_schema(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (parts, mut fields) = (parts_of(dataset, None, part).await?, Vec::new());
    for field in parts[0].schema().fields() {
        let (mut alone, ty) = (
            Schema::new(vec![field.clone()]),
            field.data_type().to_string(),
        );
        if !ty.contains("Map(") {
            alone = ArrowJsonExt::from_json(&alone.to_json()?)?;
        }
        if !["Time", "Duration(", "Dictionary("]
            .iter()
            .any(|name| ty.contains(name))
        {
            alone = convert_json_arrow_schema(&arrow_schema_to_json(&alone)?)?;
        }
        fields.extend(alone.fields().iter().cloned());
    }
    let columns = Arc::new(Schema::new(fields));
    let relabel =
        |batch: &RecordBatch| RecordBatch::try_new(columns.clone(), batch.columns().to_vec());
    let parts = parts.iter().map(relabel).collect::<Result<Vec<_>, _>>()?;
    let copy = write_like(dataset, "memory://", &parts, WriteParams::default()).await?;
    batches_of(&scanner_with(&copy, filter)?).await
}

/// With an even `part`, the namespace also tracks the versions.
pub async fn via_vended_options(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let is_tracked = part.is_multiple_of(2).to_string();
    let properties = [
        ("storage.note", "vended"),
        ("vend_input_storage_options", "true"),
        ("vend_input_storage_options_refresh_interval_millis", "0"),
        ("table_version_tracking_enabled", &is_tracked),
    ];
    let (namespace, id) = (
        connect_to(folder.as_str(), &properties).await?,
        vec!["t".to_owned()],
    );
    let version = dataset.manifest().data_storage_format.lance_file_format();
    let params = WriteParams::with_storage_version(version.to_selector());
    let columns = parts[0].schema();
    let reader = RecordBatchIterator::new(parts.into_iter().map(Ok), columns);
    Box::pin(Dataset::write_into_namespace(
        reader,
        namespace.clone(),
        id.clone(),
        Some(params),
    ))
    .await?;
    let copy = Box::pin(DatasetBuilder::from_namespace(namespace, id).await?.load()).await?;
    copy.latest_storage_options().await?;
    batches_of(&scanner_with(&copy, filter)?).await
}
