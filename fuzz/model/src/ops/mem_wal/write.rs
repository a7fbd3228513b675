// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Puts and deletes, about half of whose keys the table or the shard already has.

use super::{changing, evolve, writer_name};
use crate::ops::prelude::*;
use crate::ops::write::{Layout, admit_rows, has_required_null, splits, widen};
use crate::state::storage;
use crate::state::wal::{Shard, Write, key_of};

/// Few rows in many writes make more generations, and keep graphs small enough to be exact.
const MOST_ROWS: usize = 6;

/// Past this, a memtable's indices take a write on threads of their own.
const MANY_ROWS: usize = 70;

/// A put of whole rows, or a delete of keys.
#[options]
pub struct WalWrite {
    /// The number of the shard, from 0.
    #[field(operand, hole)]
    pub shard: u8,
    /// The columns of the table for a put, or of its primary key for a delete, in their order.
    #[field(operand, hole)]
    pub columns: Vec<Name>,
    #[field(operand, hole)]
    pub rows: Vec<Row>,
    /// Rows in each batch that is written.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
    #[field(group)]
    pub layout: Layout,
    /// Uses the writer that the shard's latest writer has fenced off.
    #[field(operand, hole)]
    pub fenced: bool,
}

/// Writes whole rows through the shard's writer.
#[options]
pub struct WalPut(pub WalWrite);

/// Deletes keys through the shard's writer.
#[options]
pub struct WalDelete(pub WalWrite);

impl WalWrite {
    fn sentence(&self, verb: &str) -> String {
        let writer = writer_name(self.shard, self.fenced);
        let columns = select_list(&self.columns);
        format!("{verb} ({columns}) through {writer}")
    }

    fn facts(&self, facts: &mut StepFacts) {
        facts.imply(Fact::MayFlush, true);
        facts.note(Fact::FencedWriter, self.fenced);
        let is_split = splits(self.rows.len(), self.source_batch_size);
        facts.note(Fact::SeveralBatches, is_split);
        self.layout.facts(facts);
        facts.source_values(&self.columns, &self.rows);
    }
}

impl Operation for WalPut {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.wal_put(self.0)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, shard) = (&*model.table, self.shard);
        let is_stale = model.wal.writer(shard, self.fenced)?.is_stale;
        ensure!(!is_stale, "the writer of shard {shard} has an older schema");
        let is_whole = self.columns == table.names();
        ensure!(is_whole, "a put has the table's columns, in their order");
        let written = Table {
            schema: table.schema.clone(),
            rows: admit_rows(&table.schema, &self.rows)?.into(),
            release: table.release,
            ..Table::default()
        };
        let is_storable = storage::limits(&written, table.version).is_empty();
        ensure!(is_storable, "an SSTable may be unable to store these rows");
        let has_null = has_required_null(&written);
        Ok(write(model, self, written.rows.into(), false)?.must_refuse(has_null, errors::WAL_NULL))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(self.sentence("PUT"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        self.0.facts(facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl Operation for WalDelete {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.wal_delete(self.0)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, key) = (&*model.table, model.table.primary_key());
        ensure!(
            key.is_empty() || self.columns == key,
            "a delete has the columns of the primary key, in their order"
        );
        let positions = table.positions(&self.columns)?;
        let keys = admit_rows(&pick(&table.schema, &positions), &self.rows)?;
        let has_null = keys.iter().flatten().any(Value::is_null);
        ensure!(!has_null, "a key is not NULL");
        let rows = (keys.iter()).map(|row| widen(row, &positions, table.schema.len()));
        let expectation = write(model, self, rows.collect(), true)?;
        Ok(expectation.must_refuse(key.is_empty(), errors::WAL_NO_KEY))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(self.sentence("DELETE the keys"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        self.0.facts(facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

fn write(
    model: &Model,
    op: &WalWrite,
    rows: Vec<Row>,
    is_delete: bool,
) -> Result<Expectation, InvalidOp> {
    check_sizes(&[op.source_batch_size])?;
    let writer = model.wal.writer(op.shard, op.fenced)?;
    let (homes, key_of) = (model.wal.homes(&model.table), key_of(&model.table));
    let stays = |row: &Row| homes.get(&key_of(row)).is_none_or(|home| *home == op.shard);
    ensure!(
        rows.iter().all(stays),
        "a key stays with its shard until that is compacted"
    );
    let indices = Some(writer.indices.clone());
    let append = |shard: &mut Shard| {
        shard.log.push(Write {
            rows,
            is_delete,
            indices,
        });
        if writer.options.durable_write {
            shard.durable = shard.log.len();
        }
        shard.note_if_full();
    };
    let is_too_large = op.rows.len() > writer.options.capacity();
    Ok(changing(model, op.shard, append)
        .may_refuse(op.layout.view_types, errors::WAL_VIEWS)
        .must_refuse(op.rows.is_empty(), errors::WAL_EMPTY)
        .must_refuse(is_too_large, errors::WAL_TOO_LARGE)
        .must_refuse(op.fenced, errors::FENCED))
}

impl Binder<'_> {
    fn wal_put(&mut self, mut op: WalWrite) -> Op {
        self.with_writer(op.shard, |binder, shard| {
            let wal = &binder.model.wal;
            let is_current = |fenced| wal.writer(shard, fenced).is_ok_and(|own| !own.is_stale);
            (op.shard, op.fenced) = (shard, op.fenced && is_current(true));
            match is_current(op.fenced) {
                true => WalPut(binder.wal_rows(op, binder.table().names())).into(),
                false => evolve(shard),
            }
        })
    }

    fn wal_delete(&mut self, mut op: WalWrite) -> Op {
        let mut key = self.table().primary_key();
        if key.is_empty() {
            if !self.wants_bad_request() {
                return self.wal_put(op);
            }
            key = self.table().names()[..1].to_vec();
        }
        self.with_writer(op.shard, |binder, shard| {
            op.shard = shard;
            op.fenced &= binder.model.wal.writer(shard, true).is_ok();
            WalDelete(binder.wal_rows(op, key)).into()
        })
    }

    /// Keeps the cells of the op's own columns that still exist.
    fn wal_rows(&mut self, mut op: WalWrite, columns: Vec<Name>) -> WalWrite {
        let (table, wal) = (self.table(), self.model.wal.clone());
        let positions = table.positions(&columns).unwrap_or_default();
        let (fields, is_new) = (pick(&table.schema, &positions), op.columns.is_empty());
        if is_new {
            op.rows = vec![Row::new(); self.wal_row_count(&op)];
        }
        for row in &mut op.rows {
            let own = |name: &Name| row.get(op.columns.iter().position(|own| own == name)?);
            let cell = |field: &Field| {
                own(&field.name)
                    .cloned()
                    .unwrap_or_else(|| self.cell(field))
            };
            *row = fields.iter().map(cell).collect();
        }
        self.repair_rows(&fields, &mut op.rows);
        let place = |name: &Name| columns.iter().position(|column| column == name);
        let places = table.primary_key().iter().filter_map(place).collect_vec();
        if is_new {
            let is_delete = columns.len() < table.schema.len();
            self.reuse_keys(&mut op.rows, &places, if is_delete { 0.85 } else { 0.5 });
        }
        let homes = wal.homes(&table);
        let home = |row: &Row| homes.get(&pick(row, &places));
        (op.rows).retain(|row| home(row).is_none_or(|home| *home == op.shard));
        WalWrite { columns, ..op }
    }

    fn wal_row_count(&mut self, op: &WalWrite) -> usize {
        let writer = self.model.wal.writer(op.shard, op.fenced);
        let capacity = writer.map_or(1, |writer| writer.options.capacity());
        match self.rng.random_range(0..100) {
            ..50 if self.wants_bad_request() => match capacity < MANY_ROWS {
                true => capacity + 1,
                false => 0,
            },
            0 => MANY_ROWS.min(capacity),
            _ => self.rng.random_range(1..=MOST_ROWS.min(capacity)),
        }
    }

    /// Gives some rows a key of the base table or of the MemWAL, where deleted ones count too.
    pub(crate) fn reuse_keys(&mut self, rows: &mut [Row], places: &[usize], rate: f64) {
        let table = self.table();
        let written = self.model.wal.homes(&table).into_keys().collect_vec();
        for row in rows {
            let old = table.rows.choose(self.rng).map(key_of(&table));
            let fresh = written.choose(self.rng).filter(|_| self.chance(0.6));
            if let Some(key) = fresh.cloned().or(old).filter(|_| self.chance(rate)) {
                for (at, cell) in places.iter().zip(key) {
                    row[*at] = cell;
                }
            }
        }
    }
}
