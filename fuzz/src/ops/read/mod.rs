// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads. A query that an index could answer is asked without it, then with it.

mod crowd;
#[cfg(feature = "sql")]
mod sql;
mod tuning;

use std::cell::OnceCell;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::dataset::scanner::Scanner;
use lance::io::RecordBatchStream;
use lance_fuzz_model::check::{Answer, read};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::read::{Count, Paging, Partition, Scan, Take};
use lance_fuzz_model::predicate::Predicate;
use lance_fuzz_model::sql::predicate;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::types::Name;
use lance_fuzz_model::value::Value;

pub use self::crowd::crowd;
#[cfg(feature = "sql")]
pub use self::sql::sql;
use super::plans::count_index_use;
use crate::columnar::decode;
use crate::trial::{Failure, Trial};

pub fn filter_sql(trial: &Trial, filter: Option<&Predicate>) -> Result<Option<String>, Failure> {
    let schema = &trial.model.table.schema;
    Ok(filter.map(|it| predicate(it, schema, "")).transpose()?)
}

/// At least one batch: an empty one with the declared schema goes first.
pub fn batches(trial: &mut Trial, scanner: &Scanner) -> Result<Vec<RecordBatch>, Failure> {
    trial.call(read_all(scanner))
}

async fn read_all(scanner: &Scanner) -> lance::Result<Vec<RecordBatch>> {
    let stream = scanner.try_into_stream().await?;
    let mut batches = vec![RecordBatch::new_empty(stream.schema())];
    batches.extend(stream.try_collect::<Vec<_>>().await?);
    Ok(batches)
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

impl<'a> Query<'a> {
    pub fn of(filter: Option<&'a Predicate>) -> Self {
        Self {
            filter,
            searched: Vec::new(),
        }
    }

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
                true => at(failure, variant),
                false => failure,
            })?;
            if has_index && use_index {
                count_index_use(trial, &scanner)?;
            }
        }
        Ok(())
    }
}

/// Says where a wrong answer was given. An error stays as it is, since the model may allow it.
fn at(failure: Failure, place: &str) -> Failure {
    match failure {
        Failure::Found(mismatch) => mismatch.at(place).into(),
        error => error,
    }
}

/// All of the op but its filter.
pub fn set_up_scan(scanner: &mut Scanner, op: &Scan) -> lance::Result<()> {
    if !op.columns.is_empty() {
        scanner.project(&op.columns.iter().map(|it| &it.0).collect::<Vec<_>>())?;
    }
    tuning::apply(scanner, &op.tuning);
    scanner
        .limit(op.limit.map(i64::from), op.offset.map(i64::from))
        .map(drop)
}

pub fn scan(trial: &mut Trial, op: &Scan) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, _| set_up_scan(scanner, op);
    tuning::with_caches(trial, &op.tuning, &|trial| {
        Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, is_indexed| {
            let answer = collect(trial, Check::Scan, scanner)?;
            let check = if is_indexed {
                read::indexed_scan
            } else {
                read::scan
            };
            Ok(check(&trial.model.table, op, &answer)?)
        })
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
    Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, _| {
        let count = trial.call(scanner.count_rows())?;
        judge(trial, count)
    })
}

pub fn take(trial: &mut Trial, op: &Take) -> Result<(), Failure> {
    let (dataset, table) = (trial.handle()?, trial.model.table.clone());
    let columns = read::or_all(&table, &op.columns);
    let (among, batch) = trial.call(async {
        let projection =
            (dataset.schema()).project(&columns.iter().map(|it| &it.0).collect::<Vec<_>>())?;
        let fragments = dataset.get_fragments();
        let Some(chosen) = (op.fragment).and_then(|it| (it as usize).checked_rem(fragments.len()))
        else {
            let positions = op.positions(table.rows.len()).into_iter();
            let positions: Vec<_> = positions.map(|at| at as u64).collect();
            return Ok((
                0..table.rows.len(),
                dataset.take(&positions, projection).await?,
            ));
        };
        let mut among = 0..0;
        for fragment in &fragments[..=chosen] {
            among = among.end..among.end + fragment.count_rows(None).await?;
        }
        let positions = op.positions(among.len()).into_iter();
        let positions: Vec<_> = positions.map(|at| at as u32).collect();
        Ok((
            among,
            fragments[chosen].take(&positions, &projection).await?,
        ))
    })?;
    let answer = decode::answer(Check::Take, batch.schema().fields(), &[batch])?;
    Ok(read::take(
        &table,
        op,
        among,
        &trial.sabotage.answer(answer),
    )?)
}

pub fn paging(trial: &mut Trial, op: &Paging) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let (size, offsets) = op.pages(read::passing(&table, op.filter.as_ref()).count());
    Query::of(op.filter.as_ref()).ask(trial, &|_, _| Ok(()), &|trial, scanner, _| {
        let mut pages = Vec::new();
        for offset in &offsets {
            let mut scanner = scanner.clone();
            scanner.limit(Some(size as i64), Some(*offset as i64))?;
            pages.push(collect(trial, Check::Paging, &scanner)?);
        }
        Ok(read::paging(&table, op, pages)?)
    })
}

pub fn partition(trial: &mut Trial, op: &Partition) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let unindexed = OnceCell::new();
    Query::of(op.filter.as_ref()).ask(trial, &|_, _| Ok(()), &|trial, scanner, _| {
        let mut parts = Vec::new();
        for filter in op.parts() {
            let mut scanner = scanner.clone();
            scanner.filter(&predicate(&filter, &table.schema, "")?)?;
            parts.push(collect(trial, Check::Partition, &scanner)?);
        }
        read::same_parts(unindexed.get_or_init(|| parts.clone()), &parts)?;
        Ok(read::partition(&table, parts)?)
    })
}

/// Where a search is asked again with a limit, only that answer is sabotaged, or its check could
/// never fire.
pub fn unspoilt_if<T>(trial: &mut Trial, is_spared: bool, ask: impl FnOnce(&mut Trial) -> T) -> T {
    let sabotage = trial.sabotage;
    if is_spared {
        trial.sabotage = Default::default();
    }
    let answer = ask(trial);
    trial.sabotage = sabotage;
    answer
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
