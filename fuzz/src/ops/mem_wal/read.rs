// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads over the base table, the SSTables that are not folded into it, and the writers' memtables.

use std::sync::Arc;

use arrow::array::{Float32Array, RecordBatch};
use arrow::datatypes::Schema;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::mem_wal::scanner::{InMemoryMemTables, LsmPointLookupPlanner};
use lance::dataset::mem_wal::{
    DatasetMemWalExt, LsmScanner, ShardSnapshot, arrow_schema_with_field_ids,
};
use lance::deps::datafusion::scalar::ScalarValue;
use lance_fuzz_model::check::text::Ranking;
use lance_fuzz_model::check::{Answer, mem_wal};
use lance_fuzz_model::expect::rows_of;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::mem_wal::{WalLookup, WalNearest, WalScan};
use lance_fuzz_model::op::text::{Match, Search};
use lance_fuzz_model::op::vector::Probes;
use lance_fuzz_model::predicate::Predicate;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::value::Row;
use lance_fuzz_model::{sql, wal};
use lance_index::scalar::FullTextSearchQuery;
use uuid::Uuid;

use super::strings;
use super::writer::Writer;
use crate::columnar::{decode, encode};
use crate::lance_api::mem_wal::MemWal;
use crate::ops::read::{split_scores, unspoilt_if};
use crate::ops::{text, vector};
use crate::trial::{Failure, Trial};

type Tiers = (ShardSnapshot, Option<InMemoryMemTables>);

/// A shard's manifest goes on listing folded SSTables. The base table says which those are.
async fn tiers(dataset: &Dataset, id: Uuid, writer: Option<&Writer>) -> lance::Result<Tiers> {
    let details = dataset.mem_wal_index_details().await?;
    let mut marks = details.iter().flat_map(|it| &it.compacted_sstables);
    let folded = marks
        .find(|it| it.shard_id == id)
        .map_or(0, |it| it.generation);
    let (memtables, manifest) = match writer {
        Some(writer) => {
            let mut memtables = writer.shard.in_memory_memtable_refs().await?;
            memtables.frozen.retain(|it| it.generation > folded);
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
        for sstable in manifest
            .sstables
            .into_iter()
            .filter(|it| it.generation > folded)
        {
            snapshot = snapshot.with_sstable(sstable.generation, sstable.path);
        }
    }
    Ok((snapshot, memtables))
}

fn tiers_of(trial: &mut Trial, shard: u8) -> Result<Tiers, Failure> {
    let id = trial.model.wal.id(shard);
    let (dataset, writer) = (trial.handle()?, trial.wal.get(id, false));
    trial.call(Box::pin(tiers(
        &dataset,
        Uuid::from_u128(id),
        writer.as_deref(),
    )))
}

pub fn snapshot(trial: &mut Trial, shard: u8) -> Result<ShardSnapshot, Failure> {
    Ok(tiers_of(trial, shard)?.0)
}

type Sources = (Vec<ShardSnapshot>, Vec<(Uuid, InMemoryMemTables)>);

fn sources(trial: &mut Trial) -> Result<Sources, Failure> {
    let mut sources = Sources::default();
    for shard in trial.model.wal.shards.clone().keys() {
        let (snapshot, memtables) = tiers_of(trial, *shard)?;
        sources
            .1
            .extend(memtables.map(|it| (snapshot.shard_id, it)));
        sources.0.push(snapshot);
    }
    Ok(sources)
}

pub fn scanner(trial: &mut Trial, filter: Option<&Predicate>) -> Result<LsmScanner, Failure> {
    let (table, dataset) = (trial.model.table.clone(), trial.handle()?);
    let (snapshots, memtables) = sources(trial)?;
    let mem_wal = trial.call(MemWal::of(dataset.clone()))?;
    let mut scanner = mem_wal.scanner(snapshots, strings(&table.primary_key()));
    for (id, memtables) in memtables {
        scanner = scanner.with_in_memory_memtables(id, memtables);
    }
    let Some(filter) = filter else {
        return Ok(scanner);
    };
    let text = sql::predicate(filter, &table.schema, "")?;
    trial.call(async {
        if wal::is_plain_sql(&table, filter) {
            return scanner.filter(&text);
        }
        let parsed = dataset.scan().filter(&text)?.get_expr_filter()?;
        Ok(parsed.into_iter().fold(scanner, LsmScanner::filter_expr))
    })
}

fn decoded(trial: &Trial, check: Check, batches: &[RecordBatch]) -> Result<Answer, Failure> {
    let answer = decode::answer(check, batches[0].schema().fields(), batches)?;
    Ok(trial.sabotage.answer(answer))
}

pub fn collect(trial: &mut Trial, check: Check, scanner: &LsmScanner) -> Result<Answer, Failure> {
    let batches = trial.call(async {
        let stream = Box::pin(scanner.try_into_stream()).await?;
        let mut batches = vec![RecordBatch::new_empty(stream.schema())];
        batches.extend(stream.try_collect::<Vec<_>>().await?);
        Ok(batches)
    })?;
    decoded(trial, check, &batches)
}

pub fn scan(trial: &mut Trial, op: &WalScan) -> Result<(), Failure> {
    let mut scanner = scanner(trial, op.filter.as_ref())?
        .with_memtable_filter_indexes(op.indexed)
        .limit(op.limit.map(i64::from), op.offset.map(i64::from))?;
    if !op.columns.is_empty() {
        scanner = scanner.project(&strings(&op.columns))?;
    }
    let answer = collect(trial, Check::WalRead, &scanner)?;
    Ok(mem_wal::scan(
        &trial.model.wal,
        &trial.model.table,
        op,
        &answer,
    )?)
}

pub fn key_batch(trial: &Trial, keys: &[Row]) -> Result<RecordBatch, Failure> {
    let table = &trial.model.table;
    let fields = pick(&table.schema, &table.positions(&table.primary_key())?);
    Ok(encode::batches(&fields, &rows_of(&fields, keys, None)?, None)?.remove(0))
}

fn planner(trial: &mut Trial) -> Result<LsmPointLookupPlanner, Failure> {
    let (dataset, (snapshots, memtables)) = (trial.handle()?, sources(trial)?);
    let mut collector = trial
        .call(MemWal::of(dataset.clone()))?
        .collector(snapshots);
    for (id, memtables) in memtables {
        collector = collector.with_in_memory_memtables(id, memtables);
    }
    let (key, schema) = (strings(&trial.model.table.primary_key()), dataset.schema());
    let planner = LsmPointLookupPlanner::new(collector, key, Arc::new(Schema::from(schema)))?
        .with_identity_schema(Arc::new(arrow_schema_with_field_ids(schema)))
        .with_session(dataset.session());
    let params = dataset.store_params().cloned().into_iter();
    Ok(params.fold(planner, LsmPointLookupPlanner::with_store_params))
}

pub fn lookup(trial: &mut Trial, op: &WalLookup) -> Result<(), Failure> {
    let (planner, keys) = (planner(trial)?, key_batch(trial, &op.rows)?);
    let columns = (!op.columns.is_empty()).then(|| strings(&op.columns));
    let key = |row| {
        keys.columns()
            .iter()
            .map(|it| ScalarValue::try_from_array(it, row))
            .collect()
    };
    let keys: Result<Vec<Vec<_>>, _> = (0..keys.num_rows()).map(key).collect();
    let keys = keys.map_err(Mismatch::harness)?;
    let together = if op.together {
        keys.concat()
    } else {
        Vec::new()
    };
    let batches = trial.call(async {
        // With no keys, this gives the schema.
        let mut batches = vec![Box::pin(planner.lookup_many(&together, columns.as_deref())).await?];
        for key in keys.iter().filter(|_| !op.together) {
            batches.extend(Box::pin(planner.lookup(key, columns.as_deref())).await?);
        }
        Ok(batches)
    })?;
    let answer = decoded(trial, Check::WalRead, &batches)?;
    Ok(mem_wal::lookup(
        &trial.model.wal,
        &trial.model.table,
        op,
        &answer,
    )?)
}

pub fn nearest(trial: &mut Trial, op: &WalNearest) -> Result<(), Failure> {
    let scanner = scanner(trial, op.filter.as_ref())?
        .nearest(
            &op.column,
            &Float32Array::from(op.query.clone()),
            op.k as usize,
        )?
        .distance_metric(vector::distance_type(op.metric))
        .nprobes(Probes::All.count().unwrap_or(1) as usize)
        .refine(WalNearest::SURPLUS)
        .with_overfetch_factor(WalNearest::SURPLUS.into());
    let mut answer = collect(trial, Check::Nearest, &scanner)?;
    let distances = split_scores(Check::Nearest, &mut answer, "_distance")?;
    let (model, distances) = (&trial.model, trial.sabotage.distances(distances));
    Ok(mem_wal::nearest(
        &model.wal,
        &model.table,
        op,
        &answer,
        &distances,
    )?)
}

pub fn text_match(trial: &mut Trial, op: &Match) -> Result<(), Failure> {
    let query = FullTextSearchQuery::new_query(text::query(&op.as_search().query)?);
    let scanner = scanner(trial, op.filter.as_ref())?.full_text_search(query)?;
    let mut answer = collect(trial, Check::TextMatch, &scanner)?;
    split_scores(Check::TextMatch, &mut answer, "_score")?;
    Ok(mem_wal::text_match(
        &trial.model.wal,
        &trial.model.table,
        op,
        &answer,
    )?)
}

fn hits(
    trial: &mut Trial,
    check: Check,
    op: &Search,
    limit: Option<u32>,
) -> Result<Ranking, Failure> {
    let query = FullTextSearchQuery::new_query(text::query(&op.query)?);
    // Stale hits are dropped after each source's limit, which this makes too large to bind.
    let stored = trial.model.wal.stored_rows(&trial.model.table);
    let scanner = scanner(trial, op.filter.as_ref())?
        .with_overfetch_factor(stored.max(1) as f64)
        .limit(limit.map(i64::from), None)?
        .full_text_search(query)?;
    let mut answer = collect(trial, check, &scanner)?;
    let scores = split_scores(check, &mut answer, "_score")?;
    Ok(Ranking { answer, scores })
}

pub fn search(trial: &mut Trial, op: &Search) -> Result<(), Failure> {
    let all = unspoilt_if(trial, op.limit.is_some(), |trial| {
        hits(trial, Check::TextMatch, op, None)
    })?;
    mem_wal::search(&trial.model.wal, &trial.model.table, op, &all)?;
    let Some(limit) = op.limit else {
        return Ok(());
    };
    let best = hits(trial, Check::Ranking, op, op.limit)?;
    Ok(mem_wal::best_hits(limit, &all, &best)?)
}
