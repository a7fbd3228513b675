// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A copy of the table in the legacy format, in memory, which stands in for it during the op.

use lance::dataset::optimize::{CompactionOptions, compact_files};
use lance_file::version::LanceFileVersion;
use lance_fuzz_model::ops::read::LegacyCopy;

use crate::ops::{perform, read, write};
use crate::prelude::*;
use crate::store::cold_session;

pub fn legacy_copy(harness: &mut Harness, op: &LegacyCopy) -> Result<()> {
    let (table, plain) = (harness.table(), WriteParams::default());
    let params = WriteParams {
        data_storage_version: Some(LanceFileVersion::Legacy),
        max_rows_per_file: size_or(op.max_rows_per_file, plain.max_rows_per_file),
        max_rows_per_group: size_or(op.max_rows_per_group, plain.max_rows_per_group),
        session: Some(cold_session()),
        ..plain
    };
    let copy = LegacyCopy::copy(&table);
    let reader = write::reader(encode::batches(&copy.schema, &copy.rows, None)?);
    let dataset = harness.call(Box::pin(Dataset::write(reader, "memory://", Some(params))))?;
    let left = Arc::new(op.left(&table));
    match harness.with_table(left, dataset, |harness| on_copy(harness, op)) {
        Err(Failure::Found(mismatch)) if mismatch.symptom.kind() == Kind::WrongResult => {
            Err(mismatch.in_check(Check::LegacyCopy).into())
        }
        result => result,
    }
}

fn on_copy(harness: &mut Harness, op: &LegacyCopy) -> Result<()> {
    if let Some(filter) = harness.optional_sql(op.delete.as_ref())? {
        harness.change(async |dataset| Box::pin(dataset.delete(&filter)).await)?;
    }
    if op.compact {
        let options = CompactionOptions::default();
        harness.change(async |dataset| Box::pin(compact_files(dataset, options, None)).await)?;
    }
    if let Some(index) = op.new_index() {
        perform(harness, &Op::CreateIndex(index))?;
    }
    let (mut copy, scanner) = (Table::clone(&harness.model.table), harness.scanner()?);
    let scanned = read::collect(harness, Check::LegacyCopy, &scanner)?;
    compare::same_multiset(Check::LegacyCopy, &copy.schema, &copy.rows, &scanned)?;
    copy.reorder(scanned.rows);
    harness.model.table = Arc::new(copy);
    op.reads()
        .try_for_each(|read| perform(harness, &read).map(drop))
}
