// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Readers of a MemWAL, over its SSTables and the memtables of its writers.

use super::*;

/// By the number of their shard.
type Writers = HashMap<u128, ShardWriter>;

/// Lance tries a failed flush again for ever.
async fn flushed(wait: impl Future<Output = lance::Result<()>>) -> lance::Result<()> {
    let result = tokio::time::timeout(Duration::from_secs(5), wait).await;
    result.unwrap_or_else(|_| Err(Error::io("the flush does not end")))
}

async fn dir_id(dataset: &Dataset) -> lance::Result<String> {
    #[cfg(not(lance_from_15))]
    let id = Err(Error::io(format!("{} has no such id", dataset.uri())));
    #[cfg(lance_from_15)]
    let id = Ok(dataset.mem_wal_index_details().await?.unwrap().dir_id);
    id
}

/// The indices that memtables maintain, or `None` for all.
async fn maintained(dataset: &Dataset) -> lance::Result<Option<Vec<String>>> {
    let details = dataset.mem_wal_index_details().await?;
    let details = details.expect("there is a MemWAL");
    Ok((!details.maintain_all_indexes).then_some(details.maintained_indexes))
}

/// If Lance finds these maintained indices valid, a writer of a spare shard must open.
async fn try_writer(dataset: &Dataset, names: Vec<String>, spare: u128) -> lance::Result<()> {
    if validate_maintained_indexes(dataset, &names).await.is_ok() {
        let (id, config) = (Uuid::from_u128(spare), ShardWriterConfig::default());
        dataset.mem_wal_writer(id, config).await?.abort().await?;
    }
    Ok(())
}

/// The shard's last generation that is in the base table.
async fn last_compacted(dataset: &Dataset, shard: u128) -> lance::Result<u64> {
    let details = dataset.mem_wal_index_details().await?.unwrap();
    let mut all = details.compacted_sstables.iter();
    let own = all.find(|sstable| sstable.shard_id == Uuid::from_u128(shard));
    Ok(own.map_or(0, |sstable| sstable.generation))
}

async fn sstables(dataset: &Dataset, shard: u128) -> lance::Result<ShardSnapshot> {
    let compacted = last_compacted(dataset, shard).await?;
    let store = dataset.object_store(None).await?;
    let (id, path) = (Uuid::from_u128(shard), dataset.branch_location().path);
    #[cfg(lance_from_15)]
    let manifests = ShardManifestStore::new(store, &path, &dir_id(dataset).await?, id, 2);
    #[cfg(not(lance_from_15))]
    let manifests = ShardManifestStore::new(store, &path, id, 2);
    let manifest = manifests.latest().await?.unwrap();
    let mut snapshot = ShardSnapshot::new(id).with_current_generation(manifest.current_generation);
    for sstable in manifest.sstables {
        if sstable.generation > compacted {
            snapshot = snapshot.with_sstable(sstable.generation, sstable.path);
        }
    }
    Ok(snapshot)
}

async fn tiers(
    dataset: &Dataset,
    shards: &[u128],
    writers: &Writers,
) -> lance::Result<(Vec<ShardSnapshot>, Vec<(Uuid, InMemoryMemTables)>)> {
    let (mut snapshots, mut in_memory) = (Vec::new(), Vec::new());
    for shard in shards {
        if let Some(writer) = writers.get(shard) {
            let mut refs = writer.in_memory_memtable_refs().await?;
            let compacted = last_compacted(dataset, *shard).await?;
            refs.frozen.retain(|frozen| frozen.generation > compacted);
            in_memory.push((writer.shard_id(), refs));
        }
        snapshots.push(sstables(dataset, *shard).await?);
    }
    Ok((snapshots, in_memory))
}

fn key_columns(dataset: &Dataset) -> Vec<String> {
    let key = dataset.schema().unenforced_primary_key();
    key.iter().map(|field| field.name.clone()).collect()
}

async fn lsm_scanner(
    dataset: &Dataset,
    shards: &[u128],
    writers: &Writers,
) -> lance::Result<LsmScanner> {
    let (snapshots, in_memory) = tiers(dataset, shards, writers).await?;
    let scanner = LsmScanner::new(Arc::new(dataset.clone()), snapshots, key_columns(dataset));
    #[cfg(lance_from_15)]
    let scanner = scanner.with_mem_wal_dir_id(dir_id(dataset).await?);
    let add = |scanner: LsmScanner, (id, refs)| scanner.with_in_memory_memtables(id, refs);
    Ok(in_memory.into_iter().fold(scanner, add))
}

async fn lookup_planner(
    dataset: &Dataset,
    shards: &[u128],
    writers: &Writers,
) -> lance::Result<LsmPointLookupPlanner> {
    let (snapshots, in_memory) = tiers(dataset, shards, writers).await?;
    let collector = LsmDataSourceCollector::new(Arc::new(dataset.clone()), snapshots);
    #[cfg(lance_from_15)]
    let collector = collector.with_mem_wal_dir_id(dir_id(dataset).await?);
    let add = |all: LsmDataSourceCollector, (id, refs)| all.with_in_memory_memtables(id, refs);
    let collector = in_memory.into_iter().fold(collector, add);
    let (key, schema) = (key_columns(dataset), dataset.schema());
    let planner = LsmPointLookupPlanner::new(collector, key, Arc::new(Schema::from(schema)))?;
    Ok(planner.with_identity_schema(Arc::new(arrow_schema_with_field_ids(schema))))
}

/// Each row of `keys` is looked up on its own, or all in one call.
async fn look_up_keys(
    planner: &LsmPointLookupPlanner,
    keys: &RecordBatch,
    columns: Option<Vec<String>>,
    is_batched: bool,
) -> lance::Result<RecordBatch> {
    let key = |row| {
        let cell = |column: &ArrayRef| ScalarValue::try_from_array(column, row).unwrap();
        keys.columns().iter().map(cell).collect()
    };
    let keys: Vec<Vec<_>> = (0..keys.num_rows()).map(key).collect();
    let columns = columns.as_deref();
    if is_batched {
        return planner.lookup_many(&keys.concat(), columns).await;
    }
    let mut found = vec![planner.lookup_many(&[], columns).await?];
    for key in &keys {
        found.extend(planner.lookup(key, columns).await?);
    }
    Ok(concat_batches(&found[0].schema(), &found)?)
}
