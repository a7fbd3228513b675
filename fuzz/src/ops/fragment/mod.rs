// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Appends, deletes and new columns, made fragment by fragment. Nothing here commits.

mod patch;

use arrow::array::AsArray;
use arrow::datatypes::{Schema as ArrowSchema, UInt64Type};
use lance::Dataset;
use lance::dataset::WriteParams;
use lance::dataset::fragment::FileFragment;
use lance::dataset::fragment::write::FragmentCreateBuilder;
use lance::dataset::transaction::{Operation, Transaction};
use lance_core::ROW_ADDR;
use lance_core::datatypes::Schema;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::fragment::{FragmentAddColumn, FragmentDelete, Via};
use lance_fuzz_model::op::write::Append;
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Name;

use super::{schema, write};
use crate::trial::{Failure, Trial};

type Staged = Result<Option<Transaction>, Failure>;

pub fn transaction(trial: &mut Trial, op: &Op) -> Staged {
    match op {
        Op::WriteColumns(op) => patch::stage(trial, op, Via::Replacement),
        Op::UpdateColumns(op) => patch::stage(trial, op, Via::Join),
        Op::Overlay(op) => patch::stage(trial, op, Via::Overlay),
        Op::FragmentAppend(op) => fragment_append(trial, op),
        Op::FragmentDelete(op) => fragment_delete(trial, op),
        Op::FragmentAddColumn(op) => fragment_add_column(trial, op),
        _ => Err(Mismatch::harness(format!("{} stages no transaction", op.kind())).into()),
    }
}

/// Offsets mean something only in the version that they were read from.
fn on_version_of(dataset: &Dataset, operation: Operation) -> Option<Transaction> {
    Some(Transaction::new(dataset.version().version, operation, None))
}

/// The dataset's own fields, ids included, in the order of the names.
fn columns(dataset: &Dataset, names: &[Name]) -> Schema {
    let fields = &dataset.schema().fields;
    let find = |name: &Name| fields.iter().find(|it| it.name == name.0).cloned();
    Schema {
        fields: names.iter().filter_map(find).collect(),
        ..Schema::default()
    }
}

fn fragment_append(trial: &mut Trial, op: &Append) -> Staged {
    let dataset = &trial.handle()?;
    let batches = write::contents(trial, &Op::Append(op.clone()))?;
    let version = op.version.unwrap_or(trial.model.table.version);
    let params = WriteParams {
        data_storage_version: Some(write::file_version(version)),
        ..write::with_options(trial.store.write_params(), op.file_rows, &op.files)
    };
    let (schema, rows) = (columns(dataset, &op.columns), write::reader(batches));
    let builder = FragmentCreateBuilder::new(dataset.uri());
    let builder = builder.schema(&schema).write_params(&params);
    let fragments = match op.file_rows {
        Some(_) => trial.call(builder.write_fragments(rows))?,
        None => vec![trial.call(builder.write(rows, None))?],
    };
    Ok(on_version_of(dataset, Operation::Append { fragments }))
}

fn fragment_delete(trial: &mut Trial, op: &FragmentDelete) -> Staged {
    let dataset = &trial.handle()?;
    let predicate = sql::predicate(&op.filter, &trial.model.table.schema, "")?;
    let (mut updated_fragments, mut deleted_fragment_ids) = (Vec::new(), Vec::new());
    for fragment in dataset.get_fragments() {
        let old = fragment.metadata().clone();
        let rest = match op.by_offset {
            true => delete_offsets(trial, fragment, &predicate)?,
            false => trial.call(fragment.delete(&predicate))?,
        };
        match rest {
            None => deleted_fragment_ids.push(old.id),
            Some(rest) if *rest.metadata() != old => updated_fragments.push(rest.into()),
            Some(_) => {}
        }
    }
    let operation = Operation::Delete {
        updated_fragments,
        deleted_fragment_ids,
        predicate,
    };
    Ok(on_version_of(dataset, operation))
}

fn delete_offsets(
    trial: &mut Trial,
    fragment: FileFragment,
    predicate: &str,
) -> Result<Option<FileFragment>, Failure> {
    let mut scanner = fragment.scan();
    scanner.with_row_address().filter(predicate)?;
    scanner.project::<&str>(&[])?;
    let batches = super::read::batches(trial, &scanner)?;
    let addresses = batches.iter().flat_map(|batch| {
        let addresses = batch[ROW_ADDR].as_primitive::<UInt64Type>();
        addresses.values().iter()
    });
    let offsets: Vec<_> = addresses.map(|address| *address as u32).collect();
    match offsets.is_empty() {
        true => Ok(Some(fragment)),
        false => trial.call(fragment.extend_deletions(offsets)),
    }
}

fn fragment_add_column(trial: &mut Trial, op: &FragmentAddColumn) -> Staged {
    let dataset = &trial.handle()?;
    let (mut fragments, mut schema) = (Vec::new(), dataset.schema().clone());
    for fragment in dataset.get_fragments() {
        let transform = schema::transform(&op.whole(), &trial.model.table.schema)?;
        let (fragment, wider) = trial.call(fragment.add_columns(transform, None, op.batch_rows))?;
        fragments.push(fragment);
        schema = wider;
    }
    if op.renumbered {
        schema = Schema::try_from(&ArrowSchema::from(&schema))?;
    }
    let operation = Operation::Merge {
        fragments,
        schema,
        preserves_nullability: op.preserves_nullability(),
    };
    Ok(on_version_of(dataset, operation))
}
