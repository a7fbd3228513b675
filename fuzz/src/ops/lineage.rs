// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Row ids, addresses and the versions of rows: in scans, filters, takes and deltas.

use std::ops::RangeInclusive;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::scanner::Scanner;
use lance::io::RecordBatchStream;
use lance_fuzz_model::check::lineage::{self, Numbered, Span};
use lance_fuzz_model::check::read::or_all;
use lance_fuzz_model::check::{Answer, rows};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::lineage::{Address, Change, Delta, Lineage, System, TakeRows, positions};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::table::{Table, pick};

use super::history::number_of;
use super::read::{Query, batches, collect, filter_sql};
use crate::columnar::decode;
use crate::trial::{Failure, Trial};

fn decoded(check: Check, batches: &[RecordBatch]) -> Result<Answer, Mismatch> {
    decode::answer(check, batches[0].schema().fields(), batches)
}

/// The last version that the op of this tick made.
fn version_of(trial: &Trial, tick: Tick) -> Result<u64, Mismatch> {
    let last = trial.versions.get(&tick).map(|it| *it.end());
    last.ok_or_else(|| Mismatch::harness("a commit has no version"))
}

/// One system column of the table, which is the latest or an earlier one, in scan order.
fn numbers(
    trial: &mut Trial,
    check: Check,
    table: &Table,
    column: System,
) -> Result<Vec<u64>, Failure> {
    let mut dataset = trial.handle()?;
    if table.tick != trial.model.table.tick {
        let version = number_of(trial, table.tick)?;
        dataset = trial.call(dataset.checkout_version(version))?;
    }
    let mut scanner = dataset.scan();
    scanner.project(&[column.to_string()])?;
    let mut answer = decoded(check, &batches(trial, &scanner)?)?;
    let numbers = lineage::split(check, &mut answer, column)?;
    if numbers.len() != table.rows.len() {
        let [expected, actual] = [table.rows.len(), numbers.len()].map(rows::count);
        let mismatch = Mismatch::new(check, Symptom::WrongCount, expected, actual);
        return Err(mismatch.at(format!("a scan of {column} alone")).into());
    }
    Ok(numbers)
}

fn versions(trial: &Trial, span: Span) -> Result<RangeInclusive<u64>, Mismatch> {
    let before = span.after.map(|it| version_of(trial, it)).transpose()?;
    Ok(before.unwrap_or(0) + 1..=version_of(trial, span.until)?)
}

pub fn lineage(trial: &mut Trial, op: &Lineage) -> Result<(), Failure> {
    let (table, past) = (trial.model.table.clone(), trial.model.past(op.back));
    let past = Numbered {
        table: &past,
        numbers: &numbers(trial, Check::Lineage, &past, System::RowId)?,
    };
    let stories = lineage::stories(&table, past.table, op.filter.as_ref());
    let mut columns = vec!["*".to_owned()];
    columns.extend(System::LINEAGE.map(|it| it.to_string()));
    let set_up = |scanner: &mut Scanner, _| scanner.project(&columns).map(drop);
    Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, _| {
        let answer = collect(trial, Check::Lineage, scanner)?;
        let answer = trial.sabotage.lineage(answer);
        let versions = |span| versions(trial, span);
        Ok(lineage::lineage(&table, past, &stories, &versions, answer)?)
    })
}

pub fn take_rows(trial: &mut Trial, op: &TakeRows) -> Result<(), Failure> {
    let (table, past) = (trial.model.table.clone(), trial.model.past(op.back));
    let old = numbers(trial, Check::TakeRows, &past, System::RowId)?;
    let asked = pick(&old, &positions(&op.offsets, old.len()));
    let now = Numbered {
        table: &table,
        numbers: &numbers(trial, Check::TakeRows, &table, System::RowId)?,
    };
    let (dataset, columns) = (trial.handle()?, or_all(&table, &op.columns));
    let names: Vec<_> = columns.iter().map(|it| &it.0).collect();
    let projection = dataset.schema().project(&names)?;
    let batch = trial.call(dataset.take_rows(&asked, projection))?;
    let answer = trial.sabotage.answer(decoded(Check::TakeRows, &[batch])?);
    Ok(lineage::take_rows(now, op, &asked, &answer)?)
}

/// At least one batch, as from [`batches`].
async fn changes(
    dataset: &Dataset,
    op: &Delta,
    [begin, end]: [u64; 2],
) -> lance::Result<Vec<RecordBatch>> {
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
    let mut batches = vec![RecordBatch::new_empty(stream.schema())];
    batches.extend(stream.try_collect::<Vec<_>>().await?);
    Ok(batches)
}

pub fn delta(trial: &mut Trial, op: &Delta) -> Result<(), Failure> {
    let (table, [begin, end]) = (trial.model.table.clone(), trial.model.range(op));
    let range = [number_of(trial, begin.tick)?, number_of(trial, end.tick)?];
    let dataset = trial.handle()?;
    let mut answer = decoded(Check::Delta, &trial.call(changes(&dataset, op, range))?)?;
    let ids = lineage::split(Check::Delta, &mut answer, System::RowId)?;
    // The runner reports that this was not refused.
    if !table.has_stable_row_ids {
        return Ok(());
    }
    let owner = if op.rows == Change::Deleted {
        let known = Numbered {
            table: &begin,
            numbers: &numbers(trial, Check::Delta, &begin, System::RowId)?,
        };
        answer = lineage::deleted_rows(known, &ids)?;
        &begin
    } else {
        lineage::split(Check::Delta, &mut answer, System::Created)?;
        lineage::split(Check::Delta, &mut answer, System::Updated)?;
        lance_fuzz_model::release::delta_source(&table, &end)
    };
    let changed = lineage::changed(&table, [&begin, &end], op.rows);
    let answer = trial.sabotage.answer(answer);
    Ok(lineage::delta(owner, &changed, &answer)?)
}

pub fn address(trial: &mut Trial, op: &Address) -> Result<(), Failure> {
    let (table, past) = (trial.model.table.clone(), trial.model.past(op.back));
    let old = numbers(trial, Check::Address, &past, op.source())?;
    let literals = pick(&old, &positions(&op.offsets, old.len()));
    let now = Numbered {
        table: &table,
        numbers: &numbers(trial, Check::Address, &table, op.column)?,
    };
    let texts: Vec<_> = literals.iter().map(u64::to_string).collect();
    let test = op.sql(&texts.join(", "), &texts[0]);
    let filter = match filter_sql(trial, op.filter.as_ref())? {
        Some(rest) => format!("{test} AND ({rest})"),
        None => test,
    };
    let set_up = |scanner: &mut Scanner, _| scanner.filter(&filter).map(drop);
    Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, _| {
        let answer = collect(trial, Check::Address, scanner)?;
        Ok(lineage::address(now, op, &literals, &answer).map_err(|it| it.at(&filter))?)
    })
}
