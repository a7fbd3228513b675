// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the writer of a shard does.

use crate::expect::write::{admit_rows, has_required_null, widen};
use crate::expect::{Expectation, Misfit, Model, check_sizes, fits, refusal, storage};
use crate::op::mem_wal::{WalClose, WalEvolve, WalFlush, WalOpen, WalWrite};
use crate::table::{Table, pick};
use crate::value::Row;
use crate::wal::{self, Shard, Write, key_of};

fn changing(model: &Model, shard: u8, change: impl FnOnce(&mut Shard)) -> Expectation {
    let mut wal = model.wal.clone();
    change(wal.shards_mut().entry(shard).or_default());
    Expectation::unchanged().with_wal(wal)
}

/// Lance does not say which of a lazy writer's last writes a crash loses (`durable_write`).
fn check_nothing_at_risk(model: &Model, shard: u8) -> Result<(), Misfit> {
    fits!(
        !model.wal.shard(shard).is_ok_and(Shard::is_at_risk),
        "the lazy writer of shard {shard} must flush or close first"
    );
    Ok(())
}

pub fn open(model: &Model, op: &WalOpen) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    fits!(table.has_mem_wal, "the table has no MemWAL at this step");
    wal::check_table(table)?;
    fits!(
        op.shard < table.wal_spec.shards,
        "the MemWAL has no shard {}",
        op.shard
    );
    fits!(
        (1..=WalOpen::MOST_ROWS as usize).contains(&op.capacity()),
        "a memtable has 1 to {} rows",
        WalOpen::MOST_ROWS
    );
    check_nothing_at_risk(model, op.shard)?;
    fits!(
        model.wal.shard(op.shard).iter().all(|it| it.fits_in(op)),
        "the memtable is too small for what it must replay"
    );
    Ok(changing(model, op.shard, |shard| shard.open(op, table))
        .may_refuse(wal::lists_unmaintainable(table), refusal::UNMAINTAINABLE))
}

pub fn put(model: &Model, op: &WalWrite) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    fits!(
        !model.wal.writer(op.shard, op.fenced)?.is_stale,
        "the writer of shard {} has an older schema",
        op.shard
    );
    fits!(
        op.columns == table.names(),
        "a put has the table's columns, in their order"
    );
    let written = Table {
        schema: table.schema.clone(),
        rows: admit_rows(&table.schema, &op.rows)?.into(),
        ..Table::default()
    };
    fits!(
        storage::limits(&written, table.version).is_empty(),
        "an SSTable may be unable to store these rows"
    );
    let has_null = has_required_null(&written);
    Ok(write(model, op, written.rows.into(), false)?.must_refuse(has_null, refusal::WAL_NULL))
}

pub fn delete(model: &Model, op: &WalWrite) -> Result<Expectation, Misfit> {
    let (table, key) = (&*model.table, model.table.primary_key());
    fits!(
        key.is_empty() || op.columns == key,
        "a delete has the columns of the primary key, in their order"
    );
    let positions = table.positions(&op.columns)?;
    let keys = admit_rows(&pick(&table.schema, &positions), &op.rows)?;
    fits!(
        !keys.iter().flatten().any(|it| it.is_null()),
        "a key is not NULL"
    );
    let rows = keys
        .iter()
        .map(|it| widen(it, &positions, table.schema.len()));
    Ok(write(model, op, rows.collect(), true)?.must_refuse(key.is_empty(), refusal::WAL_NO_KEY))
}

fn write(
    model: &Model,
    op: &WalWrite,
    rows: Vec<Row>,
    is_delete: bool,
) -> Result<Expectation, Misfit> {
    check_sizes(&[op.batch_rows])?;
    let writer = model.wal.writer(op.shard, op.fenced)?;
    let (homes, key_of) = (model.wal.homes(&model.table), key_of(&model.table));
    fits!(
        (rows.iter()).all(|row| homes.get(&key_of(row)).is_none_or(|it| *it == op.shard)),
        "a key stays with its shard until that is folded"
    );
    let indices = Some(writer.indices.clone());
    let append = |shard: &mut Shard| {
        shard.log.push(Write {
            rows,
            is_delete,
            indices,
        });
        if !writer.options.lazy {
            shard.durable = shard.log.len();
        }
        shard.note_if_full();
    };
    Ok(changing(model, op.shard, append)
        .must_refuse(op.rows.is_empty(), refusal::WAL_EMPTY)
        .must_refuse(
            op.rows.len() > writer.options.capacity(),
            refusal::WAL_TOO_LARGE,
        )
        .must_refuse(op.fenced, refusal::FENCED))
}

pub fn flush(model: &Model, op: &WalFlush) -> Result<Expectation, Misfit> {
    model.wal.writer(op.shard, op.fenced)?;
    Ok(changing(model, op.shard, Shard::flush).must_refuse(op.fenced, refusal::FENCED))
}

/// A fenced writer may report the fence as it closes. It is gone either way.
pub fn close(model: &Model, op: &WalClose) -> Result<Expectation, Misfit> {
    model.wal.writer(op.shard, op.fenced)?;
    if op.abort && !op.fenced {
        check_nothing_at_risk(model, op.shard)?;
    }
    Ok(changing(model, op.shard, |shard| {
        match (op.fenced, op.abort) {
            (true, _) => shard.fenced = None,
            (false, true) => shard.writer = None,
            (false, false) => {
                shard.flush();
                shard.writer = None;
            }
        }
    }))
}

/// The memtable is frozen if Lance sees a difference.
pub fn evolve(model: &Model, op: &WalEvolve) -> Result<Expectation, Misfit> {
    let (table, mut writer) = (&*model.table, model.wal.writer(op.shard, false)?.clone());
    fits!(
        !(op.indices_only && writer.is_stale),
        "the writer of shard {} needs the new schema too",
        op.shard
    );
    (writer.indices, writer.is_stale) = (wal::maintained(table), false);
    let replace = |shard: &mut Shard| {
        shard.writer = Some(writer);
        shard.is_vague |= shard.flushed < shard.log.len();
    };
    Ok(changing(model, op.shard, replace)
        .may_refuse(wal::lists_unmaintainable(table), refusal::UNMAINTAINABLE))
}
