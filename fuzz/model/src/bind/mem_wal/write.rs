// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds puts and deletes, about half of whose keys the table or the shard already has.

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::evolve;
use crate::bind::Binder;
use crate::op::Op;
use crate::op::mem_wal::WalWrite;
use crate::table::pick;
use crate::types::{Field, Name};
use crate::value::Row;
use crate::wal::{Writer, key_of};

/// Few rows in many writes make more generations, and keep graphs small enough to be exact.
const MOST_ROWS: usize = 6;
/// Past this, a memtable's indices take a write on threads of their own.
const MANY_ROWS: usize = 70;

impl Binder<'_> {
    pub(in crate::bind) fn wal_put(&mut self, op: WalWrite) -> Op {
        self.with_writer(op.shard, |binder, shard| {
            let mut op = WalWrite { shard, ..op };
            let is_current = |it: &Writer| !it.is_stale;
            op.fenced &= binder.model.wal.writer(shard, true).is_ok_and(is_current);
            match binder
                .model
                .wal
                .writer(shard, op.fenced)
                .is_ok_and(is_current)
            {
                true => Op::WalPut(binder.wal_rows(op, binder.table().names())),
                false => evolve(shard),
            }
        })
    }

    pub(in crate::bind) fn wal_delete(&mut self, op: WalWrite) -> Op {
        let mut key = self.table().primary_key();
        if key.is_empty() {
            if !self.wants_bad_request() {
                return self.wal_put(op);
            }
            key = self.table().names()[..1].to_vec();
        }
        self.with_writer(op.shard, |binder, shard| {
            let fenced = op.fenced && binder.model.wal.writer(shard, true).is_ok();
            Op::WalDelete(binder.wal_rows(
                WalWrite {
                    shard,
                    fenced,
                    ..op
                },
                key,
            ))
        })
    }

    /// Keeps the cells of the op's own columns that still exist.
    fn wal_rows(&mut self, mut op: WalWrite, columns: Vec<Name>) -> WalWrite {
        let (table, wal) = (self.table(), self.model.wal.clone());
        let fields = pick(
            &table.schema,
            &table.positions(&columns).unwrap_or_default(),
        );
        let is_new = op.columns.is_empty();
        if is_new {
            op.rows = vec![Row::new(); self.wal_row_count(&op)];
        }
        for row in &mut op.rows {
            let own = |it: &Field| row.get(op.columns.iter().position(|name| *name == it.name)?);
            let cells = fields
                .iter()
                .map(|it| own(it).cloned().unwrap_or_else(|| self.cell(it)));
            *row = cells.collect();
        }
        self.repair_rows(&fields, &mut op.rows);
        let place = |name: &Name| columns.iter().position(|it| it == name);
        let places = table.primary_key().iter().filter_map(place).collect_vec();
        let rate = if columns.len() < table.schema.len() {
            0.85
        } else {
            0.5
        };
        if is_new {
            self.reuse_keys(&mut op.rows, &places, rate);
        }
        let homes = wal.homes(&table);
        (op.rows).retain(|row| {
            homes
                .get(&pick(row, &places))
                .is_none_or(|it| *it == op.shard)
        });
        WalWrite { columns, ..op }
    }

    fn wal_row_count(&mut self, op: &WalWrite) -> usize {
        let writer = self.model.wal.writer(op.shard, op.fenced);
        let capacity = writer.map_or(1, |it| it.options.capacity());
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
    pub(super) fn reuse_keys(&mut self, rows: &mut [Row], places: &[usize], rate: f64) {
        let table = self.table();
        let written = self.model.wal.homes(&table).into_keys().collect_vec();
        for row in rows {
            let old = table.rows.choose(self.rng).map(key_of(&table));
            let fresh = written
                .choose(self.rng)
                .filter(|_| self.rng.random_bool(0.6));
            if let Some(key) = fresh.cloned().or(old).filter(|_| self.chance(rate)) {
                places
                    .iter()
                    .zip(key)
                    .for_each(|(at, cell)| row[*at] = cell);
            }
        }
    }
}
