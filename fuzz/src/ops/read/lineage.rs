// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Row ids, addresses and the versions of rows: in scans, filters, takes and deltas.

use std::ops::RangeInclusive;

use lance::io::RecordBatchStream;
use lance_fuzz_model::ops::read::lineage::check::Numbered;
use lance_fuzz_model::ops::read::lineage::{Change, Span, System, check, positions};
use lance_fuzz_model::ops::read::projection::or_all;
use lance_fuzz_model::ops::read::{Delta, Lineage, SystemColumnFilter, TakeRows};

use super::{Query, answer, batches, collect, drain};
use crate::ops::refs::number_of;
use crate::prelude::*;

/// One system column of the table, which is the latest or an earlier one, in scan order.
fn numbers(harness: &mut Harness, check: Check, table: &Table, column: System) -> Result<Vec<u64>> {
    let mut dataset = harness.handle()?;
    if table.commit != harness.model.table.commit {
        let version = number_of(harness, table.commit)?;
        dataset = harness.check_out(&dataset, version)?;
    }
    let mut scanner = dataset.scan();
    scanner.project(&[column.to_string()])?;
    let mut answer = decode::answer(check, &batches(harness, &scanner)?)?;
    let numbers = check::split(check, &mut answer, column)?;
    if numbers.len() != table.rows.len() {
        let [expected, actual] = [table.rows.len(), numbers.len()].map(compare::count);
        let mismatch = Mismatch::new(check, Symptom::WrongCount, expected, actual);
        return Err(mismatch.at(format!("a scan of {column} alone")).into());
    }
    Ok(numbers)
}

/// The versions that Lance made during a span of the model's commits.
fn versions(harness: &Harness, span: Span) -> Verdict<RangeInclusive<u64>> {
    let version = |commit| {
        let version = harness.version_after(commit);
        version.ok_or_else(|| Mismatch::harness("a commit has no version"))
    };
    Ok(span.after.map_or(Ok(0), version)? + 1..=version(span.until)?)
}

pub fn lineage(harness: &mut Harness, op: &Lineage) -> Result<()> {
    let (table, past) = (harness.table(), harness.model.past(op.back));
    let past = Numbered {
        table: &past,
        numbers: &numbers(harness, Check::Lineage, &past, System::RowId)?,
    };

    let histories = check::row_histories(&table, past.table, op.filter.as_ref());
    let mut columns = vec!["*".to_owned()];
    columns.extend(System::LINEAGE.map(|column| column.to_string()));
    let set_up = |scanner: &mut Scanner, _| scanner.project(&columns).map(drop);
    Query::of(&op.filter).ask(harness, &set_up, &|harness, scanner, _| {
        let answer = collect(harness, Check::Lineage, scanner)?;
        let answer = harness.sabotage.lineage(answer);
        let versions = |span| versions(harness, span);
        Ok(check::lineage(&table, past, &histories, &versions, answer)?)
    })
}

pub fn take_rows(harness: &mut Harness, op: &TakeRows) -> Result<()> {
    let (table, past) = (harness.table(), harness.model.past(op.back));
    let old = numbers(harness, Check::TakeRows, &past, System::RowId)?;
    let asked = pick(&old, &positions(&op.offsets, old.len()));
    let now = Numbered {
        table: &table,
        numbers: &numbers(harness, Check::TakeRows, &table, System::RowId)?,
    };
    let (dataset, columns) = (harness.handle()?, or_all(&table, &op.columns));
    let projection = dataset.schema().project(&strings(&columns))?;
    let batch = harness.call(dataset.take_rows(&asked, projection))?;
    let answer = answer(harness, Check::TakeRows, &[batch])?;
    Ok(check::take_rows(now, op, &asked, &answer)?)
}

async fn changes(
    dataset: &Dataset,
    op: &Delta,
    range: [u64; 2],
) -> lance::Result<Vec<RecordBatch>> {
    let [begin, end] = range;
    let delta = match op.back {
        0 => dataset.delta().compared_against_version(begin),
        _ => (dataset.delta().with_begin_version(begin)).with_end_version(end),
    };
    let delta = delta.build()?;
    let stream = match op.rows {
        Change::Inserted => delta.get_inserted_rows().await?,
        Change::Updated => delta.get_updated_rows().await?,
        Change::Upserted => delta.get_upserted_rows().await?,
        Change::Deleted => delta.get_deleted_row_ids().await?,
    };
    drain(stream.schema(), stream).await
}

pub fn delta(harness: &mut Harness, op: &Delta) -> Result<()> {
    let (table, [begin, end]) = (harness.table(), harness.model.range(op));
    let [first, last] = [&begin, &end].map(|table| number_of(harness, table.commit));
    let batches = harness.call(changes(&harness.handle()?, op, [first?, last?]))?;
    let mut answer = decode::answer(Check::Delta, &batches)?;
    let ids = check::split(Check::Delta, &mut answer, System::RowId)?;
    // Lance should have refused the op, and the step reports that it did not.
    if !table.has_stable_row_ids {
        return Ok(());
    }
    let owner = if op.rows == Change::Deleted {
        let known = Numbered {
            table: &begin,
            numbers: &numbers(harness, Check::Delta, &begin, System::RowId)?,
        };
        answer = check::deleted_rows(known, &ids)?;
        &begin
    } else {
        check::split(Check::Delta, &mut answer, System::Created)?;
        check::split(Check::Delta, &mut answer, System::Updated)?;
        table.release.delta_source(&table, &end)
    };
    let changed = check::changed(&table, [&begin, &end], op.rows);
    let answer = harness.sabotage.answer(answer);
    Ok(check::delta(owner, &changed, &answer)?)
}

pub fn system_column_filter(harness: &mut Harness, op: &SystemColumnFilter) -> Result<()> {
    let (table, past) = (harness.table(), harness.model.past(op.back));
    let old = numbers(harness, Check::SystemColumnFilter, &past, op.source())?;
    let literals = pick(&old, &positions(&op.offsets, old.len()));
    let now = Numbered {
        table: &table,
        numbers: &numbers(harness, Check::SystemColumnFilter, &table, op.column)?,
    };
    let texts: Vec<_> = literals.iter().map(u64::to_string).collect();
    let test = op.sql(&texts.join(", "), &texts[0]);
    let sql = match harness.optional_sql(op.filter.as_ref())? {
        Some(rest) => format!("{test} AND ({rest})"),
        None => test,
    };
    let set_up = |scanner: &mut Scanner, _| scanner.filter(&sql).map(drop);
    let query = Query {
        is_take: op.is_take(),
        ..Query::of(&op.filter)
    };
    query.ask(harness, &set_up, &|harness, scanner, _| {
        let answer = collect(harness, Check::SystemColumnFilter, scanner)?;
        Ok(check::system_column_filter(now, op, &literals, &answer).at(&sql)?)
    })
}
