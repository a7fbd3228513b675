// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a MemWAL may hold after a crash, once each shard has a new writer.

use itertools::Itertools;

use super::{Shard, Wal};
use crate::op::mem_wal::WalOpen;
use crate::table::Table;

impl Wal {
    /// The options with which a shard is opened again.
    pub fn reopening(&self, shard: u8) -> WalOpen {
        let options = self.writer(shard, false).map(|it| it.options.clone());
        options.unwrap_or(WalOpen {
            shard,
            ..WalOpen::default()
        })
    }

    /// For an op that may have flushed a memtable before it failed.
    pub fn blur(&mut self) {
        for shard in self.shards_mut().values_mut() {
            shard.is_vague |= shard.flushed < shard.log.len();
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
            shards: std::collections::BTreeMap::from_iter(shards).into(),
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
