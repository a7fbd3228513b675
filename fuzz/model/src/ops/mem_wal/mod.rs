// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL: its set-up, the writers of its shards, and reads of it over the base table.

pub mod answer;
mod base;
pub mod check;
pub mod errors;
mod read;
mod search;
mod setup;
mod write;
mod writer;

pub use self::base::{follow, is_left_behind};
pub use self::read::*;
pub use self::search::*;
pub use self::setup::*;
pub use self::write::*;
pub use self::writer::*;
use super::Family;
use crate::ops::bind::KEY_COLUMN;
use crate::ops::facts::{holding, traits};
use crate::ops::prelude::*;
use crate::state::wal;
pub use crate::state::wal::WalOpen;
use crate::state::wal::{Shard, Wal};

impl Expectation {
    fn with_wal(mut self, wal: Wal) -> Self {
        if let Some(effect) = &mut self.success {
            effect.wal = Some(wal);
        }
        self
    }
}

fn changing(model: &Model, shard: u8, change: impl FnOnce(&mut Shard)) -> Expectation {
    let mut wal = model.wal.clone();
    change(wal.shards_mut().entry(shard).or_default());
    Expectation::unchanged().with_wal(wal)
}

impl Binder<'_> {
    /// Keeps the columns that a MemWAL can have, adds some to search, and mostly a primary key.
    pub(crate) fn suit_wal(&mut self, schema: &mut Vec<Field>) {
        use Type::*;
        let version = self.version();
        schema.retain(|field| wal::suits_column(field, version));
        let vector = FixedSizeList(Float32.into(), one_of(self.rng, &[2, 3, 8]));
        for (name, ty) in [("text", Utf8), ("vector", vector)] {
            schema.extend(self.chance(0.4).then(|| Field::new(name, ty)));
        }
        if !schema.is_empty() && self.chance(0.06) {
            return;
        }
        schema.retain(|field| &*field.name != KEY_COLUMN);
        let strings = [Utf8, Utf8, LargeUtf8, Binary, LargeBinary];
        let others = [&strings[..], &[Int8, UInt16, UInt64, Boolean]].concat();
        let keys: [&[&str]; 4] = [&[KEY_COLUMN], &[KEY_COLUMN], &["k"], &[KEY_COLUMN, "k"]];
        for (at, name) in one_of(self.rng, &keys).iter().enumerate() {
            let mut key = match *name {
                KEY_COLUMN => Field::new(name, one_of(self.rng, &[Int32, Int64])),
                _ => Field::new(&self.name_among(name, schema), one_of(self.rng, &others)),
            };
            key.nullable = false;
            key.metadata.insert(PRIMARY_KEY.into(), "true".into());
            schema.insert(one_of(self.rng, &[at, at, schema.len()]), key);
        }
    }

    /// The op that `make` gives for this shard if it has a writer, or else for another that has.
    fn with_writer(&mut self, shard: u8, make: impl FnOnce(&mut Self, u8) -> Op) -> Op {
        let shards = self.model.wal.shards.iter();
        let open = shards.filter(|(_, shard)| shard.writer.is_some());
        let open = open.map(|(number, _)| *number).collect_vec();
        let asked = open.contains(&shard).then_some(&shard);
        match asked.or(open.choose(self.rng)) {
            Some(shard) => make(self, *shard),
            None => self.open_writer(shard),
        }
    }

    fn open_writer(&mut self, shard: u8) -> Op {
        let default = WalOpen::default();
        WalOpen { shard, ..default }.bind(self)
    }
}

fn flush(shard: u8) -> Op {
    let fenced = false;
    WalFlush { shard, fenced }.into()
}

fn evolve(shard: u8) -> Op {
    let default = WalEvolve::default();
    WalEvolve { shard, ..default }.into()
}

impl StepFacts {
    /// The MemWAL is read after any op that is no query, so any may meet a bug in what it holds.
    pub(crate) fn under_mem_wal(&mut self, op: &Op, model: &Model) {
        let (kind, table) = (op.kind(), &model.table);
        let is_read = kind.family() == Family::MemWal || !kind.is_query() || *op == Op::REOPEN;
        if (model.wal.shards.is_empty() && kind != OpKind::WalOpen) || !is_read {
            return;
        }
        let is_keyless = table.primary_key().is_empty();
        let facts = [(Fact::ReadsMemWal, true), (Fact::NoPrimaryKey, is_keyless)];
        self.all.has.extend(holding(facts));
        let writes = model.wal.shards.values().flat_map(|shard| &shard.log);
        for (at, field) in table.schema.iter().enumerate() {
            let cells = (writes.clone().flat_map(|write| &write.rows)).map(|row| &row[at]);
            let column = self.all.columns.entry(field.name.0.clone()).or_default();
            column.extend(traits(Fact::Holds, cells));
        }
    }
}

fn writer_name(shard: u8, is_fenced: bool) -> String {
    let fenced = if is_fenced { "fenced " } else { "" };
    format!("the {fenced}writer of shard {shard}")
}
