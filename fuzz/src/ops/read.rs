// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Scans, counts and takes. A query that an index could answer is asked without it, then with it.

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::dataset::ProjectionRequest;
use lance::dataset::scanner::Scanner;
use lance::io::RecordBatchStream;
use lance_fuzz_model::check::{Answer, read};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::read::{Count, Scan, Take};
use lance_fuzz_model::predicate::Predicate;
use lance_fuzz_model::sql;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::Name;
use lance_fuzz_model::value::Value;

use super::plans::count_index_use;
use crate::columnar::decode;
use crate::trial::{Failure, Trial};

pub fn filter_sql(trial: &Trial, filter: Option<&Predicate>) -> Result<Option<String>, Failure> {
    let schema = &trial.model.table.schema;
    Ok(filter
        .map(|it| sql::predicate(it, schema, ""))
        .transpose()?)
}

/// At least one batch: an empty one with the declared schema goes first.
pub fn batches(trial: &mut Trial, scanner: &Scanner) -> Result<Vec<RecordBatch>, Failure> {
    trial.call(async {
        let stream = scanner.try_into_stream().await?;
        let mut batches = vec![RecordBatch::new_empty(stream.schema())];
        batches.extend(stream.try_collect::<Vec<_>>().await?);
        Ok(batches)
    })
}

pub fn collect(trial: &mut Trial, check: Check, scanner: &Scanner) -> Result<Answer, Failure> {
    let batches = batches(trial, scanner)?;
    let answer = decode::answer(check, batches[0].schema().fields(), &batches)?;
    Ok(trial.sabotage.answer(answer))
}

/// Runs a scanner and checks its answer. The flag says whether an index may have answered.
type Judge<'a> = dyn Fn(&mut Trial, &Scanner, bool) -> Result<(), Failure> + 'a;

/// What a query reads, and so which indices could answer it.
pub struct Query<'a> {
    pub filter: Option<&'a Predicate>,
    /// The columns of a vector or text search.
    pub searched: Vec<&'a Name>,
}

impl Query<'_> {
    /// Sets a scanner up and has it judged, once or twice.
    pub fn ask(
        &self,
        trial: &mut Trial,
        set_up: &dyn Fn(&mut Scanner, bool) -> lance::Result<()>,
        judge: &Judge<'_>,
    ) -> Result<(), Failure> {
        let filter = filter_sql(trial, self.filter)?;
        let table = trial.model.table.clone();
        let mut columns = self
            .filter
            .into_iter()
            .flat_map(Predicate::columns)
            .chain(self.searched.iter().copied());
        let has_index = columns.any(|column| table.indices_on(column).count() > 0);
        for use_index in has_index.then_some(false).into_iter().chain([true]) {
            let mut scanner = trial.scanner()?;
            trial.call(async {
                if let Some(filter) = &filter {
                    scanner.filter(filter)?;
                }
                set_up(scanner.use_scalar_index(use_index), use_index)
            })?;
            let variant = if use_index {
                "indices on"
            } else {
                "indices off"
            };
            judge(trial, &scanner, has_index && use_index).map_err(|failure| match has_index {
                true => failure.in_check(Check::Success).at(variant).into(),
                false => failure,
            })?;
            if has_index && use_index {
                count_index_use(trial, &scanner)?;
            }
        }
        Ok(())
    }
}

pub fn scan(trial: &mut Trial, op: &Scan) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, _| {
        if !op.columns.is_empty() {
            scanner.project(&op.columns.iter().map(|it| &it.0).collect::<Vec<_>>())?;
        }
        scanner
            .limit(op.limit.map(i64::from), op.offset.map(i64::from))
            .map(drop)
    };
    let query = Query {
        filter: op.filter.as_ref(),
        searched: Vec::new(),
    };
    query.ask(trial, &set_up, &|trial, scanner, is_indexed| {
        let answer = collect(trial, Check::Scan, scanner)?;
        let check = if is_indexed {
            read::indexed_scan
        } else {
            read::scan
        };
        Ok(check(&trial.model.table, op, &answer)?)
    })
}

pub fn count(trial: &mut Trial, op: &Count) -> Result<(), Failure> {
    let judge = |trial: &mut Trial, count| {
        Ok(read::count(
            &trial.model.table,
            op,
            trial.sabotage.count(count),
        )?)
    };
    if op.filter.is_none() {
        let dataset = trial.handle()?;
        let count = trial.call(dataset.count_rows(None))?;
        return judge(trial, count as u64);
    }
    let set_up = |scanner: &mut Scanner, _| scanner.with_row_id().empty_project().map(drop);
    let query = Query {
        filter: op.filter.as_ref(),
        searched: Vec::new(),
    };
    query.ask(trial, &set_up, &|trial, scanner, _| {
        let count = trial.call(scanner.count_rows())?;
        judge(trial, count)
    })
}

pub fn take(trial: &mut Trial, op: &Take) -> Result<(), Failure> {
    let (dataset, table) = (trial.handle()?, trial.model.table.clone());
    let columns = pick(&table.names(), &table.projection(&op.columns)?);
    let positions: Vec<_> = op
        .positions(table.rows.len())
        .iter()
        .map(|at| *at as u64)
        .collect();
    let batch = trial.call(async {
        let projection =
            ProjectionRequest::from_columns(columns.iter().map(|it| &it.0), dataset.schema());
        dataset.take(&positions, projection).await
    })?;
    let answer = decode::answer(Check::Take, batch.schema().fields(), &[batch])?;
    Ok(read::take(&table, op, &trial.sabotage.answer(answer))?)
}

/// Takes the column that a search adds off the answer. NULL becomes NaN.
pub fn split_scores(check: Check, answer: &mut Answer, name: &str) -> Result<Vec<f64>, Mismatch> {
    let Some(at) = answer.schema.iter().position(|field| &*field.name == name) else {
        return Err(Mismatch::new(
            check,
            Symptom::WrongSchema,
            format!("a column {name}"),
            "none",
        ));
    };
    answer.schema.remove(at);
    let scores = answer.rows.iter_mut().map(|row| match row.remove(at) {
        Value::Float(score) => score.0,
        _ => f64::NAN,
    });
    Ok(scores.collect())
}

pub fn sql(_: &mut Trial, _: &lance_fuzz_model::op::read::Sql) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}

pub fn partition(_: &mut Trial, _: &lance_fuzz_model::op::read::Partition) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}

pub fn paging(_: &mut Trial, _: &lance_fuzz_model::op::read::Paging) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}
