// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! From 15 on, a MemWAL's folder has an id, which whoever reads or compacts the MemWAL must name.

use std::sync::Arc;

use lance::Dataset;
use lance::dataset::MergeInsertBuilder;
#[cfg(lance_from_15)]
use lance::dataset::mem_wal::DatasetMemWalExt;
use lance::dataset::mem_wal::scanner::LsmDataSourceCollector;
use lance::dataset::mem_wal::{LsmScanner, ShardManifestStore, ShardSnapshot};
use lance_index::mem_wal::CompactedSsTable;
use uuid::Uuid;

/// How many of a shard's manifests are asked for at once.
const MANIFEST_BATCH: usize = 2;

/// The MemWAL of one version of a dataset.
pub struct MemWal {
    dataset: Arc<Dataset>,
    #[cfg(lance_from_15)]
    dir_id: String,
}

impl MemWal {
    pub async fn of(dataset: Dataset) -> lance::Result<Self> {
        #[cfg(lance_from_15)]
        let details = dataset.mem_wal_index_details().await?;
        Ok(Self {
            dataset: Arc::new(dataset),
            #[cfg(lance_from_15)]
            dir_id: details.map(|details| details.dir_id).unwrap_or_default(),
        })
    }

    pub async fn manifests(&self, shard: Uuid) -> lance::Result<ShardManifestStore> {
        Ok(ShardManifestStore::new(
            self.dataset.object_store(None).await?,
            &self.dataset.branch_location().path,
            #[cfg(lance_from_15)]
            &self.dir_id,
            shard,
            MANIFEST_BATCH,
        ))
    }

    pub fn scanner(&self, snapshots: Vec<ShardSnapshot>, key: Vec<String>) -> LsmScanner {
        let scanner = LsmScanner::new(self.dataset.clone(), snapshots, key);
        #[cfg(lance_from_15)]
        let scanner = scanner.with_mem_wal_dir_id(self.dir_id.clone());
        scanner
    }

    pub fn collector(&self, snapshots: Vec<ShardSnapshot>) -> LsmDataSourceCollector {
        let collector = LsmDataSourceCollector::new(self.dataset.clone(), snapshots);
        #[cfg(lance_from_15)]
        let collector = collector.with_mem_wal_dir_id(self.dir_id.clone());
        collector
    }

    pub fn mark_as_compacted(&self, merge: &mut MergeInsertBuilder, done: Vec<CompactedSsTable>) {
        merge.mark_sstables_as_compacted(
            #[cfg(lance_from_15)]
            self.dir_id.clone(),
            done,
        );
    }
}
