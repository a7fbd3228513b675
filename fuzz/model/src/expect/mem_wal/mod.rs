// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops of the MemWAL. [`follow`] says what those of other families do to it.

mod base;
mod read;
mod writer;

pub use self::base::{follow, is_left_behind};
pub use self::read::{is_searchable, lookup, nearest, scan, search, text_match};
pub use self::writer::{close, delete, evolve, flush, open, put};
use super::{Expectation, Misfit, Model, fits, merge, refusal};
use crate::op::mem_wal::{Sharding, WalFold, WalInit, WalMaintain};
use crate::table::{Table, locate};
use crate::types::{Class, Name, Type, check_distinct};
use crate::wal::{self, MOST_SHARDS, Spec, Wal};

const MOST_BUCKETS: u32 = 1024;

impl Expectation {
    fn with_wal(mut self, wal: Wal) -> Self {
        if let Some(effect) = &mut self.success {
            effect.wal = Some(wal);
        }
        self
    }
}

pub fn init(model: &Model, op: &WalInit) -> Result<Expectation, Misfit> {
    fits!(
        !model.table.was_reclustered,
        "a reclustered table gets no MemWAL"
    );
    let table = &*model.table;
    let key = table.primary_key();
    fits!(
        !key.iter().any(Name::is_nested),
        "the key of a MemWAL has no nested field"
    );
    let is_hashed = |name| table.field(name).is_ok_and(|it| wal::suits_key(&it.ty));
    let column = op.sharding.column().map(|it| locate(&table.schema, it));
    let is_odd = column
        .transpose()?
        .is_some_and(|(_, it)| !suits_sharding(&it.ty));
    let shards = match op.sharding {
        Sharding::Unsharded => 1,
        Sharding::Bucket(_, count) => count,
        Sharding::Manual | Sharding::Identity(_) => MOST_SHARDS.into(),
    };
    Ok(
        maintaining(table, shards.min(MOST_SHARDS.into()) as u8, &op.indices)?
            .may_refuse(!key.iter().all(is_hashed), refusal::WAL_KEY_TYPE)
            .may_refuse(is_odd, refusal::SHARD_KEY_TYPE)
            .must_refuse(!(1..=MOST_BUCKETS).contains(&shards), refusal::BUCKET_COUNT)
            .must_refuse(table.has_mem_wal, refusal::WAL_EXISTS),
    )
}

/// The types that both transforms take.
pub fn suits_sharding(ty: &Type) -> bool {
    matches!(ty.class(), Class::Integer | Class::String | Class::Boolean)
}

pub fn maintain(model: &Model, op: &WalMaintain) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    // Lance checks nothing if the list is the same.
    if table.has_mem_wal && table.wal_spec.indices == op.indices {
        return Ok(Expectation::unchanged());
    }
    Ok(maintaining(table, table.wal_spec.shards, &op.indices)?
        .must_refuse(!table.has_mem_wal, refusal::NO_WAL))
}

fn maintaining(
    table: &Table,
    shards: u8,
    indices: &Option<Vec<Name>>,
) -> Result<Expectation, Misfit> {
    let names = indices.as_deref().unwrap_or_default();
    names.iter().try_for_each(Name::check)?;
    check_distinct(names)?;
    let indices = indices.clone();
    let next = Table {
        has_mem_wal: true,
        wal_spec: Spec { shards, indices },
        ..table.clone()
    };
    let (is_odd, is_missing) = (
        wal::lists_unmaintainable(&next),
        names.iter().any(|it| table.index(it).is_none()),
    );
    Ok(Expectation::becomes(next)
        .may_refuse(is_odd, refusal::UNMAINTAINABLE)
        .must_refuse(is_missing, refusal::NO_MAINTAINED_INDEX))
}

pub fn fold(model: &Model, op: &WalFold) -> Result<Expectation, Misfit> {
    let merge = model.wal.fold(&model.table, op.shard)?;
    let expectation = merge::merge_insert(&model.table, &merge)?;
    let mut wal = model.wal.clone();
    let shard = wal.shards_mut().entry(op.shard).or_default();
    shard.log.drain(..shard.flushed);
    (shard.durable, shard.flushed) = (shard.durable - shard.flushed, 0);
    Ok(expectation.with_wal(wal))
}
