// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL. `writers` and `fenced` hold the writers by shard, from the start of the test.

mod read;
mod recovery;

use self::recovery::retrying;
use super::prelude::*;
use super::write;

/// An op of a shard's writer leaves the dataset's handle as it is.
const OF_WRITER: Usage = Usage::SHARED.by_uri().with_own_retry();
const OF_TABLE: Usage = Usage::MUTABLE.by_uri().with_own_retry();

fn writers(is_fenced: bool) -> &'static str {
    if is_fenced { "fenced" } else { "writers" }
}

fn writer(step: &Step, shard: u8, is_fenced: bool) -> String {
    format!("{}[&{}]", writers(is_fenced), step.model.wal.id(shard))
}

fn has_no_sstables(step: &Step, shard: u8) -> String {
    let id = step.wal.id(shard);
    format!("sstables(&dataset, {id}).await?.sstables.is_empty()")
}

impl ToRust for WalInit {
    const USAGE: Usage = OF_TABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("sharding maintained_indexes");
        let sharding = match &self.sharding {
            Sharding::Manual => "",
            Sharding::Unsharded => ".unsharded()",
            Sharding::Bucket(name, count) => &format!(".bucket_sharding({}, {count})", text(name)),
            Sharding::Identity(name) => &format!(".identity_sharding({})", text(name)),
        };
        let indices = match self.maintained_indexes.as_deref() {
            None => "",
            Some([]) => ".maintained_indexes(Vec::<String>::new())",
            Some(names) => &format!(".maintained_indexes({})", texts(names)),
        };
        let request = format!("dataset.initialize_mem_wal(){sharding}{indices}.execute().await?;");
        let is_done = "dataset.mem_wal_index_details().await?.is_some()";
        retrying(step, request, Some(is_done))
    }
}

impl ToRust for WalMaintain {
    const USAGE: Usage = OF_TABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("maintained_indexes");
        let names = optional(self.maintained_indexes.as_deref().map(strings));
        let request = format!("dataset.update_mem_wal_maintained_indexes({names}).await?;");
        retrying(step, request, None)
    }
}

/// Binds `writer`. The options are those of the op.
fn opening(id: impl std::fmt::Display, op: &WalOpen, options: &OptionList) -> Code {
    let fields = pieces![
        options.struct_fields()?,
        (op.max_memtable_rows).map(|count| format!("max_memtable_batches: {count}")),
        only_if(!op.durable_write, "max_wal_flush_interval: None"),
    ];
    let config = with_defaults("ShardWriterConfig", fields);
    let writer = format!("dataset.mem_wal_writer(Uuid::from_u128({id}), config).await?");
    Ok(format!("let config = {config};\nlet writer = {writer};"))
}

impl ToRust for WalOpen {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        let id = step.model.wal.id(self.shard);
        let keep = match step.model.wal.writer(self.shard, false) {
            Ok(_) => format!("fenced.extend(writers.insert({id}, writer).map(|old| ({id}, old)));"),
            Err(_) => format!("writers.insert({id}, writer);"),
        };
        retrying(step, lines![opening(id, self, &step.options)?, keep], None)
    }
}

fn writing(step: &Step, op: &WalWrite, method: &str) -> Code {
    let writer = writer(step, op.shard, op.fenced);
    let options = &step.model.wal.writer(op.shard, op.fenced)?.options;
    let wait = format!("flushed({writer}.wait_for_flush_drain()).await?;");
    let request = lines![
        write::batches(step)?,
        format!("{writer}.{method}(batches).await?;"),
        only_if(options.max_memtable_rows.is_some(), wait),
    ];
    retrying(step, request, Some("actual == after[0]"))
}

impl ToRust for WalPut {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        writing(step, self, "put")
    }
}

impl ToRust for WalDelete {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        writing(step, self, "delete")
    }
}

impl ToRust for WalFlush {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        let writer = writer(step, self.shard, self.fenced);
        let request = format!("flushed({writer}.force_freeze_active().await?.wait()).await?;");
        retrying(step, request, None)
    }
}

impl ToRust for WalClose {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("abort");
        let (id, writers) = (step.model.wal.id(self.shard), writers(self.fenced));
        let method = if self.abort { "abort" } else { "close" };
        let call = format!("{writers}.remove(&{id}).unwrap().{method}().await");
        let is_fenced = "assert!(error.to_string().contains(\"fenced\"), \"{error}\");";
        let request = match self.fenced {
            true => block(&format!("if let Err(error) = {call}"), is_fenced),
            false => format!("{call}?;"),
        };
        retrying(step, request, self.fenced.then_some("true"))
    }
}

impl ToRust for WalEvolve {
    const USAGE: Usage = OF_WRITER;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("indices_only");
        let writer = writer(step, self.shard, false);
        let call = match self.indices_only {
            true => format!("dataset.refresh_mem_wal_index_configs(&{writer})"),
            false => format!("{writer}.evolve_to(&dataset)"),
        };
        let head = format!("if let Some(fence) = {call}.await?");
        retrying(step, block(&head, "flushed(fence.wait()).await?;"), None)
    }
}

impl ToRust for WalCompact {
    const USAGE: Usage = OF_TABLE;
    fn code(&self, step: &Context) -> Code {
        let (id, mut merging) = (step.model.wal.id(self.shard), Step::clone(step));
        let op = step.model.wal.compaction(&step.before, self.shard)?;
        merging.op = op.clone().into();
        let is_from_15 = step.before.release.has_api_of_15();
        let dir_id = only_if(is_from_15, "dir_id(&dataset).await?, ");
        let call = format!(".mark_sstables_as_compacted({dir_id}Vec::from_iter(compacted))");
        let merge = |step: &Context| write::merge(step, &op, &call);
        let compacted = format!("CompactedSsTable::new(Uuid::from_u128({id}), sstable.generation)");
        let request = lines![
            format!("let newest = sstables(&dataset, {id}).await?.sstables.pop();"),
            format!("let compacted = newest.map(|sstable| {compacted});"),
            step.plan.spell(&merging, Phase::Whole, merge)?,
        ];
        retrying(step, request, Some(&has_no_sstables(step, self.shard)))
    }
}

/// What is asserted of the MemWAL after a step of any area.
pub fn assertions(plan: &Plan, step: &Step) -> Result<Vec<String>> {
    let is_checked = step.affects_table() && (plan.title.is_none() || !step.checks.is_empty());
    let (table, mut code) = (&*step.after, Vec::new());
    if !is_checked || !table.has_mem_wal {
        return Ok(code);
    }
    let names = table.wal_spec.indices.as_deref().map(strings);
    if step.checks.contains(&TableCheck::Indices) {
        let names = optional(names.clone());
        code.push(format!("assert_eq!(maintained(&dataset).await?, {names});"));
    }
    let may_set_list = matches!(step.op, Op::WalInit(_) | Op::WalMaintain(_) | Op::Commit(_));
    if let Some(names) = names.filter(|_| may_set_list) {
        let spare = step.wal.spare_id();
        code.push(format!("try_writer(&dataset, {names}, {spare}).await?;"));
    }
    if let Op::WalCompact(op) = &step.op
        && step.wal.shard(op.shard)?.is_compacted()
    {
        code.push(format!("assert!({});", has_no_sstables(step, op.shard)));
    }
    if step.wal.is_readable() {
        let types = same_types(table.schema.iter().map(|field| field.ty.returned()));
        let scanner = read::over_shards("lsm_scanner", &step.wal);
        code.push(lines![
            format!("let actual = {scanner}.try_into_batch().await?;"),
            only_if(step.checks.contains(&TableCheck::Schema), types),
            same_rows(&table.schema, &step.wal.view(table).rows)?,
        ]);
    }
    Ok(code)
}
