// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL. `writers` and `fenced` hold the writers by shard, from the start of the test.

mod fault;
mod helpers;
mod read;

use itertools::Itertools;
use lance_fuzz_model::expect::{Misfit, rows_of};
use lance_fuzz_model::op::mem_wal::{Sharding, WalClose, WalFold, WalInit, WalOpen, WalWrite};
use lance_fuzz_model::op::{Op, OpKind};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::Name;

pub use self::fault::under_fault;
pub use self::helpers::{HELPERS, IMPORTS};
use super::{arrow, rows, text, with_defaults, write};
use crate::layout::{self, group};
use crate::plan::{Plan, Step, TableCheck};

/// These leave the dataset's handle as it is.
pub const OF_WRITERS: [OpKind; 6] = {
    use OpKind::*;
    [WalOpen, WalPut, WalDelete, WalFlush, WalClose, WalEvolve]
};

/// Declares the maps that the steps use.
pub fn declarations(steps: &str) -> String {
    let words = layout::words(steps);
    let used = ["writers", "fenced"].into_iter();
    let used = used.filter(|name| words.iter().any(|it| it == name));
    used.map(|name| format!("let mut {name} = HashMap::<u128, ShardWriter>::new();\n"))
        .join("")
}

fn strings(names: &[Name]) -> String {
    group(
        "vec![",
        names.iter().map(|it| format!("{}.to_owned()", text(it))),
        "]",
    )
}

fn map(is_fenced: bool) -> &'static str {
    if is_fenced { "fenced" } else { "writers" }
}

fn writer(step: &Step, shard: u8, is_fenced: bool) -> String {
    format!("{}[&{}]", map(is_fenced), step.model.wal.id(shard))
}

pub fn request(step: &Step) -> Result<String, Misfit> {
    Ok(match &step.op {
        Op::WalInit(op) => init(op),
        Op::WalMaintain(op) => format!(
            "dataset.update_mem_wal_maintained_indexes({}).await?;",
            (op.indices.as_deref())
                .map_or("None".to_owned(), |it| format!("Some({})", strings(it)))
        ),
        Op::WalOpen(op) => open(step, op),
        Op::WalPut(op) => put(step, op, "put")?,
        Op::WalDelete(op) => put(step, op, "delete")?,
        Op::WalFlush(op) => {
            let writer = writer(step, op.shard, op.fenced);
            format!("flushed({writer}.force_freeze_active().await?.wait()).await?;")
        }
        Op::WalClose(op) => close(step, op),
        Op::WalFold(op) => fold(step, op)?,
        Op::WalEvolve(op) => {
            let writer = writer(step, op.shard, false);
            let call = match op.indices_only {
                true => format!("dataset.refresh_mem_wal_index_configs(&{writer})"),
                false => format!("{writer}.evolve_to(&dataset)"),
            };
            format!("if let Some(fence) = {call}.await? {{\n    flushed(fence.wait()).await?;\n}}")
        }
        _ => read::request(step)?,
    })
}

fn init(op: &WalInit) -> String {
    let sharding = match &op.sharding {
        Sharding::Manual => String::new(),
        Sharding::Unsharded => ".unsharded()".to_owned(),
        Sharding::Bucket(column, count) => format!(".bucket_sharding({}, {count})", text(column)),
        Sharding::Identity(column) => format!(".identity_sharding({})", text(column)),
    };
    let indices = match op.indices.as_deref() {
        None => String::new(),
        Some([]) => ".maintained_indexes(Vec::<String>::new())".to_owned(),
        Some(names) => format!(".maintained_indexes({})", super::read::names(names)),
    };
    format!("dataset.initialize_mem_wal(){sharding}{indices}.execute().await?;")
}

fn config(op: &WalOpen) -> String {
    let fields = [
        op.memtable_rows
            .map(|rows| format!("max_memtable_rows: {rows}")),
        op.memtable_rows
            .map(|rows| format!("max_memtable_batches: {rows}")),
        op.lazy.then(|| "durable_write: false".to_owned()),
        op.lazy.then(|| "max_wal_flush_interval: None".to_owned()),
        op.linger
            .then(|| "frozen_memtable_grace: Duration::from_secs(3600)".to_owned()),
    ];
    with_defaults("ShardWriterConfig", fields)
}

fn open(step: &Step, op: &WalOpen) -> String {
    let id = step.model.wal.id(op.shard);
    let keep = match step.model.wal.writer(op.shard, false) {
        Ok(_) => format!("fenced.extend(writers.insert({id}, writer).map(|old| ({id}, old)));"),
        Err(_) => format!("writers.insert({id}, writer);"),
    };
    format!(
        "let config = {};\n\
         let writer = dataset.mem_wal_writer(Uuid::from_u128({id}), config).await?;\n{keep}",
        config(op)
    )
}

fn put(step: &Step, op: &WalWrite, method: &str) -> Result<String, Misfit> {
    let fields = pick(&step.before.schema, &step.before.positions(&op.columns)?);
    let rows = rows_of(&fields, &op.rows, None)?;
    let source = Source::new(&fields, &rows, op.batch_rows, op.layout);
    let batches = source.batches.iter().map(|it| arrow::batch_of(&source, it));
    let batches = group(
        "let batches = vec![",
        batches.collect::<Result<Vec<_>, _>>()?,
        "];",
    );
    let writer = writer(step, op.shard, op.fenced);
    let may_flush = step
        .model
        .wal
        .writer(op.shard, op.fenced)?
        .options
        .memtable_rows
        .is_some();
    let wait = may_flush.then(|| format!("\nflushed({writer}.wait_for_flush_drain()).await?;"));
    Ok(format!(
        "{batches}\n{writer}.{method}(batches).await?;{}",
        wait.unwrap_or_default()
    ))
}

fn close(step: &Step, op: &WalClose) -> String {
    let (id, method) = (
        step.model.wal.id(op.shard),
        if op.abort { "abort" } else { "close" },
    );
    let call = format!("{}.remove(&{id}).unwrap().{method}().await", map(op.fenced));
    match op.fenced {
        true => format!(
            "if let Err(error) = {call} {{\n    \
             assert!(error.to_string().contains(\"fenced\"), \"{{error}}\");\n}}"
        ),
        false => format!("{call}?;"),
    }
}

fn fold(step: &Step, op: &WalFold) -> Result<String, Misfit> {
    let merge = step.model.wal.fold(&step.before, op.shard)?;
    let id = step.model.wal.id(op.shard);
    let marking =
        super::lance_api::fill(".mark_sstables_as_compacted(<dir_id>Vec::from_iter(mark))");
    Ok(format!(
        "let newest = sstables(&dataset, {id}).await?.sstables.pop();\n\
         let mark = newest.map(|it| CompactedSsTable::new(Uuid::from_u128({id}), it.generation));\n{}",
        write::merge_with(step, &merge, Some(marking))?
    ))
}

/// What is asserted of the MemWAL after a step of any family.
pub fn assertions(plan: &Plan, step: &Step) -> Result<Vec<String>, Misfit> {
    let is_change = !step.op.kind().is_query() || step.op == Op::Reopen;
    let is_checked = is_change && (plan.title.is_none() || !step.checks.is_empty());
    let (table, mut code) = (&*step.after, Vec::new());
    if !is_checked || !table.has_mem_wal {
        return Ok(code);
    }
    if step.checks.contains(&TableCheck::Indices) {
        let names = table.wal_spec.indices.as_deref();
        code.push(format!(
            "let details = dataset.mem_wal_index_details().await?.expect(\"there is a MemWAL\");\n\
             let listed = (!details.maintain_all_indexes).then_some(details.maintained_indexes);\n\
             assert_eq!(listed, {});",
            names.map_or("None".to_owned(), |it| format!("Some({})", strings(it)))
        ));
    }
    match (&step.op, &table.wal_spec.indices) {
        (Op::WalInit(_) | Op::WalMaintain(_) | Op::Commit(_), Some(names)) => code.push(format!(
            "let names: Vec<String> = {};\n\
             if validate_maintained_indexes(&dataset, &names).await.is_ok() {{\n    \
             let (spare, config) = (Uuid::from_u128({}), ShardWriterConfig::default());\n    \
             dataset.mem_wal_writer(spare, config).await?.abort().await?;\n}}",
            strings(names),
            step.wal.spare_id()
        )),
        (Op::WalFold(op), _) if step.wal.shard(op.shard)?.is_folded() => code.push(format!(
            "assert!(sstables(&dataset, {}).await?.sstables.is_empty());",
            step.wal.id(op.shard)
        )),
        _ => {}
    }
    if step.wal.is_readable() {
        let types = step
            .checks
            .contains(&TableCheck::Schema)
            .then(|| read::same_types(&table.schema));
        code.push(format!(
            "let actual = {}.try_into_batch().await?;\n{}{}",
            read::scanner(&step.wal),
            types.unwrap_or_default(),
            rows::same_rows(&table.schema, &step.wal.view(table).rows)?
        ));
    }
    Ok(code)
}
