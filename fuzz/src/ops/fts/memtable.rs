// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A memtable's text index on its own, with a tail that freezes early.

use lance::dataset::mem_wal::index::{FtsMemIndex, FtsQueryExpr, SearchOptions};
use lance_fuzz_model::ops::fts::{MemtableSearch, Needs, check};
use lance_index::scalar::inverted::query::Operator;

use super::full_text::index_params;
use crate::ops::read::all_hits;
use crate::prelude::*;

pub fn search(harness: &mut Harness, op: &MemtableSearch) -> Result<()> {
    let (memtable, plain) = (op.memtable(&harness.model.table), op.plain());
    let params = index_params(harness, &MemtableSearch::index())?;
    let batches = encode::batches(&memtable.schema, &memtable.rows, op.source_batch_size)?;
    let index = harness.call(async {
        let index = FtsMemIndex::try_with_params(1, MemtableSearch::TEXT.to_owned(), params)?;
        let index = index.with_freeze_threshold_rows(op.freeze_threshold_rows as usize);
        let mut offset = 0;
        for batch in &batches {
            index.insert(batch, offset)?;
            offset += batch.num_rows() as u64;
        }
        Ok(index)
    })?;
    let query = match op.needs {
        Needs::Any => FtsQueryExpr::match_query(&op.terms),
        Needs::All => FtsQueryExpr::match_query_with_operator(&op.terms, Operator::And),
        Needs::Phrase => FtsQueryExpr::phrase(&op.terms),
    };
    let ask = |harness: &mut Harness, limit| hits(harness, &memtable, &index, &query, limit);
    let all = all_hits(harness, op.limit, &|harness| ask(harness, None))?;
    check::all_hits(&memtable, &plain, &all)?;
    if op.limit.is_some() {
        check::best_hits(&memtable, &plain, &all, &ask(harness, op.limit)?)?;
    }
    Ok(())
}

fn hits(
    harness: &mut Harness,
    memtable: &Table,
    index: &FtsMemIndex,
    query: &FtsQueryExpr,
    limit: Option<u32>,
) -> Result<Ranking> {
    let options = SearchOptions {
        limit: limit.map(|limit| limit as usize),
        ..SearchOptions::default()
    };
    let found = harness.call(async { Ok(index.search_with_options(query, options)) })?;
    let row = |at: u64| {
        let known = memtable.rows.get(at as usize).cloned();
        known.unwrap_or_else(|| vec![Value::Int(at.into()), Value::Null])
    };
    let answer = Answer {
        schema: memtable.schema.clone(),
        rows: found.iter().map(|hit| row(hit.row_position)).collect(),
    };
    let scores = found.iter().map(|hit| hit.score.into()).collect();
    Ok(Ranking {
        answer: harness.sabotage.answer(answer),
        scores: harness.sabotage.distances(scores),
    })
}
