// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A large column, which is made, written and compared one batch at a time.

use std::iter::repeat_n;

use arrow::array::{
    ArrayRef, AsArray, BinaryArray, FixedSizeListArray, Float32Array, Int32Array, ListArray,
    RecordBatchIterator, RecordBatchReader, StringArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field as ArrowField, Int32Type};
use lance::dataset::optimize::compact_files;
use lance::dataset::{MergeInsertBuilder, WhenMatched};
use lance::index::DatasetIndexExt;
use lance_fuzz_model::ops::size::{Cells, LargeColumn};
use lance_index::IndexType;
use lance_index::scalar::ScalarIndexParams;
use tempfile::TempDir;

use crate::ops::write::file_version;
use crate::prelude::*;
use crate::process::watchdog;
use crate::store::cold_session;

fn cells(op: &LargeColumn, ids: &[i32]) -> ArrayRef {
    let (bytes, items) = (op.cell_bytes as usize, op.cell_bytes as usize / 4);
    let letters = ids.iter().map(|id| b'a' + (id % 26) as u8);
    let item = |ty| Arc::new(ArrowField::new_list_field(ty, true));
    let offsets = |length| OffsetBuffer::from_lengths(repeat_n(length, ids.len()));
    let text = || {
        Vec::from_iter(letters.clone().map(|letter| vec![letter; bytes]))
            .concat()
            .into()
    };
    match op.cells {
        Cells::Binary => Arc::new(BinaryArray::new(offsets(bytes), text(), None)),
        Cells::Utf8 => Arc::new(StringArray::new(offsets(bytes), text(), None)),
        Cells::List => {
            let values =
                Vec::from_iter(letters.map(|letter| vec![i32::from(letter); items])).concat();
            Arc::new(ListArray::new(
                item(DataType::Int32),
                offsets(items),
                Arc::new(Int32Array::from(values)),
                None,
            ))
        }
        Cells::Vector => {
            let values =
                Vec::from_iter(letters.map(|letter| vec![f32::from(letter); items])).concat();
            Arc::new(FixedSizeListArray::new(
                item(DataType::Float32),
                items as i32,
                Arc::new(Float32Array::from(values)),
                None,
            ))
        }
    }
}

fn source(op: &LargeColumn, rows: u32) -> Result<Box<dyn RecordBatchReader + Send>> {
    let (op, step) = (op.clone(), op.batch_rows());
    let batch = move |ids: Vec<i32>| {
        let (cells, ids) = (
            cells(&op, &ids),
            Arc::new(Int32Array::from(ids)) as ArrayRef,
        );
        RecordBatch::try_from_iter([("id", ids), ("cell", cells)])
    };
    let schema = batch(Vec::new()).map_err(Mismatch::harness)?.schema();
    let starts = (0..rows).step_by(step as usize);
    let batches =
        starts.map(move |start| batch((start as i32..rows.min(start + step) as i32).collect()));
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

pub fn large_column(harness: &mut Harness, op: &LargeColumn) -> Result<()> {
    let folder = TempDir::with_prefix("lance-fuzz-").map_err(Mismatch::harness)?;
    let (uri, settings) = (folder.path().display().to_string(), &harness.model.settings);
    let params = WriteParams {
        data_storage_version: Some(file_version(settings.data_storage_version)),
        enable_stable_row_ids: settings.enable_stable_row_ids,
        max_rows_per_file: op.max_rows_per_file() as usize,
        session: Some(cold_session()),
        ..WriteParams::default()
    };
    let first = if op.upsert {
        op.rows.min(LargeColumn::FIRST_ROWS)
    } else {
        op.rows
    };
    let mut dataset = harness.call(Dataset::write(
        source(op, first)?,
        uri.as_str(),
        Some(params),
    ))?;
    if op.index {
        let params = ScalarIndexParams::default();
        harness.call(async {
            dataset
                .create_index_builder(&["id"], IndexType::BTree, &params)
                .await
        })?;
    }
    if op.upsert {
        let all = source(op, op.rows)?;
        let (merged, _) = harness.call(async {
            let mut builder = MergeInsertBuilder::try_new(dataset.into(), vec!["id".to_owned()])?;
            builder
                .when_matched(WhenMatched::UpdateAll)
                .try_build()?
                .execute_reader(all)
                .await
        })?;
        dataset = Arc::unwrap_or_clone(merged);
    }
    if op.compact {
        watchdog::restart_step();
        harness.call(compact_files(&mut dataset, Default::default(), None))?;
    }
    watchdog::restart_step();
    read_back(harness, op, &dataset)
}

fn read_back(harness: &mut Harness, op: &LargeColumn, dataset: &Dataset) -> Result<()> {
    let mut stream = harness.call(dataset.scan().try_into_stream())?;
    let mut ids = Vec::new();
    while let Some(batch) = harness.call(stream.try_next())? {
        ids.extend(ids_if_right(harness, op, &batch)?);
    }
    let ends = [ids.len().saturating_sub(1) as u64, 0];
    let taken = harness.call(dataset.take(&ends, dataset.schema().clone()))?;
    ids_if_right(harness, op, &taken).at("a take")?;
    let rows =
        |ids: Vec<i32>| Vec::from_iter(ids.into_iter().map(|id| vec![Value::Int(id.into())]));
    let actual = harness.sabotage.answer(Answer {
        schema: vec![Field::new("id", Type::Int32)],
        rows: rows(ids),
    });
    Ok(compare::same_multiset(
        Check::LargeColumn,
        &actual.schema,
        &rows((0..op.rows as i32).collect()),
        &actual,
    )?)
}

fn ids_if_right(harness: &Harness, op: &LargeColumn, batch: &RecordBatch) -> Verdict<Vec<i32>> {
    let ids = batch["id"].as_primitive::<Int32Type>().values();
    let shift = i32::from(harness.sabotage == Sabotage::StaleValue);
    let is_wrong =
        |(at, id): &(usize, &i32)| *batch["cell"].slice(*at, 1) != *cells(op, &[*id + shift]);
    match ids.iter().enumerate().find(is_wrong) {
        Some((_, id)) => Err(Mismatch::new(
            Check::LargeColumn,
            Symptom::WrongCell,
            "the cell that was written",
            "another",
        )
        .at(format!("row {id}"))),
        None => Ok(ids.to_vec()),
    }
}
