// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of the MemWAL's ops. One that does on the base table what an op of another family
//! does has that op's facts too, since it meets the same bugs.

use super::{Summary, traits};
use crate::expect::Model;
use crate::op::mem_wal::{Sharding, WalWrite};
use crate::op::write::{Matched, MergeInsert};
use crate::op::{Family, Op, OpKind};
use crate::table::Table;
use crate::types::Name;

/// For bugs in making an SSTable.
const MAY_FLUSH: &str = "may flush";

/// The MemWAL is read after any op that is no query, so any may meet a bug in what it holds.
pub(super) fn state(op: &Op, model: &Model, summary: &mut Summary) {
    let is_read =
        op.kind().family() == Family::MemWal || !op.kind().is_query() || *op == Op::Reopen;
    if (model.wal.shards.is_empty() && op.kind() != OpKind::WalOpen) || !is_read {
        return;
    }
    let step = &mut summary.all;
    step.has.insert("reads the MemWAL".to_owned());
    let is_keyless = model.table.primary_key().is_empty();
    step.has
        .extend(is_keyless.then(|| "no primary key".to_owned()));
    let (schema, writes) = (
        &model.table.schema,
        model.wal.shards.values().flat_map(|it| &it.log),
    );
    for (at, field) in schema.iter().enumerate() {
        let cells = writes.clone().flat_map(|it| &it.rows).map(|row| &row[at]);
        step.columns
            .entry(field.name.0.clone())
            .or_default()
            .extend(traits("holds", cells));
    }
}

impl Summary {
    pub(super) fn mem_wal(&mut self, op: &Op, table: &Table) {
        use OpKind::*;
        let flushes = [WalOpen, WalPut, WalDelete, WalFlush, WalClose, WalEvolve];
        self.imply(MAY_FLUSH, flushes.contains(&op.kind()));
        match op {
            Op::WalInit(op) => {
                self.note("sharding", op.sharding != Sharding::Manual);
                op.sharding
                    .column()
                    .iter()
                    .for_each(|it| self.on(it, ["shard key"]));
                self.maintains(op.indices.as_deref(), table);
            }
            Op::WalMaintain(op) => self.maintains(op.indices.as_deref(), table),
            Op::WalOpen(op) => {
                self.note("second shard", op.shard > 0);
                self.note("small memtable", op.memtable_rows.is_some());
                self.note("lazy writer", op.lazy);
                self.note("lingering memtables", op.linger);
            }
            Op::WalPut(op) | Op::WalDelete(op) => self.wal_write(op),
            Op::WalFlush(op) => self.note("fenced writer", op.fenced),
            Op::WalClose(op) => {
                self.note("fenced writer", op.fenced);
                self.note("aborts", op.abort);
            }
            Op::WalFold(_) => self.fold(table),
            Op::WalEvolve(op) => self.note("indices only", op.indices_only),
            read => self.wal_read(read, table),
        }
    }

    fn maintains(&mut self, indices: Option<&[Name]>, table: &Table) {
        self.note("lists indices", indices.is_some());
        for index in indices
            .into_iter()
            .flatten()
            .filter_map(|it| table.index(it))
        {
            self.on(&index.column, ["maintained"]);
        }
    }

    fn wal_write(&mut self, op: &WalWrite) {
        self.note("fenced writer", op.fenced);
        let is_split = op.batch_rows.is_some_and(|it| op.rows.len() > it as usize);
        self.note("several batches", is_split);
        self.note("junk beneath NULLs", op.layout.junk);
        self.note("sliced arrays", op.layout.sliced);
        for (at, column) in op.columns.iter().enumerate() {
            let facts = traits("source", op.rows.iter().filter_map(|row| row.get(at)));
            if !facts.is_empty() {
                self.on(column, facts);
            }
        }
    }

    fn fold(&mut self, table: &Table) {
        self.imply(&OpKind::MergeInsert.to_string(), true);
        let merge = MergeInsert {
            on: table.primary_key(),
            columns: table.names(),
            matched: Matched::Update,
            insert: true,
            ..MergeInsert::default()
        };
        self.merge_insert(&merge, table);
    }

    fn wal_read(&mut self, op: &Op, table: &Table) {
        match op {
            Op::WalScan(op) => {
                self.note("limit", op.limit.is_some());
                self.note("offset", op.offset.is_some());
                self.note("memtable indices", op.indexed);
                self.projection(&op.columns);
            }
            Op::WalLookup(op) => {
                self.note("keys together", op.together);
                self.projection(&op.columns);
            }
            Op::WalNearest(op) => {
                self.imply(&OpKind::Nearest.to_string(), true);
                self.nearest(&op.plain(), table);
            }
            Op::WalSearch(op) => {
                self.imply(&OpKind::Search.to_string(), true);
                self.search(op, table);
            }
            Op::WalMatch(op) => {
                self.imply(&OpKind::Match.to_string(), true);
                self.text_match(op, table);
            }
            _ => {}
        }
    }
}
