// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A memtable's text index on its own, with a tail that freezes early.

use lance::dataset::mem_wal::index::{FtsMemIndex, FtsQueryExpr, SearchOptions};
use lance_fuzz_model::check::Answer;
use lance_fuzz_model::check::text::{self, Ranking};
use lance_fuzz_model::op::memtable::{MemtableSearch, Needs};
use lance_fuzz_model::table::Table;
use lance_fuzz_model::value::Value;
use lance_index::scalar::inverted::query::Operator;

use super::read::unspoilt_if;
use super::text::index_params;
use crate::columnar::encode;
use crate::trial::{Failure, Trial};

pub fn search(trial: &mut Trial, op: &MemtableSearch) -> Result<(), Failure> {
    let (memtable, plain) = (op.memtable(&trial.model.table), op.plain());
    let params = index_params(trial, &MemtableSearch::index())?;
    let batches = encode::batches(&memtable.schema, &memtable.rows, op.batch_rows)?;
    let index = trial.call(async {
        let index = FtsMemIndex::try_with_params(1, MemtableSearch::TEXT.to_owned(), params)?;
        let (index, mut offset) = (index.with_freeze_threshold_rows(op.freeze_rows as usize), 0);
        for batch in &batches {
            index.insert(batch, offset)?;
            offset += batch.num_rows() as u64;
        }
        Ok(index)
    })?;
    let query = match op.needs {
        Needs::Any => FtsQueryExpr::match_query(&op.words),
        Needs::All => FtsQueryExpr::match_query_with_operator(&op.words, Operator::And),
        Needs::Phrase => FtsQueryExpr::phrase(&op.words),
    };
    let ask = |trial: &mut Trial, limit| hits(trial, &memtable, &index, &query, limit);
    let all = unspoilt_if(trial, op.limit.is_some(), |trial| ask(trial, None))?;
    text::all_hits(&memtable, &plain, &all)?;
    if op.limit.is_some() {
        text::best_hits(&memtable, &plain, &all, &ask(trial, op.limit)?)?;
    }
    Ok(())
}

fn hits(
    trial: &mut Trial,
    memtable: &Table,
    index: &FtsMemIndex,
    query: &FtsQueryExpr,
    limit: Option<u32>,
) -> Result<Ranking, Failure> {
    let options = SearchOptions {
        limit: limit.map(|it| it as usize),
        ..SearchOptions::default()
    };
    let found = trial.call(async { Ok(index.search_with_options(query, options)) })?;
    let row = |at: u64| {
        let known = memtable.rows.get(at as usize).cloned();
        known.unwrap_or_else(|| vec![Value::Int(at.into()), Value::Null])
    };
    let answer = Answer {
        schema: memtable.schema.clone(),
        rows: found.iter().map(|it| row(it.row_position)).collect(),
    };
    let scores = found.iter().map(|it| it.score.into()).collect();
    Ok(Ranking {
        answer: trial.sabotage.answer(answer),
        scores: trial.sabotage.distances(scores),
    })
}
