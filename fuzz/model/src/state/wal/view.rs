// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows that a read of the MemWAL sees, and those that it may hold after a crash.

use super::{Shard, Wal, WalOpen, Write};
use crate::base::prelude::*;
use crate::state::table::Table;

/// The primary key of a row of the table.
pub fn key_of(table: &Table) -> impl Fn(&Row) -> Row + use<> {
    let positions = table.positions(&table.primary_key()).unwrap_or_default();
    move |row| pick(row, &positions)
}

/// Each row that no later one with its key replaces, with the number of its write. In a table
/// with no key, none does.
pub fn latest<'a>(table: &Table, log: &'a [Write]) -> Vec<(usize, &'a Row)> {
    let (key_of, mut seen) = (key_of(table), BTreeSet::new());
    let writes = log.iter().enumerate();
    let rows = writes.flat_map(|(at, write)| write.rows.iter().map(move |row| (at, row)));
    let mut is_first = |key: Row| key.is_empty() || seen.insert(key);
    let newest_first = (rows.rev().filter(|(_, row)| is_first(key_of(row)))).collect_vec();
    newest_first.into_iter().rev().collect()
}

impl Wal {
    /// The shard that has each key.
    pub fn homes(&self, table: &Table) -> BTreeMap<Row, u8> {
        let (key_of, mut homes) = (key_of(table), BTreeMap::new());
        for (number, shard) in self.shards.iter() {
            let keys = shard.log.iter().flat_map(|write| &write.rows).map(&key_of);
            homes.extend(keys.filter(|key| !key.is_empty()).map(|key| (key, *number)));
        }
        homes
    }

    pub fn view(&self, table: &Table) -> Table {
        let (view, _) = self.split(table, true, |_, _| true);
        view
    }

    /// The view with only the rows of some writes, and perhaps the base table's. Then the others.
    pub(crate) fn split(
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

    /// The options with which a shard is opened again.
    pub fn reopening(&self, shard: u8) -> WalOpen {
        let fresh = WalOpen {
            shard,
            ..WalOpen::default()
        };
        (self.writer(shard, false)).map_or(fresh, |writer| writer.options.clone())
    }

    /// For an op that may have flushed a memtable before it failed.
    pub fn note_possible_flush(&mut self) {
        for shard in self.shards_mut().values_mut() {
            shard.may_have_flushed |= shard.flushed < shard.log.len();
        }
    }

    /// Every durable write survives, and each shard's others up to some point.
    pub fn survivors(&self, table: &Table) -> Vec<Self> {
        let each = self.shards.iter().map(|(number, shard)| {
            let lengths = (shard.durable..=shard.log.len()).rev();
            lengths.map(move |length| (*number, self.replayed(*number, shard, length, table)))
        });
        let with_shards = |shards: Vec<_>| Self {
            era: self.era,
            shards: BTreeMap::from_iter(shards).into(),
        };
        each.multi_cartesian_product().map(with_shards).collect()
    }

    fn replayed(&self, number: u8, shard: &Shard, writes: usize, table: &Table) -> Shard {
        let mut shard = shard.clone();
        shard.log.truncate(writes);
        (shard.durable, shard.writer) = (writes, None);
        let fenced = shard.fenced.take();
        shard.open(&self.reopening(number), table);
        shard.fenced = fenced;
        shard
    }
}
