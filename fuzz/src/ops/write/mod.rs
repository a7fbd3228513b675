// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete and update.

#[cfg(feature = "blobs_via")]
pub mod blobs_via;
#[cfg(feature = "fragment")]
pub mod fragment;
#[cfg(feature = "merge_insert")]
pub mod merge_insert;

use arrow::array::{RecordBatchIterator, RecordBatchReader};
use lance::dataset::{ExternalBlobMode, UpdateBuilder};
use lance_file::version::LanceFileVersion;
use lance_file::writer::FileWriterOptions;
use lance_fuzz_model::base::settings::FileVersion;
use lance_fuzz_model::ops::commit::Staging;
use lance_fuzz_model::ops::write::{
    Append, ChangeFileVersion, Create, Delete, External, Files, Overwrite, Recreate, Source, Update,
};

use super::read;
use crate::prelude::*;

pub fn file_version(version: FileVersion) -> LanceFileVersion {
    match version {
        FileVersion::V2_0 => LanceFileVersion::V2_0,
        FileVersion::V2_1 => LanceFileVersion::V2_1,
        FileVersion::V2_2 => LanceFileVersion::V2_2,
        FileVersion::V2_3 => LanceFileVersion::V2_3,
    }
}

/// There must be at least one batch.
pub fn reader(batches: Vec<RecordBatch>) -> Box<dyn RecordBatchReader + Send> {
    let schema = batches[0].schema();
    let batches = batches.into_iter().map(Ok);
    Box::new(RecordBatchIterator::new(batches, schema))
}

/// Sets the op's `max_rows_per_file` and its other options for files.
pub fn with_options(mut params: WriteParams, max_rows: Option<u32>, files: &Files) -> WriteParams {
    params.max_rows_per_file = size_or(max_rows, params.max_rows_per_file);
    params.max_bytes_per_file = size_or(files.max_bytes_per_file, params.max_bytes_per_file);
    if files.data_cache_bytes.or(files.max_page_bytes).is_some() {
        params.file_writer_options = Some(FileWriterOptions {
            data_cache_bytes: files.data_cache_bytes.map(u64::from),
            max_page_bytes: files.max_page_bytes.map(u64::from),
            ..FileWriterOptions::default()
        });
    }
    match files.external_blob_mode {
        Some(External::Reference) => params.allow_external_blob_outside_bases = true,
        Some(External::Ingest) => params.external_blob_mode = ExternalBlobMode::Ingest,
        None => {}
    }
    params
}

/// The op's rows.
pub fn contents(harness: &Harness, op: &(impl Clone + Into<Op>)) -> Result<Vec<RecordBatch>> {
    let op = op.clone().into();
    let source = Source::of(&op, &harness.model.table)?;
    let folder = source.external.map(|_| harness.store.blob_folder());
    let folder = folder.transpose().map_err(Mismatch::harness)?;
    Ok(encode::source(&source, folder)?)
}

pub fn create(harness: &mut Harness, op: &Create) -> Result<()> {
    create_with(harness, op, harness.store.write_params())
}

pub fn recreate(harness: &mut Harness, op: &Recreate) -> Result<()> {
    let old = harness.handle()?;
    harness.call(async {
        old.object_store(None)
            .await?
            .remove_dir_all(old.branch_location().path)
            .await
    })?;
    harness.store.forget_table();
    super::refs::forget_table(harness);
    let params = WriteParams {
        session: Some(old.session()),
        ..harness.store.write_params()
    };
    create_with(harness, &Create(op.0.clone()), params)
}

fn create_with(harness: &mut Harness, op: &Create, mut params: WriteParams) -> Result<()> {
    let settings = &harness.model.settings;
    params.data_storage_version = Some(file_version(settings.data_storage_version));
    params.enable_stable_row_ids = settings.enable_stable_row_ids;
    let params = with_options(params, op.max_rows_per_file, &op.files);
    let (rows, uri) = (reader(contents(harness, op)?), harness.store.uri.clone());
    harness.dataset = Some(harness.call(Dataset::write(rows, uri.as_str(), Some(params)))?);
    Ok(())
}

pub fn in_mode(mode: WriteMode) -> WriteParams {
    WriteParams {
        mode,
        ..WriteParams::default()
    }
}

pub fn overwrite_params(op: &Overwrite) -> WriteParams {
    let params = in_mode(WriteMode::Overwrite);
    with_options(params, op.max_rows_per_file, &op.files)
}

pub fn overwrite(harness: &mut Harness, op: &Overwrite) -> Result<()> {
    write_over(harness, contents(harness, op)?, overwrite_params(op))
}

/// Writes back the very arrays that Lance returned, with their slicing and their values under NULL.
pub fn change_file_version(harness: &mut Harness, op: &ChangeFileVersion) -> Result<()> {
    let batches = read::batches(harness, &harness.handle()?.scan())?;
    let mut params = in_mode(WriteMode::Overwrite);
    params.data_storage_version = Some(file_version(op.data_storage_version));
    write_over(harness, batches, params)
}

fn write_over(harness: &mut Harness, batches: Vec<RecordBatch>, params: WriteParams) -> Result<()> {
    let request = Dataset::write(reader(batches), Arc::new(harness.handle()?), Some(params));
    harness.dataset = Some(harness.call(request)?);
    Ok(())
}

pub fn append_params(op: &Append) -> WriteParams {
    let mut params = in_mode(WriteMode::Append);
    params.data_storage_version = op.data_storage_version.map(file_version);
    with_options(params, op.max_rows_per_file, &op.files)
}

pub fn append(harness: &mut Harness, op: &Append) -> Result<()> {
    let (rows, params) = (reader(contents(harness, op)?), append_params(op));
    harness.change(async |dataset| dataset.append(rows, Some(params)).await)
}

pub fn delete(harness: &mut Harness, op: &Delete) -> Result<Reported> {
    let filter = harness.sql(&op.filter)?;
    let result = harness.change(async |dataset| dataset.delete(&filter).await)?;
    Ok(vec![("deleted", result.num_deleted_rows)])
}

pub fn truncate(harness: &mut Harness) -> Result<()> {
    harness.change(async |dataset| dataset.truncate_table().await)
}

pub fn update(harness: &mut Harness, op: &Update) -> Result<Reported> {
    let table = harness.table();
    let filter = harness.optional_sql(op.filter.as_ref())?;
    let mut assignments = Vec::new();
    for (name, value) in &op.set {
        let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
        assignments.push((name, value));
    }
    let staged = harness.model.concurrency.committing.as_ref();
    let is_run_once = staged.is_some_and(|staged| staged.staging != Staging::Retrying);
    let updated = harness.change(async |dataset| {
        let mut builder = UpdateBuilder::new(Arc::new(dataset.clone()));
        if is_run_once {
            builder = builder.conflict_retries(0);
        }
        if let Some(filter) = &filter {
            builder = builder.update_where(filter)?;
        }
        for (name, value) in &assignments {
            builder = builder.set(&name.0, value)?;
        }
        if let Some(version) = op.data_storage_version {
            builder = builder.data_storage_version(file_version(version));
        }
        let result = builder.build()?.execute().await?;
        *dataset = Arc::unwrap_or_clone(result.new_dataset);
        Ok(result.rows_updated)
    })?;
    Ok(vec![("updated", updated)])
}
