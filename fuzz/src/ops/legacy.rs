// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A copy of the table in the legacy format, in memory, which stands in for it during the op.

use std::mem::replace;
use std::sync::Arc;

use lance::Dataset;
use lance::dataset::WriteParams;
use lance::dataset::optimize::{CompactionOptions, compact_files};
use lance_file::version::LanceFileVersion;
use lance_fuzz_model::check::rows;
use lance_fuzz_model::finding::{Check, Kind};
use lance_fuzz_model::op::legacy::Legacy;
use lance_fuzz_model::table::Table;

use super::{change, perform, read, write};
use crate::columnar::encode;
use crate::store::{CACHE_BYTES, empty_session};
use crate::trial::{Failure, Trial};

pub fn legacy(trial: &mut Trial, op: &Legacy) -> Result<(), Failure> {
    let (copy, plain) = (Legacy::copy(&trial.model.table), WriteParams::default());
    let params = WriteParams {
        data_storage_version: Some(LanceFileVersion::Legacy),
        max_rows_per_file: op
            .file_rows
            .map_or(plain.max_rows_per_file, |it| it as usize),
        max_rows_per_group: op
            .group_rows
            .map_or(plain.max_rows_per_group, |it| it as usize),
        session: Some(empty_session(CACHE_BYTES)),
        ..plain
    };
    let reader = write::reader(encode::batches(&copy.schema, &copy.rows, None)?);
    let dataset = trial.call(Box::pin(Dataset::write(reader, "memory://", Some(params))))?;
    let left = Arc::new(op.left(&trial.model.table));
    let table = replace(&mut trial.model.table, left);
    let handle = trial.dataset.replace(dataset);
    let result = on_copy(trial, op);
    (trial.model.table, trial.dataset) = (table, handle);
    result.map_err(|failure| match failure {
        Failure::Found(it) if it.symptom.kind() == Kind::WrongResult => {
            it.in_check(Check::Legacy).into()
        }
        other => other,
    })
}

fn on_copy(trial: &mut Trial, op: &Legacy) -> Result<(), Failure> {
    if let Some(filter) = read::filter_sql(trial, op.delete.as_ref())? {
        change(trial, async |dataset| {
            Box::pin(dataset.delete(&filter)).await
        })?;
    }
    if op.compact {
        let options = CompactionOptions::default();
        change(trial, async |dataset| {
            Box::pin(compact_files(dataset, options, None)).await
        })?;
    }
    let (mut copy, scanner) = (Table::clone(&trial.model.table), trial.scanner()?);
    let scanned = read::collect(trial, Check::Legacy, &scanner)?;
    rows::same_multiset(Check::Legacy, &copy.schema, &copy.rows, &scanned)?;
    copy.reorder(scanned.rows);
    trial.model.table = Arc::new(copy);
    op.reads()
        .try_for_each(|read| perform(trial, &read).map(drop))
}
