// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL. This file has the ops that commit to the base table.

mod read;
mod recovery;
mod verify;
mod writer;

use lance::dataset::mem_wal::DatasetMemWalExt;
use lance_fuzz_model::ops::mem_wal::{Sharding, WalCompact, WalInit, WalMaintain};
use lance_index::mem_wal::CompactedSsTable;

pub use self::read::{lookup, nearest, scan, search, text_match};
pub use self::recovery::recover;
pub use self::verify::{is_intact, verify};
pub use self::writer::{Writers, close, evolve, flush, open, write};
use super::write::merge_insert::merge_insert;
use crate::lance_api::mem_wal::MemWal;
use crate::prelude::*;

pub fn init(harness: &mut Harness, op: &WalInit) -> Result<()> {
    harness.change(async |dataset| {
        let builder = dataset.initialize_mem_wal();
        let mut builder = match &op.sharding {
            Sharding::Manual => builder,
            Sharding::Unsharded => builder.unsharded(),
            Sharding::Bucket(column, count) => builder.bucket_sharding(&column.0, *count),
            Sharding::Identity(column) => builder.identity_sharding(&column.0),
        };
        if let Some(names) = &op.maintained_indexes {
            builder = builder.maintained_indexes(strings(names));
        }
        Box::pin(builder.execute()).await
    })
}

pub fn maintain(harness: &mut Harness, op: &WalMaintain) -> Result<()> {
    let names = op.maintained_indexes.as_deref().map(strings);
    harness.change(async |dataset| dataset.update_mem_wal_maintained_indexes(names).await)
}

/// Lance leaves it to its caller to merge the SSTables' rows. The model says what they are.
pub fn compact(harness: &mut Harness, op: &WalCompact) -> Result<Reported> {
    let merge = harness.model.wal.compaction(&harness.table(), op.shard)?;
    let (snapshot, _) = read::tiers(harness, op.shard)?;
    let generations = snapshot.sstables.iter().map(|sstable| sstable.generation);
    let compacted = |newest| CompactedSsTable::new(snapshot.shard_id, newest);
    let sstables = Vec::from_iter(generations.max().map(compacted));
    let mem_wal = harness.call(MemWal::of(harness.handle()?))?;
    merge_insert(harness, &merge, &|builder| {
        mem_wal.mark_as_compacted(builder, sstables.clone())
    })
}
