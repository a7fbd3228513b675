// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete and update.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use lance::Dataset;
use lance::dataset::{ExternalBlobMode, UpdateBuilder, WriteMode, WriteParams};
use lance_file::version::LanceFileVersion;
use lance_file::writer::FileWriterOptions;
use lance_fuzz_model::case::FileVersion;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::Staging;
use lance_fuzz_model::op::data::{External, Files};
use lance_fuzz_model::op::write::{Append, Delete, Fill, Update};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::sql;

use super::read::filter_sql;
use super::{Reported, change};
use crate::columnar::encode;
use crate::trial::{Failure, Trial};

pub fn file_version(version: FileVersion) -> LanceFileVersion {
    match version {
        FileVersion::V2_0 => LanceFileVersion::V2_0,
        FileVersion::V2_1 => LanceFileVersion::V2_1,
        FileVersion::V2_2 => LanceFileVersion::V2_2,
        FileVersion::V2_3 => LanceFileVersion::V2_3,
    }
}

/// There is at least one batch.
pub fn reader(batches: Vec<RecordBatch>) -> Box<dyn RecordBatchReader + Send> {
    let schema = batches[0].schema();
    Box::new(RecordBatchIterator::new(
        batches.into_iter().map(Ok),
        schema,
    ))
}

pub fn with_options(mut params: WriteParams, file_rows: Option<u32>, files: &Files) -> WriteParams {
    params.max_rows_per_file = file_rows.map_or(params.max_rows_per_file, |rows| rows as usize);
    params.max_bytes_per_file = files
        .file_bytes
        .map_or(params.max_bytes_per_file, |bytes| bytes as usize);
    params.file_writer_options =
        files
            .cache_bytes
            .or(files.page_bytes)
            .map(|_| FileWriterOptions {
                data_cache_bytes: files.cache_bytes.map(u64::from),
                max_page_bytes: files.page_bytes.map(u64::from),
                ..FileWriterOptions::default()
            });
    params.allow_external_blob_outside_bases = files.external == Some(External::Reference);
    if files.external == Some(External::Ingest) {
        params.external_blob_mode = ExternalBlobMode::Ingest;
    }
    params
}

/// The op's rows.
pub fn contents(trial: &Trial, op: &Op) -> Result<Vec<RecordBatch>, Failure> {
    let source = Source::of(op, &trial.model.table)?;
    let folder = source
        .external
        .map(|_| trial.store.blob_folder())
        .transpose();
    Ok(encode::source(&source, folder.map_err(Mismatch::harness)?)?)
}

pub fn create(trial: &mut Trial, op: &Fill, batches: Vec<RecordBatch>) -> Result<(), Failure> {
    let (store, settings) = (trial.store.clone(), &trial.model.settings);
    let params = WriteParams {
        data_storage_version: Some(file_version(settings.version)),
        enable_stable_row_ids: settings.stable_row_ids,
        ..with_options(store.write_params(), op.file_rows, &op.files)
    };
    let request = Dataset::write(reader(batches), store.uri.as_str(), Some(params));
    trial.dataset = Some(trial.call(request)?);
    Ok(())
}

pub fn overwrite(trial: &mut Trial, op: &Fill, batches: Vec<RecordBatch>) -> Result<(), Failure> {
    replace(
        trial,
        batches,
        with_options(WriteParams::default(), op.file_rows, &op.files),
    )
}

pub fn replace(
    trial: &mut Trial,
    batches: Vec<RecordBatch>,
    params: WriteParams,
) -> Result<(), Failure> {
    let params = WriteParams {
        mode: WriteMode::Overwrite,
        ..params
    };
    let request = Dataset::write(reader(batches), Arc::new(trial.handle()?), Some(params));
    trial.dataset = Some(trial.call(request)?);
    Ok(())
}

pub fn append_params(op: &Append) -> WriteParams {
    WriteParams {
        mode: WriteMode::Append,
        data_storage_version: op.version.map(file_version),
        ..with_options(WriteParams::default(), op.file_rows, &op.files)
    }
}

pub fn append(trial: &mut Trial, op: &Append, batches: Vec<RecordBatch>) -> Result<(), Failure> {
    let params = append_params(op);
    change(trial, async |dataset| {
        dataset.append(reader(batches), Some(params)).await
    })
}

pub fn delete(trial: &mut Trial, op: &Delete) -> Result<Reported, Failure> {
    let filter = sql::predicate(&op.filter, &trial.model.table.schema, "")?;
    let result = change(trial, async |dataset| dataset.delete(&filter).await)?;
    Ok(vec![("deleted", result.num_deleted_rows)])
}

pub fn update(trial: &mut Trial, op: &Update) -> Result<Reported, Failure> {
    let table = trial.model.table.clone();
    let filter = filter_sql(trial, op.filter.as_ref())?;
    let mut assignments = Vec::new();
    for (name, value) in &op.set {
        assignments.push((
            name,
            sql::expr(value, &table.field(name)?.ty, &table.schema)?,
        ));
    }
    let staged = trial.model.rivals.committing.as_ref();
    let is_run_once = staged.is_some_and(|it| it.staging != Staging::Retrying);
    let updated = change(trial, async |dataset| {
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
        if let Some(version) = op.version {
            builder = builder.data_storage_version(file_version(version));
        }
        let result = builder.build()?.execute().await?;
        *dataset = Arc::unwrap_or_clone(result.new_dataset);
        Ok(result.rows_updated)
    })?;
    Ok(vec![("updated", updated)])
}
