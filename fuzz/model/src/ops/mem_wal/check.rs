// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks of reads through the MemWAL against the last write of each key, and of its state.

use super::answer::projected;
use super::{WalLookup, WalNearest, WalScan};
use crate::ops::fts::check::{Ranking, wrong};
use crate::ops::fts::{Match, Search};
use crate::ops::prelude::*;
use crate::ops::{fts, vector};
use crate::state::wal::Wal;

/// The base table under every acknowledged write, and under no other.
pub fn view(wal: &Wal, table: &Table, actual: &Answer) -> Result<(), Mismatch> {
    compare::same_multiset(Check::MemWal, &table.schema, &wal.view(table).rows, actual)
}

/// Which rows fill a limit is Lance's choice.
pub fn scan(wal: &Wal, table: &Table, op: &WalScan, actual: &Answer) -> Result<(), Mismatch> {
    let (all, count) = wal.scan(table, op).map_err(Mismatch::harness)?;
    if count == all.rows.len() {
        return compare::same_multiset(Check::WalRead, &all.schema, &all.rows, actual);
    }
    compare::all_among(Check::WalRead, &all.schema, &all.rows, actual)?;
    compare::as_many(Check::WalRead, count, actual)
}

pub fn lookup(wal: &Wal, table: &Table, op: &WalLookup, actual: &Answer) -> Result<(), Mismatch> {
    let rows = wal.keyed(table, op).map_err(Mismatch::harness)?;
    let right = projected(table, &op.columns, rows.iter()).map_err(Mismatch::harness)?;
    compare::same_multiset(Check::WalRead, &right.schema, &right.rows, actual)
}

/// The answer is exact among the rows that Lance must consider and the others that it returned.
pub fn nearest(
    wal: &Wal,
    table: &Table,
    op: &WalNearest,
    actual: &Answer,
    distances: &[f64],
) -> Result<(), Mismatch> {
    compare::all_among(Check::Nearest, &table.schema, &wal.view(table).rows, actual)?;
    let mut searched = wal.searched_vectors(table, op).map_err(Mismatch::harness)?;
    for row in &actual.rows {
        if let Some(at) = searched.rows.iter().position(|cells| cells == row) {
            searched.rows.swap_remove(at);
        }
    }
    searched.insert(actual.rows.iter().cloned());
    vector::check::nearest(&searched, &op.plain(), actual, distances)
}

pub fn text_match(wal: &Wal, table: &Table, op: &Match, actual: &Answer) -> Result<(), Mismatch> {
    fts::check::same_hits(&wal.hits(table, &op.as_search()), actual)
}

/// Each source scores by its own statistics, so only the order of the scores is known.
pub fn search(wal: &Wal, table: &Table, op: &Search, actual: &Ranking) -> Result<(), Mismatch> {
    fts::check::same_hits(&wal.hits(table, op), &actual.answer)?;
    falling(actual)
}

/// A limit takes as many of all the hits as it can.
pub fn best_hits(limit: u32, all: &Ranking, best: &Ranking) -> Result<(), Mismatch> {
    all.fills_limit(limit, best)?;
    falling(best)
}

fn falling(Ranking { scores, .. }: &Ranking) -> Result<(), Mismatch> {
    if !scores.is_sorted_by(|a, b| a >= b) {
        let actual = format!("{scores:?}");
        return Err(wrong(Symptom::WrongOrder, "falling scores", actual));
    }
    Ok(())
}

/// `actual` is the list of maintained indices of the table's MemWAL, if it has one.
pub fn spec(table: &Table, actual: Option<Option<Vec<String>>>) -> Result<(), Mismatch> {
    let names = table.wal_spec.indices.as_ref();
    let names = names.map(|all| all.iter().map(|name| name.0.clone()).collect_vec());
    let say = |spec: Option<Option<Vec<String>>>| match spec {
        None => "no MemWAL".to_owned(),
        Some(None) => "a MemWAL that maintains all indices".to_owned(),
        Some(Some(names)) => format!("a MemWAL that maintains {names:?}"),
    };
    let [expected, actual] = [table.has_mem_wal.then_some(names), actual].map(say);
    Mismatch::unless_equal(Check::WalState, Symptom::WrongIndices, expected, actual)
}

/// The commit of a `WalCompact` records its progress, so that no reader takes those SSTables again.
pub fn compacted(sstables_left: u64) -> Result<(), Mismatch> {
    Mismatch::unless_equal(Check::WalState, Symptom::WrongCount, 0, sstables_left)
        .map_err(|mismatch| mismatch.at("SSTables that are not marked as compacted"))
}

/// The keys that Lance says the MemWAL has a put or a delete of.
pub fn written(wal: &Wal, table: &Table, actual: &BTreeSet<Row>) -> Result<(), Mismatch> {
    let positions = table.positions(&table.primary_key());
    let actual = Answer {
        schema: pick(&table.schema, &positions.map_err(Mismatch::harness)?),
        rows: actual.iter().cloned().collect(),
    };
    let expected = wal.homes(table).into_keys().collect_vec();
    compare::same_multiset(Check::MemWal, &actual.schema, &expected, &actual)
        .map_err(|mismatch| mismatch.at("the keys in the MemWAL"))
}
