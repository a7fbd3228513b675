// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer forms of the MemWAL's ops.

use super::{each, resets, text, thinned};
use crate::op::Op;
use crate::op::mem_wal::{WalFlush, WalInit, WalMaintain, WalScan, WalWrite};
use crate::table::Table;
use crate::types::Name;

fn shorter_lists(indices: Option<&[Name]>) -> impl Iterator<Item = Option<Vec<Name>>> {
    thinned(indices.unwrap_or_default()).map(Some)
}

fn write(op: &WalWrite) -> Vec<WalWrite> {
    resets!(op, shard, batch_rows, layout, fenced)
}

fn flush(shard: u8) -> Op {
    Op::WalFlush(WalFlush {
        shard,
        fenced: false,
    })
}

pub fn plainer(op: &Op, table: &Table) -> Vec<Op> {
    match op {
        Op::WalInit(op) => {
            let mut variants = resets!(op, sharding, indices);
            let lists = shorter_lists(op.indices.as_deref());
            variants.extend(lists.map(|indices| WalInit {
                indices,
                ..op.clone()
            }));
            each(Op::WalInit, variants)
        }
        Op::WalMaintain(op) => {
            let lists = shorter_lists(op.indices.as_deref()).chain([None]);
            lists
                .map(|indices| Op::WalMaintain(WalMaintain { indices }))
                .collect()
        }
        Op::WalOpen(op) => each(Op::WalOpen, resets!(op, shard, memtable_rows, lazy, linger)),
        Op::WalPut(op) => each(Op::WalPut, write(op)),
        Op::WalDelete(op) => each(Op::WalDelete, write(op)),
        Op::WalFlush(op) => each(Op::WalFlush, resets!(op, shard)),
        Op::WalFold(op) => each(Op::WalFold, resets!(op, shard)),
        Op::WalClose(op) => [
            vec![flush(op.shard)],
            each(Op::WalClose, resets!(op, shard, abort)),
        ]
        .concat(),
        Op::WalEvolve(op) => [
            vec![flush(op.shard)],
            each(Op::WalEvolve, resets!(op, shard, indices_only)),
        ]
        .concat(),
        read => {
            let filter = read.filter().cloned();
            let scan = Op::WalScan(WalScan {
                filter,
                ..WalScan::default()
            });
            [vec![scan], plainer_read(read, table)].concat()
        }
    }
}

fn plainer_read(op: &Op, table: &Table) -> Vec<Op> {
    match op {
        Op::WalScan(op) => {
            let mut variants = resets!(op, columns, filter, limit, offset, indexed);
            variants.extend(thinned(&op.columns).map(|columns| WalScan {
                columns,
                ..op.clone()
            }));
            each(Op::WalScan, variants)
        }
        Op::WalLookup(op) => each(Op::WalLookup, resets!(op, columns, together)),
        Op::WalNearest(op) => each(Op::WalNearest, resets!(op, filter, metric)),
        Op::WalMatch(op) => {
            let through_wal = |op| match op {
                Op::Match(op) => Op::WalMatch(op),
                other => other,
            };
            text::text_match(op, table)
                .into_iter()
                .map(through_wal)
                .collect()
        }
        Op::WalSearch(op) => {
            let through_wal = |op| match op {
                Op::Search(op) => Op::WalSearch(op),
                other => other,
            };
            let plainer = text::search(op, table).into_iter().map(through_wal);
            [Op::Search(op.clone())]
                .into_iter()
                .chain(plainer)
                .collect()
        }
        _ => Vec::new(),
    }
}
