// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete, update and merge_insert.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use lance::Dataset;
use lance::dataset::write::merge_insert::SourceDedupeBehavior;
use lance::dataset::{
    MergeInsertBuilder, UpdateBuilder, WhenMatched, WhenNotMatched, WhenNotMatchedBySource,
    WriteMode, WriteParams,
};
use lance_file::version::LanceFileVersion;
use lance_fuzz_model::case::FileVersion;
use lance_fuzz_model::op::write::{Append, BySource, Delete, Fill, Matched, MergeInsert, Update};
use lance_fuzz_model::sql;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::Name;
use lance_fuzz_model::value::Row;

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
fn reader(batches: Vec<RecordBatch>) -> Box<dyn RecordBatchReader + Send> {
    let schema = batches[0].schema();
    Box::new(RecordBatchIterator::new(
        batches.into_iter().map(Ok),
        schema,
    ))
}

fn with_file_rows(mut params: WriteParams, file_rows: Option<u32>) -> WriteParams {
    params.max_rows_per_file = file_rows.map_or(params.max_rows_per_file, |rows| rows as usize);
    params
}

fn contents(op: &Fill) -> Result<Vec<RecordBatch>, Failure> {
    Ok(encode::batches(&op.schema, &op.rows, op.batch_rows)?)
}

pub fn create(trial: &mut Trial, op: &Fill) -> Result<(), Failure> {
    let (store, settings) = (trial.store.clone(), &trial.model.settings);
    let params = WriteParams {
        data_storage_version: Some(file_version(settings.version)),
        enable_stable_row_ids: settings.stable_row_ids,
        ..with_file_rows(store.write_params(), op.file_rows)
    };
    let request = Dataset::write(reader(contents(op)?), store.uri.as_str(), Some(params));
    trial.dataset = Some(trial.call(request)?);
    Ok(())
}

pub fn overwrite(trial: &mut Trial, op: &Fill) -> Result<(), Failure> {
    replace(
        trial,
        contents(op)?,
        with_file_rows(WriteParams::default(), op.file_rows),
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

fn source(
    trial: &Trial,
    columns: &[Name],
    rows: &[Row],
    batch_rows: Option<u32>,
) -> Result<Vec<RecordBatch>, Failure> {
    let table = &trial.model.table;
    let fields = pick(&table.schema, &table.positions(columns)?);
    Ok(encode::batches(&fields, rows, batch_rows)?)
}

pub fn append(trial: &mut Trial, op: &Append) -> Result<(), Failure> {
    let rows = reader(source(trial, &op.columns, &op.rows, op.batch_rows)?);
    let params = with_file_rows(WriteParams::default(), op.file_rows);
    change(trial, async |dataset| {
        dataset.append(rows, Some(params)).await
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
    let updated = change(trial, async |dataset| {
        let mut builder = UpdateBuilder::new(Arc::new(dataset.clone()));
        if let Some(filter) = &filter {
            builder = builder.update_where(filter)?;
        }
        for (name, value) in &assignments {
            builder = builder.set(&name.0, value)?;
        }
        let result = builder.build()?.execute().await?;
        *dataset = Arc::unwrap_or_clone(result.new_dataset);
        Ok(result.rows_updated)
    })?;
    Ok(vec![("updated", updated)])
}

pub fn merge_insert(trial: &mut Trial, op: &MergeInsert) -> Result<Reported, Failure> {
    let batches = source(trial, &op.columns, &op.rows, op.batch_rows)?;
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
    let stats = change(trial, async |dataset| {
        let by_source = match (&delete_if, &op.by_source) {
            (Some(filter), _) => WhenNotMatchedBySource::delete_if(dataset, filter)?,
            (None, BySource::Delete) => WhenNotMatchedBySource::Delete,
            (None, _) => WhenNotMatchedBySource::Keep,
        };
        let on = op.on.iter().map(|name| name.0.clone()).collect();
        let job = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), on)?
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
            .try_build()?;
        let (merged, stats) = job.execute_batches(batches).await?;
        *dataset = Arc::unwrap_or_clone(merged);
        Ok(stats)
    })?;
    Ok(vec![
        ("inserted", stats.num_inserted_rows),
        ("updated", stats.num_updated_rows),
        ("deleted", stats.num_deleted_rows),
        ("skipped", stats.num_skipped_duplicates),
    ])
}
