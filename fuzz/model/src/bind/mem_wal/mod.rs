// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops of the MemWAL. One that lacks a MemWAL, a writer or a flush becomes the op that
//! provides it.

mod read;
mod write;

use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};

use super::Binder;
use super::values::KEY_COLUMN;
use crate::expect::mem_wal::suits_sharding;
use crate::op::Op;
use crate::op::mem_wal::{
    Sharding, WalClose, WalEvolve, WalFlush, WalFold, WalInit, WalMaintain, WalOpen,
};
use crate::swarm::one_of;
use crate::types::{Field, Name, PRIMARY_KEY, Type};
use crate::wal::{self, Shard};

impl Binder<'_> {
    /// Keeps the columns that a MemWAL can have, adds some to search, and mostly declares a primary key.
    pub(super) fn suit_wal(&mut self, schema: &mut Vec<Field>) {
        use Type::*;
        let version = self.version();
        schema.retain(|it| wal::suits_column(it, version));
        let vector = FixedSizeList(Float32.into(), one_of(self.rng, &[2, 3, 8]));
        for (name, ty) in [("text", Utf8), ("vector", vector)] {
            schema.extend(self.chance(0.4).then(|| Field::new(name, ty)));
        }
        if !schema.is_empty() && self.chance(0.06) {
            return;
        }
        schema.retain(|it| &*it.name != KEY_COLUMN);
        let others = [
            Utf8,
            Utf8,
            LargeUtf8,
            Binary,
            LargeBinary,
            Int8,
            UInt16,
            UInt64,
            Boolean,
        ];
        let names = one_of(
            self.rng,
            &[&[KEY_COLUMN][..], &[KEY_COLUMN], &["k"], &[KEY_COLUMN, "k"]],
        );
        for (at, name) in names.iter().enumerate() {
            let mut key = match *name {
                KEY_COLUMN => Field::new(name, one_of(self.rng, &[Int32, Int64])),
                _ => Field::new(&self.name_among(name, schema), one_of(self.rng, &others)),
            };
            key.required = true;
            key.meta.insert(PRIMARY_KEY.to_owned(), "true".to_owned());
            schema.insert(one_of(self.rng, &[at, at, schema.len()]), key);
        }
    }

    pub(super) fn wal_init(&mut self, mut op: WalInit) -> Op {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let column = self.column(&table.schema, |it| is_bad || suits_sharding(&it.ty));
        let counts: &[u32] = if is_bad { &[0, 1025] } else { &[1, 2, 4, 1024] };
        op.sharding = match (op.sharding, column) {
            (Sharding::Bucket(..), Some(it)) => Sharding::Bucket(it.name, one_of(self.rng, counts)),
            (Sharding::Identity(_), Some(it)) => Sharding::Identity(it.name),
            (Sharding::Manual, _) => Sharding::Manual,
            _ => Sharding::Unsharded,
        };
        self.maintained_names(&mut op.indices);
        Op::WalInit(op)
    }

    pub(super) fn wal_maintain(&mut self, mut op: WalMaintain) -> Op {
        self.maintained_names(&mut op.indices);
        Op::WalMaintain(op)
    }

    /// Mostly indices that a memtable can maintain, and often vector indices of any element type.
    fn maintained_names(&mut self, names: &mut Option<Vec<Name>>) {
        let Some(names) = names else {
            return;
        };
        let (table, is_bad, is_bold) = (self.table(), self.wants_bad_request(), self.chance(0.3));
        let indices = table.indices.iter().filter(|it| {
            is_bad || wal::can_maintain(&table, it) || (is_bold && it.kind.is_vector())
        });
        let mut all = indices.map(|it| it.name.clone()).collect_vec();
        all.extend(is_bad.then(|| "missing".into()));
        all.shuffle(self.rng);
        all.truncate(names.len());
        *names = all;
    }

    pub(super) fn wal_open(&mut self, mut op: WalOpen) -> Op {
        let table = self.table();
        if !table.has_mem_wal {
            return Op::WalInit(WalInit::default());
        }
        op.shard %= table.wal_spec.shards.max(1);
        if self
            .model
            .wal
            .shard(op.shard)
            .is_ok_and(|it| !it.fits_in(&op))
        {
            op.memtable_rows = None;
        }
        match self.model.wal.shard(op.shard).is_ok_and(Shard::is_at_risk) {
            true => flush(op.shard),
            false => Op::WalOpen(op),
        }
    }

    /// The op that `make` gives for this shard if it has a writer, or else for another that has.
    fn with_writer(&mut self, shard: u8, make: impl FnOnce(&mut Self, u8) -> Op) -> Op {
        let shards = self.model.wal.shards.iter();
        let open = shards.filter(|(_, it)| it.writer.is_some());
        let open = open.map(|(number, _)| *number).collect_vec();
        match open
            .iter()
            .find(|it| **it == shard)
            .or(open.choose(self.rng))
        {
            Some(shard) => make(self, *shard),
            None => self.wal_open(WalOpen {
                shard,
                ..WalOpen::default()
            }),
        }
    }

    pub(super) fn wal_flush(&mut self, op: &WalFlush) -> Op {
        self.with_writer(op.shard, |_, shard| flush(shard))
    }

    pub(super) fn wal_close(&mut self, op: &WalClose) -> Op {
        self.with_writer(op.shard, |binder, shard| {
            let abort = op.abort && !binder.model.wal.shard(shard).is_ok_and(Shard::is_at_risk);
            Op::WalClose(WalClose {
                shard,
                abort,
                fenced: false,
            })
        })
    }

    pub(super) fn wal_evolve(&mut self, op: &WalEvolve) -> Op {
        self.with_writer(op.shard, |_, shard| evolve(shard))
    }

    pub(super) fn wal_fold(&mut self, op: &WalFold) -> Op {
        let (table, wal) = (self.table(), self.model.wal.clone());
        match wal.shards.keys().find(|it| wal.fold(&table, **it).is_ok()) {
            Some(shard) => Op::WalFold(WalFold { shard: *shard }),
            None => self.with_writer(op.shard, |_, shard| flush(shard)),
        }
    }
}

fn flush(shard: u8) -> Op {
    Op::WalFlush(WalFlush {
        shard,
        fenced: false,
    })
}

fn evolve(shard: u8) -> Op {
    Op::WalEvolve(WalEvolve {
        shard,
        indices_only: false,
    })
}
