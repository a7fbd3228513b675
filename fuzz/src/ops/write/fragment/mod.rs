// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Appends, deletes and new columns, made fragment by fragment. Nothing here commits.

mod parts;
mod patch;

use arrow::array::AsArray;
use arrow::datatypes::{Schema as ArrowSchema, UInt64Type};
use lance::dataset::fragment::FileFragment;
use lance::dataset::fragment::write::FragmentCreateBuilder;
use lance::dataset::transaction::{Operation, Transaction};
use lance_core::ROW_ADDR;
use lance_core::datatypes::Schema;
use lance_fuzz_model::ops::schema::FragmentAddColumn;
use lance_fuzz_model::ops::write::{Append, FragmentDelete, Via};

use super::{contents, file_version, reader, with_options};
use crate::ops::read;
use crate::ops::schema::columns::transform;
use crate::prelude::*;

pub fn transaction(harness: &mut Harness, op: &Op) -> Result<Transaction> {
    let operation = match op {
        Op::WriteColumns(op) => patch::operation(harness, op, Via::Replacement),
        Op::UpdateColumns(op) => patch::operation(harness, op, Via::Join),
        Op::Overlay(op) => patch::operation(harness, op, Via::Overlay),
        Op::FragmentAppend(op) => append(harness, op),
        Op::FragmentDelete(op) => delete(harness, op),
        Op::FragmentAddColumn(op) => add_column(harness, op),
        _ => Err(Mismatch::harness(format!("{} stages no transaction", op.kind())).into()),
    }?;
    // Offsets mean something only in the version that they were read from.
    Ok(Transaction::new(harness.version(), operation, None))
}

/// The dataset's own fields, ids included, in the order of the names.
fn columns(dataset: &Dataset, names: &[Name]) -> Schema {
    let fields = &dataset.schema().fields;
    let find = |name: &Name| fields.iter().find(|field| field.name == name.0).cloned();
    Schema {
        fields: names.iter().filter_map(find).collect(),
        ..Schema::default()
    }
}

fn append(harness: &mut Harness, op: &Append) -> Result<Operation> {
    let (dataset, table) = (harness.handle()?, harness.table());
    let mut params = harness.store.write_params();
    let version = op.data_storage_version.unwrap_or(table.version);
    params.data_storage_version = Some(file_version(version));
    let params = with_options(params, op.max_rows_per_file, &op.files);
    let schema = columns(&dataset, &op.columns);
    let rows = reader(contents(harness, op)?);
    let builder = FragmentCreateBuilder::new(dataset.uri());
    let builder = builder.schema(&schema).write_params(&params);
    let fragments = match op.max_rows_per_file {
        Some(_) => harness.call(builder.write_fragments(rows))?,
        None => vec![harness.call(builder.write(rows, None))?],
    };
    Ok(Operation::Append { fragments })
}

fn delete(harness: &mut Harness, op: &FragmentDelete) -> Result<Operation> {
    let (dataset, predicate) = (harness.handle()?, harness.sql(&op.filter)?);
    let (mut updated_fragments, mut deleted_fragment_ids) = (Vec::new(), Vec::new());
    for fragment in dataset.get_fragments() {
        let old = fragment.metadata().clone();
        let rest = match op.by_offset {
            true => delete_offsets(harness, fragment, &predicate)?,
            false => harness.call(fragment.delete(&predicate))?,
        };
        match rest {
            None => deleted_fragment_ids.push(old.id),
            Some(rest) if *rest.metadata() != old => updated_fragments.push(rest.into()),
            Some(_) => {}
        }
    }
    Ok(Operation::Delete {
        updated_fragments,
        deleted_fragment_ids,
        predicate,
    })
}

fn delete_offsets(
    harness: &mut Harness,
    fragment: FileFragment,
    predicate: &str,
) -> Result<Option<FileFragment>> {
    let mut scanner = fragment.scan();
    scanner.with_row_address().filter(predicate)?;
    scanner.project::<&str>(&[])?;
    let batches = read::batches(harness, &scanner)?;
    let addresses = batches.iter().map(|batch| &batch[ROW_ADDR]);
    let addresses = addresses.flat_map(|column| column.as_primitive::<UInt64Type>().values());
    let offsets: Vec<_> = addresses.map(|address| *address as u32).collect();
    match offsets.is_empty() {
        true => Ok(Some(fragment)),
        false => harness.call(fragment.extend_deletions(offsets)),
    }
}

fn add_column(harness: &mut Harness, op: &FragmentAddColumn) -> Result<Operation> {
    let dataset = &harness.handle()?;
    let (mut fragments, mut schema) = (Vec::new(), dataset.schema().clone());
    for fragment in dataset.get_fragments() {
        let transform = transform(&op.whole(), &harness.model.table.schema)?;
        let (fragment, wider) =
            harness.call(fragment.add_columns(transform, None, op.batch_size))?;
        fragments.push(fragment);
        schema = wider;
    }
    if op.renumber_fields {
        schema = Schema::try_from(&ArrowSchema::from(&schema))?;
    }
    Ok(Operation::Merge {
        fragments,
        schema,
        preserves_nullability: op.preserves_nullability(),
    })
}
