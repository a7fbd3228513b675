// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads over the base table, the SSTables not yet compacted into it, and the writers' memtables.

use arrow::array::{ArrayRef, Float32Array};
use arrow::datatypes::Schema;
use lance::dataset::mem_wal::scanner::{InMemoryMemTables, LsmPointLookupPlanner};
use lance::dataset::mem_wal::{
    DatasetMemWalExt, LsmScanner, ShardSnapshot, arrow_schema_with_field_ids,
};
use lance::deps::datafusion::scalar::ScalarValue;
use lance_fuzz_model::ops::fts::{Match, Search};
use lance_fuzz_model::ops::mem_wal::answer::is_plain_sql;
use lance_fuzz_model::ops::mem_wal::{WalLookup, WalNearest, WalScan, check};
use lance_fuzz_model::ops::vector::Probes;
use lance_fuzz_model::ops::write::rows_of;
use lance_index::scalar::FullTextSearchQuery;
use uuid::Uuid;

use crate::lance_api::mem_wal::MemWal;
use crate::ops::fts::full_text;
use crate::ops::read::{all_hits, answer, drain, ranking};
use crate::ops::vector::nearest::distance_type;
use crate::prelude::*;

/// A shard's SSTables, and its memtables if it has a writer. Its manifest goes on listing the
/// SSTables that have been compacted, and the base table says which those are.
pub fn tiers(
    harness: &mut Harness,
    shard: u8,
) -> Result<(ShardSnapshot, Option<InMemoryMemTables>)> {
    let id = Uuid::from_u128(harness.model.wal.id(shard));
    let (dataset, writer) = (harness.handle()?, harness.wal.get(id.as_u128(), false));
    harness.call(Box::pin(async {
        let details = dataset.mem_wal_index_details().await?;
        let mut done = details.iter().flat_map(|wal| &wal.compacted_sstables);
        let newest = done.find(|sstable| sstable.shard_id == id);
        let compacted = newest.map_or(0, |sstable| sstable.generation);
        let (memtables, manifest) = match &writer {
            Some(writer) => {
                let mut memtables = writer.shard.in_memory_memtable_refs().await?;
                let frozen = &mut memtables.frozen;
                frozen.retain(|memtable| memtable.generation > compacted);
                (Some(memtables), writer.shard.manifest().await?)
            }
            None => {
                let manifests = MemWal::of(dataset.clone()).await?.manifests(id).await?;
                (None, manifests.latest().await?)
            }
        };
        let mut snapshot = ShardSnapshot::new(id);
        if let Some(manifest) = manifest {
            snapshot = snapshot
                .with_spec_id(manifest.shard_spec_id)
                .with_current_generation(manifest.current_generation);
            let sstables = manifest.sstables.into_iter();
            for sstable in sstables.filter(|sstable| sstable.generation > compacted) {
                snapshot = snapshot.with_sstable(sstable.generation, sstable.path);
            }
        }
        Ok((snapshot, memtables))
    }))
}

type Sources = (Vec<ShardSnapshot>, Vec<(Uuid, InMemoryMemTables)>);

fn sources(harness: &mut Harness) -> Result<Sources> {
    let (mut snapshots, mut in_memory) = Sources::default();
    for shard in harness.model.wal.shards.clone().keys() {
        let (snapshot, memtables) = tiers(harness, *shard)?;
        in_memory.extend(memtables.map(|memtables| (snapshot.shard_id, memtables)));
        snapshots.push(snapshot);
    }
    Ok((snapshots, in_memory))
}

pub fn scanner(harness: &mut Harness, filter: Option<&Predicate>) -> Result<LsmScanner> {
    let (table, dataset) = (harness.table(), harness.handle()?);
    let (snapshots, memtables) = sources(harness)?;
    let mem_wal = harness.call(MemWal::of(dataset.clone()))?;
    let mut scanner = mem_wal.scanner(snapshots, strings(&table.primary_key()));
    for (id, memtables) in memtables {
        scanner = scanner.with_in_memory_memtables(id, memtables);
    }
    let Some(filter) = filter else {
        return Ok(scanner);
    };
    let text = harness.sql(filter)?;
    harness.call(async {
        if is_plain_sql(&table, filter) {
            return scanner.filter(&text);
        }
        let parsed = dataset.scan().filter(&text)?.get_expr_filter()?;
        Ok(parsed.into_iter().fold(scanner, LsmScanner::filter_expr))
    })
}

pub fn collect(harness: &mut Harness, check: Check, scanner: &LsmScanner) -> Result<Answer> {
    let batches = harness.call(async {
        let stream = Box::pin(scanner.try_into_stream()).await?;
        drain(stream.schema(), stream).await
    })?;
    answer(harness, check, &batches)
}

pub fn scan(harness: &mut Harness, op: &WalScan) -> Result<()> {
    let mut scanner = scanner(harness, op.filter.as_ref())?
        .with_memtable_filter_indexes(op.memtable_filter_indexes)
        .limit(op.limit.map(i64::from), op.offset.map(i64::from))?;
    if !op.columns.is_empty() {
        scanner = scanner.project(&strings(&op.columns))?;
    }
    let answer = collect(harness, Check::WalRead, &scanner)?;
    let Model { wal, table, .. } = &harness.model;
    Ok(check::scan(wal, table, op, &answer)?)
}

pub fn key_batch(harness: &Harness, keys: &[Row]) -> Result<RecordBatch> {
    let table = &harness.model.table;
    let fields = pick(&table.schema, &table.positions(&table.primary_key())?);
    Ok(encode::batches(&fields, &rows_of(&fields, keys, None)?, None)?.remove(0))
}

fn planner(harness: &mut Harness) -> Result<LsmPointLookupPlanner> {
    let (dataset, (snapshots, memtables)) = (harness.handle()?, sources(harness)?);
    let mem_wal = harness.call(MemWal::of(dataset.clone()))?;
    let mut collector = mem_wal.collector(snapshots);
    for (id, memtables) in memtables {
        collector = collector.with_in_memory_memtables(id, memtables);
    }
    let (key, schema) = (strings(&harness.table().primary_key()), dataset.schema());
    let planner = LsmPointLookupPlanner::new(collector, key, Arc::new(Schema::from(schema)))?
        .with_identity_schema(Arc::new(arrow_schema_with_field_ids(schema)))
        .with_session(dataset.session());
    let params = dataset.store_params().cloned().into_iter();
    Ok(params.fold(planner, LsmPointLookupPlanner::with_store_params))
}

pub fn lookup(harness: &mut Harness, op: &WalLookup) -> Result<()> {
    let (planner, fields) = (planner(harness)?, op.key_fields(&harness.model.table)?);
    let keys = encode::batches(&fields, &rows_of(&fields, &op.rows, None)?, None)?.remove(0);
    let columns = (!op.columns.is_empty()).then(|| strings(&op.columns));
    let key = |row| {
        let cell = |column: &ArrayRef| ScalarValue::try_from_array(column, row);
        keys.columns().iter().map(cell).collect()
    };
    let keys: Result<Vec<Vec<_>>, _> = (0..keys.num_rows()).map(key).collect();
    let keys = keys.map_err(Mismatch::harness)?;
    let together = if op.batched { &keys[..] } else { &[] }.concat();
    let batches = harness.call(async {
        // With no keys, this gives the schema.
        let mut batches = vec![Box::pin(planner.lookup_many(&together, columns.as_deref())).await?];
        for key in keys.iter().filter(|_| !op.batched) {
            batches.extend(Box::pin(planner.lookup(key, columns.as_deref())).await?);
        }
        Ok(batches)
    })?;
    let answer = answer(harness, Check::WalRead, &batches)?;
    let Model { wal, table, .. } = &harness.model;
    Ok(check::lookup(wal, table, op, &answer)?)
}

pub fn nearest(harness: &mut Harness, op: &WalNearest) -> Result<()> {
    let query = Float32Array::from(op.query.clone());
    let scanner = scanner(harness, op.filter.as_ref())?
        .nearest(&op.column, &query, op.k as usize)?
        .distance_metric(distance_type(op.metric))
        .nprobes(Probes::All.count().unwrap_or(1) as usize)
        .refine(WalNearest::SURPLUS)
        .with_overfetch_factor(WalNearest::SURPLUS.into());
    let answer = collect(harness, Check::Nearest, &scanner)?;
    let Ranking { answer, scores } = ranking(harness, Check::Nearest, answer, "_distance")?;
    let Model { wal, table, .. } = &harness.model;
    Ok(check::nearest(wal, table, op, &answer, &scores)?)
}

pub fn text_match(harness: &mut Harness, op: &Match) -> Result<()> {
    let query = FullTextSearchQuery::new_query(full_text::query(&op.as_search().query)?);
    let scanner = scanner(harness, op.filter.as_ref())?.full_text_search(query)?;
    let answer = collect(harness, Check::TextMatch, &scanner)?;
    let answer = ranking(harness, Check::TextMatch, answer, "_score")?.answer;
    let Model { wal, table, .. } = &harness.model;
    Ok(check::text_match(wal, table, op, &answer)?)
}

fn hits(harness: &mut Harness, check: Check, op: &Search, limit: Option<u32>) -> Result<Ranking> {
    let query = FullTextSearchQuery::new_query(full_text::query(&op.query)?);
    // Stale hits are dropped after each source's limit, which this makes too large to bind.
    let stored = harness.model.wal.stored_rows(&harness.model.table);
    let scanner = scanner(harness, op.filter.as_ref())?
        .with_overfetch_factor(stored.max(1) as f64)
        .limit(limit.map(i64::from), None)?
        .full_text_search(query)?;
    let answer = collect(harness, check, &scanner)?;
    ranking(harness, check, answer, "_score")
}

pub fn search(harness: &mut Harness, op: &Search) -> Result<()> {
    let all = all_hits(harness, op.limit, &|harness| {
        hits(harness, Check::TextMatch, op, None)
    })?;
    check::search(&harness.model.wal, &harness.model.table, op, &all)?;
    let Some(limit) = op.limit else {
        return Ok(());
    };
    let best = hits(harness, Check::Ranking, op, op.limit)?;
    Ok(check::best_hits(limit, &all, &best)?)
}
