// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows that a read of the MemWAL sees, and the merge that folds a shard into the base table.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Shard, Wal, Write};
use crate::expect::{Misfit, fits};
use crate::op::write::{BySource, Matched, MergeInsert};
use crate::predicate::Predicate;
use crate::table::{Table, pick};
use crate::types::Name;
use crate::value::Row;

/// The primary key of a row of the table.
pub fn key_of(table: &Table) -> impl Fn(&Row) -> Row + use<> {
    let positions = table.positions(&table.primary_key()).unwrap_or_default();
    move |row| pick(row, &positions)
}

/// Each row that no later one with its key replaces, with the number of its write. In a table
/// with no key, none does.
fn latest<'a>(table: &Table, log: &'a [Write]) -> Vec<(usize, &'a Row)> {
    let (key_of, mut seen) = (key_of(table), BTreeSet::new());
    let writes = log.iter().enumerate();
    let rows = writes.flat_map(|(at, write)| write.rows.iter().map(move |row| (at, row)));
    let mut is_first = |key: Row| key.is_empty() || seen.insert(key);
    let mut rows = (rows.rev().filter(|(_, row)| is_first(key_of(row)))).collect_vec();
    rows.reverse();
    rows
}

impl Wal {
    /// The shard that has each key.
    pub fn homes(&self, table: &Table) -> BTreeMap<Row, u8> {
        let (key_of, mut homes) = (key_of(table), BTreeMap::new());
        for (number, shard) in self.shards.iter() {
            let keys = shard.log.iter().flat_map(|it| &it.rows).map(&key_of);
            homes.extend(keys.filter(|it| !it.is_empty()).map(|it| (it, *number)));
        }
        homes
    }

    pub fn view(&self, table: &Table) -> Table {
        self.split(table, true, |_, _| true).0
    }

    /// The view with only the rows of some writes, and perhaps the base table's. Then the others.
    pub(super) fn split(
        &self,
        table: &Table,
        takes_base: bool,
        takes: impl Fn(&Shard, usize) -> bool,
    ) -> (Table, Vec<Row>) {
        let (homes, key_of) = (self.homes(table), key_of(table));
        let (mut taken, mut others) = (table.clone(), Vec::new());
        taken.retain(|row, _| !homes.contains_key(&key_of(row)));
        if !takes_base {
            others = std::mem::take(&mut taken.rows);
        }
        for shard in self.shards.values() {
            for (at, row) in latest(table, &shard.log) {
                match takes(shard, at) {
                    _ if shard.log[at].is_delete => {}
                    true => taken.insert([row.clone()]),
                    false => others.push(row.clone()),
                }
            }
        }
        (taken, others)
    }

    /// What the shard's SSTables hold, as an upsert that also deletes.
    pub fn fold(&self, table: &Table, number: u8) -> Result<MergeInsert, Misfit> {
        let (shard, on, key_of) = (self.shard(number)?, table.primary_key(), key_of(table));
        fits!(!on.is_empty(), "a fold needs a primary key");
        fits!(
            shard.flushed > 0 && !shard.is_vague,
            "shard {number} must be flushed before it is folded"
        );
        let (deletes, puts): (Vec<_>, Vec<_>) = latest(table, &shard.log[..shard.flushed])
            .into_iter()
            .partition(|(at, _)| shard.log[*at].is_delete);
        let held: BTreeSet<_> = table.rows.iter().map(&key_of).collect();
        let deleted = deletes.iter().map(|(_, row)| key_of(row));
        let deleted = any_key(&on, deleted.filter(|key| held.contains(key)).collect());
        Ok(MergeInsert {
            on,
            columns: table.names(),
            rows: puts.into_iter().map(|(_, row)| row.clone()).collect(),
            matched: Matched::Update,
            insert: true,
            by_source: deleted.map_or(BySource::Keep, BySource::DeleteIf),
            ..MergeInsert::default()
        })
    }
}

fn any_key(columns: &[Name], keys: Vec<Row>) -> Option<Predicate> {
    if let ([column], false) = (columns, keys.is_empty()) {
        return Some(Predicate::In(column.clone(), keys.concat()));
    }
    let is_key = |key: Row| {
        let tests = columns.iter().cloned().zip(key);
        let tests = tests.map(|(column, value)| Predicate::Eq(column, value));
        tests.tree_reduce(|a, b| Predicate::And(a.into(), b.into()))
    };
    let tests = keys.into_iter().filter_map(is_key);
    tests.tree_reduce(|a, b| Predicate::Or(a.into(), b.into()))
}
