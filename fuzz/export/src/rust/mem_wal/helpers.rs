// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a test of the MemWAL imports and defines.

pub const IMPORTS: &[(&str, &str)] = &[
    ("std::time", "Duration"),
    (
        "lance::dataset::mem_wal",
        "LsmScanner ShardManifestStore ShardSnapshot ShardWriter ShardWriterConfig \
         arrow_schema_with_field_ids validate_maintained_indexes \
         initialize_mem_wal=DatasetMemWalExt mem_wal_index_details=DatasetMemWalExt",
    ),
    (
        "lance::dataset::mem_wal::scanner",
        "InMemoryMemTables LsmDataSourceCollector LsmPointLookupPlanner",
    ),
    ("lance::deps::datafusion::scalar", "ScalarValue"),
    ("lance_index::mem_wal", "CompactedSsTable"),
    ("uuid", "Uuid"),
];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[
    ("lsm_scanner", LSM_SCANNER),
    ("lookup_planner", LOOKUP_PLANNER),
    ("tiers", TIERS),
    ("sstables", SSTABLES),
    ("folded", FOLDED),
    ("flushed", FLUSHED),
];

const FLUSHED: &str = r#"/// Lance tries a failed flush again for ever.
async fn flushed(wait: impl Future<Output = lance::Result<()>>) -> lance::Result<()> {
    let result = tokio::time::timeout(Duration::from_secs(5), wait).await;
    result.unwrap_or_else(|_| Err(Error::io("the flush does not end")))
}"#;

const FOLDED: &str = "/// The shard's last generation that is in the base table.
async fn folded(dataset: &Dataset, shard: u128) -> lance::Result<u64> {
    let marks = dataset.mem_wal_index_details().await?.unwrap().compacted_sstables;
    let mark = marks.iter().find(|it| it.shard_id == Uuid::from_u128(shard));
    Ok(mark.map_or(0, |it| it.generation))
}";

const SSTABLES: &str =
    "async fn sstables(dataset: &Dataset, shard: u128) -> lance::Result<ShardSnapshot> {
    let (id, folded) = (Uuid::from_u128(shard), folded(dataset, shard).await?);
    let (store, path) = (dataset.object_store(None).await?, dataset.branch_location().path);
    let manifest = ShardManifestStore::new(store, &path, <&dir_id>id, 2).latest().await?.unwrap();
    let snapshot = ShardSnapshot::new(id).with_current_generation(manifest.current_generation);
    let fresh = manifest.sstables.into_iter().filter(|it| it.generation > folded);
    Ok(fresh.fold(snapshot, |all, it| all.with_sstable(it.generation, it.path)))
}";

const TIERS: &str = "async fn tiers(
    dataset: &Dataset,
    shards: &[u128],
    writers: &HashMap<u128, ShardWriter>,
) -> lance::Result<(Vec<ShardSnapshot>, Vec<(Uuid, InMemoryMemTables)>)> {
    let (mut snapshots, mut in_memory) = (Vec::new(), Vec::new());
    for shard in shards {
        if let Some(writer) = writers.get(shard) {
            let mut memtables = writer.in_memory_memtable_refs().await?;
            let folded = folded(dataset, *shard).await?;
            memtables.frozen.retain(|it| it.generation > folded);
            in_memory.push((writer.shard_id(), memtables));
        }
        snapshots.push(sstables(dataset, *shard).await?);
    }
    Ok((snapshots, in_memory))
}";

const LSM_SCANNER: &str = "async fn lsm_scanner(
    dataset: &Dataset,
    shards: &[u128],
    writers: &HashMap<u128, ShardWriter>,
) -> lance::Result<LsmScanner> {
    let (snapshots, in_memory) = tiers(dataset, shards, writers).await?;
    let key = dataset.schema().unenforced_primary_key();
    let key = key.iter().map(|it| it.name.clone()).collect();
    let scanner = LsmScanner::new(Arc::new(dataset.clone()), snapshots, key)<with_dir_id>;
    Ok(in_memory.into_iter().fold(scanner, |all, (id, it)| all.with_in_memory_memtables(id, it)))
}";

const LOOKUP_PLANNER: &str = "async fn lookup_planner(
    dataset: &Dataset,
    shards: &[u128],
    writers: &HashMap<u128, ShardWriter>,
) -> lance::Result<LsmPointLookupPlanner> {
    let (snapshots, in_memory) = tiers(dataset, shards, writers).await?;
    let mut collector = LsmDataSourceCollector::new(Arc::new(dataset.clone()), snapshots)<with_dir_id>;
    for (id, memtables) in in_memory {
        collector = collector.with_in_memory_memtables(id, memtables);
    }
    let schema = dataset.schema();
    let key = schema.unenforced_primary_key().iter().map(|it| it.name.clone()).collect();
    Ok(LsmPointLookupPlanner::new(collector, key, Arc::new(Schema::from(schema)))?
        .with_identity_schema(Arc::new(arrow_schema_with_field_ids(schema))))
}";
