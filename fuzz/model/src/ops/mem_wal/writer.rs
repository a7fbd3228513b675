// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that open, flush and close the writer of a shard.

use super::{WalInit, changing, evolve, flush, writer_name};
use crate::ops::prelude::*;
use crate::state::wal::{self, Shard, WalOpen};

impl Operation for WalOpen {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        if !table.has_mem_wal {
            return Op::WalInit(WalInit::default());
        }
        self.shard %= table.wal_spec.shards.max(1);
        let shard = binder.model.wal.shard(self.shard).ok();
        if shard.is_some_and(|shard| !shard.fits_in(&self)) {
            self.max_memtable_rows = None;
        }
        match shard.is_some_and(Shard::is_at_risk) {
            true => flush(self.shard),
            false => self.into(),
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, shard, most) = (&*model.table, self.shard, Self::MOST_ROWS as usize);
        ensure!(table.has_mem_wal, "the table has no MemWAL at this step");
        wal::check_table(table)?;
        let exists = shard < table.wal_spec.shards;
        ensure!(exists, "the MemWAL has no shard {shard}");
        let is_in_range = (1..=most).contains(&self.capacity());
        ensure!(is_in_range, "a memtable has 1 to {most} rows");
        check_nothing_at_risk(model, shard)?;
        let fits = model.wal.shard(shard).iter().all(|old| old.fits_in(self));
        ensure!(fits, "the memtable is too small for what it must replay");
        Ok(changing(model, self.shard, |shard| shard.open(self, table))
            .may_refuse(wal::lists_unmaintainable(table), errors::UNMAINTAINABLE))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("OPEN a writer of shard {}", self.shard))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::MayFlush, true);
        facts.note(Fact::SecondShard, self.shard > 0);
        facts.note(Fact::SmallMemtable, self.max_memtable_rows.is_some());
        facts.note(Fact::WritesNotDurable, !self.durable_write);
        facts.note(Fact::FrozenMemtableGrace, self.frozen_memtable_grace);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Freezes the memtable, and waits until it is an SSTable.
#[options]
pub struct WalFlush {
    /// The number of the shard, from 0.
    #[field(operand, hole)]
    pub shard: u8,
    /// Uses the writer that the shard's latest writer has fenced off.
    #[field(operand, hole)]
    pub fenced: bool,
}

impl Operation for WalFlush {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.with_writer(self.shard, |_, shard| flush(shard))
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        model.wal.writer(self.shard, self.fenced)?;
        Ok(changing(model, self.shard, Shard::flush).must_refuse(self.fenced, errors::FENCED))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("FLUSH {}", writer_name(self.shard, self.fenced)))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::MayFlush, true);
        facts.note(Fact::FencedWriter, self.fenced);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Flushes the shard's writer, and closes it.
#[options]
pub struct WalClose {
    /// The number of the shard, from 0.
    #[field(operand, hole)]
    pub shard: u8,
    /// Nothing is flushed, as in a crash.
    pub abort: bool,
    /// Closes the writer that the shard's latest writer has fenced off.
    #[field(operand, hole)]
    pub fenced: bool,
}

impl Operation for WalClose {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.with_writer(self.shard, |binder, shard| {
            self.abort &= !binder.model.wal.shard(shard).is_ok_and(Shard::is_at_risk);
            (self.shard, self.fenced) = (shard, false);
            self.into()
        })
    }

    /// A fenced writer may report the fence as it closes. It is gone either way.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        model.wal.writer(self.shard, self.fenced)?;
        if self.abort && !self.fenced {
            check_nothing_at_risk(model, self.shard)?;
        }
        let close = |shard: &mut Shard| match (self.fenced, self.abort) {
            (true, _) => shard.fenced = None,
            (false, true) => shard.writer = None,
            (false, false) => {
                shard.flush();
                shard.writer = None;
            }
        };
        Ok(changing(model, self.shard, close))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CLOSE {}", writer_name(self.shard, self.fenced)))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::MayFlush, true);
        facts.note(Fact::FencedWriter, self.fenced);
        facts.note(Fact::Aborts, self.abort);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![flush(self.shard)]
    }
}

/// Gives the writer the table's schema and maintained indices.
#[options]
pub struct WalEvolve {
    /// The number of the shard, from 0.
    #[field(operand, hole)]
    pub shard: u8,
    /// The writer keeps its schema.
    pub indices_only: bool,
}

impl Operation for WalEvolve {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.with_writer(self.shard, |_, shard| evolve(shard))
    }

    /// The memtable is frozen if Lance sees a difference.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, mut writer) = (&*model.table, model.wal.writer(self.shard, false)?.clone());
        ensure!(
            !(self.indices_only && writer.is_stale),
            "the writer of shard {} needs the new schema too",
            self.shard
        );
        (writer.indices, writer.is_stale) = (wal::maintained(table), false);
        let replace = |shard: &mut Shard| {
            shard.writer = Some(writer);
            shard.may_have_flushed |= shard.flushed < shard.log.len();
        };
        Ok(changing(model, self.shard, replace)
            .may_refuse(wal::lists_unmaintainable(table), errors::UNMAINTAINABLE))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let writer = writer_name(self.shard, false);
        Ok(format!("GIVE {writer} the table's schema and indices"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::MayFlush, true);
        facts.note(Fact::IndicesOnly, self.indices_only);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![flush(self.shard)]
    }
}

/// Without `durable_write`, Lance does not say which of a writer's last writes a crash loses.
fn check_nothing_at_risk(model: &Model, shard: u8) -> Result<(), InvalidOp> {
    ensure!(
        !model.wal.shard(shard).is_ok_and(Shard::is_at_risk),
        "without `durable_write`, the writer of shard {shard} must flush or close first"
    );
    Ok(())
}
