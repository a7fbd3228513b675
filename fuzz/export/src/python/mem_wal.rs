// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL, as far as pylance has it: writers that put, delete and close, and scans of one shard.

use lance_fuzz_model::expect::{Misfit, rows_of};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::mem_wal::{Sharding, WalInit, WalOpen, WalScan, WalWrite};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::wal::{self, Wal};

use super::rows::{among_rows, same_rows};
use super::{arrow, keyword, text, texts};
use crate::layout::{call, group};
use crate::plan::Step;

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];

fn lacks<T>(what: &str) -> Result<T, Misfit> {
    Err(Misfit(format!("pylance cannot {what}")))
}

fn writer(wal: &Wal, shard: u8, is_fenced: bool) -> String {
    let role = if is_fenced { "fenced" } else { "writer" };
    format!("{role}_{}", wal.id(shard))
}

pub fn request(step: &Step) -> Result<String, Misfit> {
    match &step.op {
        Op::WalInit(op) => Ok(init(op)),
        Op::WalOpen(op) => open(step, op),
        Op::WalPut(op) => write(step, op, "put"),
        Op::WalDelete(op) => write(step, op, "delete"),
        Op::WalClose(op) if op.abort => lacks("abort a writer"),
        Op::WalClose(op) if op.fenced => Ok(format!(
            "try:\n    {}.close()\nexcept OSError as error:\n    assert \"fenced\" in str(error), error",
            writer(&step.model.wal, op.shard, true)
        )),
        Op::WalClose(op) => Ok(format!(
            "{}.close()",
            writer(&step.model.wal, op.shard, false)
        )),
        Op::WalScan(op) => scan(step, op),
        Op::WalFlush(_) => lacks("freeze a memtable"),
        Op::WalFold(_) => lacks("list a shard's SSTables"),
        Op::WalMaintain(_) | Op::WalEvolve(_) => lacks("change a MemWAL or its writer"),
        _ => lacks("look up or search in a writer's memtables"),
    }
}

fn init(op: &WalInit) -> String {
    let sharding = match &op.sharding {
        Sharding::Manual => None,
        Sharding::Unsharded => Some("unsharded=True".to_owned()),
        Sharding::Bucket(column, count) => Some(format!(
            "bucket_column={}, num_buckets={count}",
            text(column)
        )),
        Sharding::Identity(column) => Some(format!("identity_column={}", text(column))),
    };
    let indices = (op.indices.as_ref()).map(|names| texts(names.iter().map(|it| &**it)));
    let arguments = [sharding, keyword("maintained_indexes", indices)];
    call("ds.initialize_mem_wal", arguments.into_iter().flatten())
}

fn open(step: &Step, op: &WalOpen) -> Result<String, Misfit> {
    if op.linger {
        return lacks("keep flushed memtables");
    }
    let wal = &step.model.wal;
    let arguments = [
        Some(text(&format!(
            "00000000-0000-0000-0000-{:012x}",
            wal.id(op.shard)
        ))),
        keyword("max_memtable_rows", op.memtable_rows),
        keyword("max_memtable_batches", op.memtable_rows),
        keyword("durable_write", op.lazy.then_some("False")),
        keyword("max_wal_flush_interval_ms", op.lazy.then_some(3_600_000)),
    ];
    let (new, old) = (writer(wal, op.shard, false), writer(wal, op.shard, true));
    let request = call("ds.mem_wal_writer", arguments.into_iter().flatten());
    Ok(match wal.writer(op.shard, false) {
        Ok(_) => format!("{old} = {new}\n{new} = {request}"),
        Err(_) => format!("{new} = {request}"),
    })
}

fn write(step: &Step, op: &WalWrite, method: &str) -> Result<String, Misfit> {
    if op.rows.is_empty() {
        return lacks("write an empty batch to a MemWAL");
    }
    let fields = pick(&step.before.schema, &step.before.positions(&op.columns)?);
    let rows = rows_of(&fields, &op.rows, None)?;
    let source = Source::new(&fields, &rows, op.batch_rows, op.layout);
    let tables = source.batches.iter().map(|it| arrow::table_of(&source, it));
    let data = match &tables.collect::<Result<Vec<_>, _>>()?[..] {
        [table] => table.clone(),
        tables => group("pa.concat_tables([", tables.to_vec(), "])"),
    };
    let writer = writer(&step.model.wal, op.shard, op.fenced);
    let options = &step.model.wal.writer(op.shard, op.fenced)?.options;
    let wait = (options.memtable_rows)
        .map(|_| format!("\nwhile {writer}.memtable_stats()[\"frozen_count\"]:\n    pass"));
    Ok(format!(
        "data = {data}\n{writer}.{method}(data){}",
        wait.unwrap_or_default()
    ))
}

/// A writer's scanner reads the base table as it was when the writer was opened, and its own shard.
fn scanner(wal: &Wal, step: &Step) -> Result<String, Misfit> {
    let mut shards = wal.shards.iter();
    match (shards.next(), shards.next()) {
        _ if step.after.primary_key().is_empty() => lacks("scan a MemWAL without a key"),
        (Some((number, shard)), None)
            if shard.writer.iter().any(|it| it.tick == step.after.tick) =>
        {
            Ok(format!("{}.lsm_scanner()", writer(wal, *number, false)))
        }
        _ => lacks("scan a MemWAL, but through its one writer, opened on the latest version"),
    }
}

fn scan(step: &Step, op: &WalScan) -> Result<String, Misfit> {
    if op.indexed
        || op
            .filter
            .iter()
            .any(|it| !wal::is_plain_sql(&step.before, it))
    {
        return lacks("give this filter, or this option, to a scan of a MemWAL");
    }
    let number = |it: Option<u32>| it.map_or("None".to_owned(), |it| it.to_string());
    let calls = [
        Some(scanner(&step.model.wal, step)?),
        step.filter()?.map(|it| format!(".filter({})", text(&it))),
        (!op.columns.is_empty())
            .then(|| format!(".project({})", texts(op.columns.iter().map(|it| &**it)))),
        (op.limit.or(op.offset))
            .map(|_| format!(".limit({}, {})", number(op.limit), number(op.offset))),
    ];
    let (all, count) = step.model.wal.scan(&step.before, op)?;
    let assertions = match count == all.rows.len() {
        true => same_rows(&all.schema, &all.rows)?,
        false => format!(
            "assert actual.num_rows == {count}, rows(actual)\n{}",
            among_rows(&all.schema, &all.rows)?
        ),
    };
    let request: String = calls.into_iter().flatten().collect();
    Ok(format!("actual = {request}.to_table()\n{assertions}"))
}

/// What is asserted of the MemWAL wherever the table is.
pub fn assertion(step: &Step) -> Result<Option<String>, Misfit> {
    let is_change = !step.op.kind().is_query() || step.op == Op::Reopen;
    if !is_change || step.checks.is_empty() || !step.wal.is_readable() {
        return Ok(None);
    }
    let rows = same_rows(&step.after.schema, &step.wal.view(&step.after).rows)?;
    Ok(Some(format!(
        "actual = {}.to_table()\n{rows}",
        scanner(&step.wal, step)?
    )))
}
