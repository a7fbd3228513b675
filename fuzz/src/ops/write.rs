// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete, update and merge_insert.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use lance::Dataset;
use lance::dataset::write::merge_insert::SourceDedupeBehavior;
use lance::dataset::{
    CommitBuilder, DeleteBuilder, ExternalBlobMode, InsertBuilder, MergeInsertBuilder,
    MergeInsertJob, MergeStats, UpdateBuilder, WhenMatched, WhenNotMatched, WhenNotMatchedBySource,
    WriteMode, WriteParams,
};
use lance_file::version::LanceFileVersion;
use lance_file::writer::FileWriterOptions;
use lance_fuzz_model::case::FileVersion;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::Staging;
use lance_fuzz_model::op::data::{External, Files};
use lance_fuzz_model::op::write::{Append, BySource, Delete, Fill, Matched, MergeInsert, Update};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::sql;
use lance_index::mem_wal::CompactedSsTable;

use super::commit::Uncommitted;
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

fn merge_job(
    trial: &mut Trial,
    op: &MergeInsert,
    compacted: Vec<CompactedSsTable>,
) -> Result<MergeInsertJob, Failure> {
    let schema = &trial.model.table.schema;
    let matched = match &op.matched {
        Matched::Keep => WhenMatched::DoNothing,
        Matched::Update => WhenMatched::UpdateAll,
        Matched::UpdateIf(condition) => WhenMatched::UpdateIf(sql::condition(condition, schema)?),
        Matched::Delete => WhenMatched::Delete,
        Matched::Fail => WhenMatched::Fail,
    };
    let delete_if = match &op.by_source {
        BySource::DeleteIf(filter) => Some(sql::predicate(filter, schema, "")?),
        _ => None,
    };
    change(trial, async |dataset| {
        let by_source = match (&delete_if, &op.by_source) {
            (Some(filter), _) => WhenNotMatchedBySource::delete_if(dataset, filter)?,
            (None, BySource::Delete) => WhenNotMatchedBySource::Delete,
            (None, _) => WhenNotMatchedBySource::Keep,
        };
        let named = op.on.iter().filter(|_| !op.by_primary_key);
        let on = named.map(|name| name.0.clone()).collect();
        let mut builder = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), on)?;
        if let Some(version) = op.version {
            builder.data_storage_version(file_version(version));
        }
        builder
            .when_matched(matched)
            .when_not_matched(match op.insert {
                true => WhenNotMatched::InsertAll,
                false => WhenNotMatched::DoNothing,
            })
            .when_not_matched_by_source(by_source)
            .source_dedupe_behavior(match op.first_seen {
                true => SourceDedupeBehavior::FirstSeen,
                false => SourceDedupeBehavior::Fail,
            })
            .use_index(!op.ignore_index)
            .mark_sstables_as_compacted(compacted)
            .try_build()
    })
}

pub fn merge_insert(
    trial: &mut Trial,
    op: &MergeInsert,
    batches: Vec<RecordBatch>,
    compacted: Vec<CompactedSsTable>,
) -> Result<Reported, Failure> {
    let job = merge_job(trial, op, compacted)?;
    let (merged, stats) = trial.call(job.execute_batches(batches))?;
    trial.dataset = Some(Arc::unwrap_or_clone(merged));
    Ok(merge_counts(&stats))
}

fn merge_counts(stats: &MergeStats) -> Reported {
    vec![
        ("inserted", stats.num_inserted_rows),
        ("updated", stats.num_updated_rows),
        ("deleted", stats.num_deleted_rows),
        ("skipped", stats.num_skipped_duplicates),
    ]
}

/// Writes the op's files, and commits nothing.
pub fn uncommitted(trial: &mut Trial, op: &Op) -> Result<Uncommitted, Failure> {
    let dataset = Arc::new(trial.handle()?);
    let insert = |trial: &mut Trial, params| {
        let (builder, batches) = (InsertBuilder::new(dataset.clone()), contents(trial, op)?);
        let transaction = trial.call(builder.with_params(&params).execute_uncommitted(batches))?;
        Ok(Uncommitted::from(Some(transaction)))
    };
    let (transaction, rows, reported) = match op {
        Op::Append(op) => return insert(trial, append_params(op)),
        Op::Overwrite(op) => {
            let params = WriteParams {
                mode: WriteMode::Overwrite,
                ..WriteParams::default()
            };
            return insert(trial, with_options(params, op.file_rows, &op.files));
        }
        Op::Delete(op) => {
            let filter = sql::predicate(&op.filter, &trial.model.table.schema, "")?;
            let done =
                trial.call(DeleteBuilder::new(dataset.clone(), filter).execute_uncommitted())?;
            (
                done.transaction,
                done.affected_rows,
                vec![("deleted", done.num_deleted_rows)],
            )
        }
        Op::MergeInsert(merge) => {
            let (batches, job) = (contents(trial, op)?, merge_job(trial, merge, Vec::new())?);
            let done = trial.call(job.execute_uncommitted_batches(batches))?;
            (
                done.transaction,
                done.affected_rows,
                merge_counts(&done.stats),
            )
        }
        _ => return Err(Mismatch::harness(format!("{} stages no transaction", op.kind())).into()),
    };
    Ok(Uncommitted {
        transaction: Some(transaction),
        set_up: Box::new(|builder| {
            rows.into_iter()
                .fold(builder, CommitBuilder::with_affected_rows)
        }),
        reported,
    })
}
