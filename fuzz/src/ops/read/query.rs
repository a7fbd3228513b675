// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What reads share: running a scanner, decoding its answer, and asking with and without indices.

use arrow::datatypes::SchemaRef;
use futures::Stream;
use lance::io::RecordBatchStream;

use lance_fuzz_model::ops::vector::Nearest;

use super::plans::check_index_use;
use crate::prelude::*;

/// Reads a stream to its end. An empty batch with the declared schema goes first.
pub async fn drain<E>(
    schema: SchemaRef,
    stream: impl Stream<Item = Result<RecordBatch, E>>,
) -> lance::Result<Vec<RecordBatch>>
where
    lance::Error: From<E>,
{
    let mut batches = vec![RecordBatch::new_empty(schema)];
    batches.extend(stream.try_collect::<Vec<_>>().await?);
    Ok(batches)
}

pub async fn read_all(scanner: &Scanner) -> lance::Result<Vec<RecordBatch>> {
    let stream = scanner.try_into_stream().await?;
    drain(stream.schema(), stream).await
}

pub fn batches(harness: &mut Harness, scanner: &Scanner) -> Result<Vec<RecordBatch>> {
    harness.last_scanner = Some(scanner.clone());
    harness.call(read_all(scanner))
}

/// The batches as the model's rows, under the step's sabotage.
pub fn answer(harness: &Harness, check: Check, batches: &[RecordBatch]) -> Result<Answer> {
    Ok(harness.sabotage.answer(decode::answer(check, batches)?))
}

pub fn collect(harness: &mut Harness, check: Check, scanner: &Scanner) -> Result<Answer> {
    let batches = batches(harness, scanner)?;
    answer(harness, check, &batches)
}

/// Takes the column that a search adds off its answer. NULL becomes NaN.
pub fn ranking(harness: &Harness, check: Check, mut answer: Answer, name: &str) -> Result<Ranking> {
    let Some(at) = answer.schema.iter().rposition(|field| &*field.name == name) else {
        let expected = format!("a column {name}");
        return Err(Mismatch::new(check, Symptom::WrongSchema, expected, "none").into());
    };
    answer.schema.remove(at);
    let scores = answer.rows.iter_mut().map(|row| match row.remove(at) {
        Value::Float(score) => score.0,
        _ => f64::NAN,
    });
    let scores = harness.sabotage.distances(scores.collect());
    Ok(Ranking { answer, scores })
}

/// Runs a search that puts its scores in the named column.
pub fn hits(harness: &mut Harness, check: Check, scanner: &Scanner, name: &str) -> Result<Ranking> {
    let answer = collect(harness, check, scanner)?;
    ranking(harness, check, answer, name)
}

/// Asks for all the hits of a search. If it will be asked again with a limit, only that second
/// answer is sabotaged, or its check could never fire.
pub fn all_hits(
    harness: &mut Harness,
    limit: Option<u32>,
    ask: &dyn Fn(&mut Harness) -> Result<Ranking>,
) -> Result<Ranking> {
    let sabotage = harness.sabotage;
    if limit.is_some() {
        harness.sabotage = Sabotage::None;
    }
    let hits = ask(harness);
    harness.sabotage = sabotage;
    hits
}

/// A scanner of the current version, with the filter and whatever `set_up` adds.
pub fn scanner(
    harness: &mut Harness,
    filter: Option<&Predicate>,
    set_up: &dyn Fn(&mut Scanner) -> lance::Result<()>,
) -> Result<Scanner> {
    let (filter, mut scanner) = (harness.optional_sql(filter)?, harness.scanner()?);
    harness.call(async {
        if let Some(filter) = &filter {
            scanner.filter(filter)?;
        }
        set_up(&mut scanner)
    })?;
    harness.last_scanner = Some(scanner.clone());
    Ok(scanner)
}

/// Runs a scanner and checks its answer. The flag says whether an index may have answered.
type Judge<'a> = dyn Fn(&mut Harness, &Scanner, bool) -> Result<()> + 'a;

/// What a query reads, and so which indices could answer it.
pub struct Query<'a> {
    pub filter: Option<&'a Predicate>,
    pub searched: Option<&'a Nearest>,
    /// The scanner's filter also lists rows, so no index is owed to this one.
    pub is_take: bool,
}

/// Sets a scanner up. The flag says whether it may use indices.
type Prepare<'a> = dyn Fn(&mut Scanner, bool) -> lance::Result<()> + 'a;

impl<'a> Query<'a> {
    pub fn of(filter: &'a Option<Predicate>) -> Self {
        Self {
            filter: filter.as_ref(),
            searched: None,
            is_take: false,
        }
    }

    /// Has a scanner judged. If an index could answer, that is done without and with indices.
    pub fn ask(&self, harness: &mut Harness, set_up: &Prepare, judge: &Judge) -> Result<()> {
        let (table, filtered) = (harness.table(), self.filter.into_iter());
        let mut columns = filtered
            .flat_map(Predicate::columns)
            .chain(self.searched.map(|search| &search.column));
        let has_index = columns.any(|column| table.indices_on(column).count() > 0);
        let prepare = |harness: &mut Harness, use_index| {
            scanner(harness, self.filter, &|scanner| {
                set_up(scanner.use_scalar_index(use_index), use_index)
            })
        };
        if !has_index {
            return prepare(harness, true).and_then(|plain| judge(harness, &plain, false));
        }
        let off = prepare(harness, false)?;
        judge(harness, &off, false).at("indices off")?;
        let on = prepare(harness, true)?;
        harness.is_asking_indices = true;
        judge(harness, &on, true).at("indices on")?;
        harness.is_asking_indices = false;
        check_index_use(harness, &on, self)
    }
}
