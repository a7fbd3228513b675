// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL, as far as pylance has it: writers that put, delete and close, and scans of one shard.

use lance_fuzz_model::ops::mem_wal::answer::is_plain_sql;
use lance_fuzz_model::state::wal::Wal;

use super::prelude::*;

/// The variable that holds the shard's writer, or the one that it has replaced.
fn writer(wal: &Wal, shard: u8, is_fenced: bool) -> String {
    let role = if is_fenced { "fenced" } else { "writer" };
    format!("{role}_{}", wal.id(shard))
}

impl ToPython for WalInit {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("sharding maintained_indexes");
        let sharding = match &self.sharding {
            Sharding::Manual => String::new(),
            Sharding::Unsharded => "unsharded=True".to_owned(),
            Sharding::Bucket(column, count) => {
                format!("bucket_column={}, num_buckets={count}", text(column))
            }
            Sharding::Identity(column) => format!("identity_column={}", text(column)),
        };
        let names = self.maintained_indexes.as_deref().map(texts);
        let indices = keyword("maintained_indexes", names);
        Ok(call!("ds.initialize_mem_wal", sharding, indices))
    }
}

impl ToPython for WalOpen {
    fn code(&self, step: &Context) -> Code {
        let (wal, shard) = (&step.model.wal, self.shard);
        let request = call!(
            "ds.mem_wal_writer",
            format!("\"00000000-0000-0000-0000-{:012x}\"", wal.id(shard)),
            step.options.keywords()?,
            keyword("max_memtable_batches", self.max_memtable_rows),
            only_if(!self.durable_write, "max_wal_flush_interval_ms=3600000"),
        );
        let (new, old) = (writer(wal, shard, false), writer(wal, shard, true));
        let fence = only_if(wal.writer(shard, false).is_ok(), format!("{old} = {new}"));
        Ok(lines![fence, format!("{new} = {request}")])
    }
}

fn write(step: &Step, op: &WalWrite, method: &str) -> Code {
    if op.rows.is_empty() {
        return refuse("pylance cannot write an empty batch to a MemWAL");
    }
    let writer = writer(&step.model.wal, op.shard, op.fenced);
    let options = &step.model.wal.writer(op.shard, op.fenced)?.options;
    let wait = format!("while {writer}.memtable_stats()[\"frozen_count\"]:\n    pass");
    Ok(lines![
        super::write::data(step)?,
        format!("{writer}.{method}(data)"),
        only_if(options.max_memtable_rows.is_some(), wait),
    ])
}

impl ToPython for WalPut {
    fn code(&self, step: &Context) -> Code {
        write(step, self, "put")
    }
}

impl ToPython for WalDelete {
    fn code(&self, step: &Context) -> Code {
        write(step, self, "delete")
    }
}

impl ToPython for WalClose {
    fn code(&self, step: &Context) -> Code {
        let writer = writer(&step.model.wal, self.shard, self.fenced);
        let close = format!("{writer}.close()");
        let handler = "except OSError as error:\n    assert \"fenced\" in str(error), error";
        Ok(match self.fenced {
            true => lines![block("try", &close), handler],
            false => close,
        })
    }
}

/// A writer's scanner reads the base table as it was when the writer was opened, and its own shard.
fn scanner(wal: &Wal, table: &Table) -> Code {
    if table.primary_key().is_empty() {
        return refuse("pylance cannot scan a MemWAL without a key");
    }
    if let Ok((number, shard)) = wal.shards.iter().exactly_one()
        && shard.writer.iter().any(|open| open.commit == table.commit)
    {
        return Ok(format!("{}.lsm_scanner()", writer(wal, *number, false)));
    }
    refuse("pylance scans a MemWAL only through its one writer, opened on the latest version")
}

impl ToPython for WalScan {
    fn code(&self, step: &Context) -> Code {
        let (wal, table) = (&step.model.wal, &*step.before);
        if !self.filter.iter().all(|filter| is_plain_sql(table, filter)) {
            return refuse("pylance cannot give this filter to a scan of a MemWAL");
        }
        let (limit, offset) = (or_none(self.limit), or_none(self.offset));
        let project = format!(".project({})", texts(&self.columns));
        let calls = pieces![
            scanner(wal, &step.after)?,
            step.filter()?.map(|sql| format!(".filter({})", text(&sql))),
            only_if(!self.columns.is_empty(), project),
            (self.limit.or(self.offset)).map(|_| format!(".limit({limit}, {offset})")),
            step.options.handled("limit offset").builder_calls()?,
        ];
        let assertion = match wal.scan(table, self)? {
            (all, count) if count == all.rows.len() => same_rows(&all.schema, &all.rows)?,
            (all, count) => some_rows(&all, count)?,
        };
        let scanner = calls.concat();
        Ok(format!("actual = {scanner}.to_table()\n{assertion}"))
    }
}

unsupported! {
    WalFlush => "pylance cannot freeze a memtable",
    WalCompact => "pylance cannot list a shard's SSTables",
    WalMaintain => "pylance cannot change a MemWAL",
    WalEvolve => "pylance cannot change a MemWAL's writer",
    WalLookup => "pylance cannot look up a key in a writer's memtables",
    WalNearest => "pylance cannot search a writer's memtables",
    WalMatch => "pylance cannot search a writer's memtables",
    WalSearch => "pylance cannot search a writer's memtables",
}

/// What is asserted of the MemWAL wherever the table is.
pub fn assertion(step: &Step) -> Result<Option<String>> {
    if !step.affects_table() || step.checks.is_empty() || !step.wal.is_readable() {
        return Ok(None);
    }
    let rows = same_rows(&step.after.schema, &step.wal.view(&step.after).rows)?;
    let scanner = scanner(&step.wal, &step.after)?;
    Ok(Some(format!("actual = {scanner}.to_table()\n{rows}")))
}
