// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops of the MemWAL in words.

use super::{filter, flag, names, number, options, text, vector};
use crate::expect::Misfit;
use crate::op::Op;
use crate::op::mem_wal::{Sharding, WalWrite};
use crate::table::Table;
use crate::types::Name;

fn writer(shard: u8, is_fenced: bool) -> String {
    let fenced = if is_fenced { "fenced " } else { "" };
    format!("the {fenced}writer of shard {shard}")
}

fn maintained(indices: Option<&[Name]>) -> String {
    match indices {
        None => "all indices".to_owned(),
        Some([]) => "no index".to_owned(),
        Some(indices) => names(indices),
    }
}

fn write(verb: &str, op: &WalWrite) -> String {
    let options = options([
        number("rows per batch", op.batch_rows),
        flag("junk beneath NULLs", op.layout.junk),
        flag("sliced", op.layout.sliced),
    ]);
    let (columns, writer) = (names(&op.columns), writer(op.shard, op.fenced));
    format!("{verb} ({columns}) through {writer}{options}")
}

pub fn sentence(op: &Op, table: &Table) -> Result<String, Misfit> {
    Ok(match op {
        Op::WalInit(op) => {
            let sharding = match &op.sharding {
                Sharding::Manual => String::new(),
                Sharding::Unsharded => " of one shard".to_owned(),
                Sharding::Bucket(column, count) => format!(" of {count} buckets of {column}"),
                Sharding::Identity(column) => format!(" sharded by {column}"),
            };
            let indices = maintained(op.indices.as_deref());
            format!("ATTACH a MemWAL{sharding} that maintains {indices}")
        }
        Op::WalMaintain(op) => {
            format!(
                "MAINTAIN {} in the MemWAL",
                maintained(op.indices.as_deref())
            )
        }
        Op::WalOpen(op) => {
            let options = options([
                number("rows per memtable", op.memtable_rows),
                flag("writes are not durable", op.lazy),
                flag("flushed memtables linger", op.linger),
            ]);
            format!("OPEN a writer of shard {}{options}", op.shard)
        }
        Op::WalPut(op) => write("PUT", op),
        Op::WalDelete(op) => write("DELETE the keys", op),
        Op::WalFlush(op) => format!("FLUSH {}", writer(op.shard, op.fenced)),
        Op::WalClose(op) if op.abort => format!("ABORT {}", writer(op.shard, op.fenced)),
        Op::WalClose(op) => format!("CLOSE {}", writer(op.shard, op.fenced)),
        Op::WalFold(op) => format!("FOLD the SSTables of shard {} into the table", op.shard),
        Op::WalEvolve(op) => {
            let what = if op.indices_only { "" } else { "schema and " };
            format!("GIVE {} the table's {what}indices", writer(op.shard, false))
        }
        read => format!("with the MemWAL, {}", query(read, table)?),
    })
}

fn query(op: &Op, table: &Table) -> Result<String, Misfit> {
    Ok(match op {
        Op::WalScan(op) => {
            let options = options([
                number("limit", op.limit),
                number("offset", op.offset),
                flag("memtable indices", op.indexed),
            ]);
            let only = filter(op.filter.as_ref(), table)?;
            format!("SELECT {}{only}{options}", names(&op.columns))
        }
        Op::WalLookup(op) => {
            let options = options([flag("in one call", op.together)]);
            format!(
                "LOOK UP {} by ({}){options}",
                names(&op.columns),
                names(&op.on)
            )
        }
        Op::WalNearest(op) => vector::nearest(&op.plain(), table)?,
        Op::WalMatch(op) => text::text_match(op, table)?,
        Op::WalSearch(op) => text::search(op, table)?,
        op => return Err(Misfit(format!("{} is no op of the MemWAL", op.kind()))),
    })
}
