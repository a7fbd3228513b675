// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL. This file has the ops that commit to the base table.

mod read;
mod recovery;
mod verify;
mod writer;

use lance::dataset::mem_wal::DatasetMemWalExt;
use lance_fuzz_model::op::mem_wal::{Sharding, WalFold, WalInit, WalMaintain};
use lance_fuzz_model::types::Name;
use lance_index::mem_wal::CompactedSsTable;

pub use self::read::{lookup, nearest, scan, search, text_match};
pub use self::recovery::recover;
pub use self::verify::{is_intact, verify};
pub use self::writer::{Writers, close, evolve, flush, open, write};
use super::{Reported, change, merge_insert};
use crate::lance_api::mem_wal::MemWal;
use crate::trial::{Failure, Trial};

fn strings(names: &[Name]) -> Vec<String> {
    names.iter().map(|it| it.0.clone()).collect()
}

pub fn init(trial: &mut Trial, op: &WalInit) -> Result<(), Failure> {
    change(trial, async |dataset| {
        let builder = dataset.initialize_mem_wal();
        let mut builder = match &op.sharding {
            Sharding::Manual => builder,
            Sharding::Unsharded => builder.unsharded(),
            Sharding::Bucket(column, count) => builder.bucket_sharding(&column.0, *count),
            Sharding::Identity(column) => builder.identity_sharding(&column.0),
        };
        if let Some(names) = &op.indices {
            builder = builder.maintained_indexes(strings(names));
        }
        Box::pin(builder.execute()).await
    })
}

pub fn maintain(trial: &mut Trial, op: &WalMaintain) -> Result<(), Failure> {
    let names = op.indices.as_deref().map(strings);
    change(trial, async |dataset| {
        dataset.update_mem_wal_maintained_indexes(names).await
    })
}

/// Lance leaves it to its caller to say what the SSTables hold. Here the model does.
pub fn fold(trial: &mut Trial, op: &WalFold) -> Result<Reported, Failure> {
    let merge = trial.model.wal.fold(&trial.model.table, op.shard)?;
    let snapshot = read::snapshot(trial, op.shard)?;
    let newest = snapshot.sstables.iter().map(|it| it.generation).max();
    let marks = newest.map(|it| CompactedSsTable::new(snapshot.shard_id, it));
    let mem_wal = trial.call(MemWal::of(trial.handle()?))?;
    merge_insert::with_options(trial, &merge, &|builder| {
        mem_wal.mark_as_compacted(builder, Vec::from_iter(marks.clone()));
    })
}
