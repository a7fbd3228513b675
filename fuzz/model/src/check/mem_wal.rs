// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of the MemWAL against the last write of each key, and the state that Lance records.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Answer, rows, text, vector};
use crate::check::text::Ranking;
use crate::finding::{Check, Mismatch};
use crate::op::mem_wal::{WalLookup, WalNearest, WalScan};
use crate::op::text::{Match, Search};
use crate::symptom::Symptom;
use crate::table::{Table, pick};
use crate::value::Row;
use crate::wal::{Wal, projected};

/// The base table under every acknowledged write, and under no other.
pub fn view(wal: &Wal, table: &Table, actual: &Answer) -> Result<(), Mismatch> {
    rows::same_multiset(Check::MemWal, &table.schema, &wal.view(table).rows, actual)
}

/// Which rows fill a limit is Lance's choice.
pub fn scan(wal: &Wal, table: &Table, op: &WalScan, actual: &Answer) -> Result<(), Mismatch> {
    let (all, count) = wal.scan(table, op).map_err(Mismatch::harness)?;
    if count == all.rows.len() {
        return rows::same_multiset(Check::WalRead, &all.schema, &all.rows, actual);
    }
    rows::all_among(Check::WalRead, &all.schema, &all.rows, actual)?;
    rows::as_many(Check::WalRead, count, actual)
}

pub fn lookup(wal: &Wal, table: &Table, op: &WalLookup, actual: &Answer) -> Result<(), Mismatch> {
    let right = (wal.keyed(table, op)).and_then(|it| projected(table, &op.columns, it.iter()));
    let right = right.map_err(Mismatch::harness)?;
    rows::same_multiset(Check::WalRead, &right.schema, &right.rows, actual)
}

/// The answer is exact among the rows that Lance must consider and the others that it returned.
pub fn nearest(
    wal: &Wal,
    table: &Table,
    op: &WalNearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    rows::all_among(Check::Nearest, &table.schema, &wal.view(table).rows, actual)?;
    let mut searched = wal.searched_vectors(table, op).map_err(Mismatch::harness)?;
    for row in &actual.rows {
        if let Some(at) = searched.rows.iter().position(|it| it == row) {
            searched.rows.swap_remove(at);
        }
    }
    searched.insert(actual.rows.iter().cloned());
    vector::nearest(&searched, &op.plain(), actual, distances)
}

pub fn text_match(wal: &Wal, table: &Table, op: &Match, actual: &Answer) -> Result<(), Mismatch> {
    text::same_hits(&wal.hits(table, &op.as_search()), actual)
}

/// Each source scores by its own statistics, so only the order of the scores is known.
pub fn search(wal: &Wal, table: &Table, op: &Search, actual: &Ranking) -> Result<(), Mismatch> {
    text::same_hits(&wal.hits(table, op), &actual.answer)?;
    falling(actual)
}

/// A limit takes as many of all the hits as it can.
pub fn best_hits(limit: u32, all: &Ranking, best: &Ranking) -> Result<(), Mismatch> {
    let (schema, hits) = (&all.answer.schema, &all.answer.rows);
    rows::all_among(Check::Ranking, schema, hits, &best.answer)?;
    rows::as_many(Check::Ranking, hits.len().min(limit as usize), &best.answer)?;
    falling(best)
}

fn falling(hits: &Ranking) -> Result<(), Mismatch> {
    let actual = || format!("{:?}", hits.scores);
    match hits.scores.is_sorted_by(|a, b| a >= b) {
        true => Ok(()),
        false => Err(Mismatch::new(
            Check::Ranking,
            Symptom::WrongOrder,
            "falling scores",
            actual(),
        )),
    }
}

/// `actual` is the list of maintained indices of the table's MemWAL, if it has one.
pub fn spec(table: &Table, actual: Option<Option<Vec<String>>>) -> Result<(), Mismatch> {
    let names = table.wal_spec.indices.as_ref();
    let names = names.map(|all| all.iter().map(|it| it.0.clone()).collect_vec());
    let [expected, actual] = [table.has_mem_wal.then_some(names), actual].map(|it| match it {
        None => "no MemWAL".to_owned(),
        Some(None) => "a MemWAL that maintains all indices".to_owned(),
        Some(Some(names)) => format!("a MemWAL that maintains {names:?}"),
    });
    Mismatch::unless_equal(Check::WalState, Symptom::WrongIndices, expected, actual)
}

/// A fold's commit records its progress, so that no reader takes those SSTables again.
pub fn folded(sstables_left: u64) -> Result<(), Mismatch> {
    let mismatch = || Mismatch::new(Check::WalState, Symptom::WrongCount, 0, sstables_left);
    match sstables_left {
        0 => Ok(()),
        _ => Err(mismatch().at("SSTables that are not marked as compacted")),
    }
}

/// The keys that Lance says the MemWAL has a put or a delete of.
pub fn written(wal: &Wal, table: &Table, actual: &BTreeSet<Row>) -> Result<(), Mismatch> {
    let schema = table
        .positions(&table.primary_key())
        .map_err(Mismatch::harness)?;
    let actual = Answer {
        schema: pick(&table.schema, &schema),
        rows: actual.iter().cloned().collect(),
    };
    let expected = wal.homes(table).into_keys().collect_vec();
    rows::same_multiset(Check::MemWal, &actual.schema, &expected, &actual)
        .map_err(|it| it.at("the keys in the MemWAL"))
}
