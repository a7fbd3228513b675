// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, as an engine outside Lance would do it, and the upkeep of deferred remaps.

use arrow::array::BooleanArray;
use arrow::compute::filter_record_batch;
use lance::dataset::fragment::FileFragment;
use lance::dataset::index::frag_reuse::cleanup_frag_reuse_index;
use lance::dataset::optimize::remapping::remap_column_index;
use lance::dataset::transaction::{Operation, RewriteGroup, Transaction};
use lance::dataset::{CommitBuilder, InsertBuilder};
use lance::index::frag_reuse::frag_reuse_entry_appending;
use lance_core::cache::LanceCache;
use lance_fuzz_model::ops::compact::{Recluster, RemapIndex};
use lance_index::frag_reuse::row_map::{RowMapWriter, SourceRows};
use lance_index::frag_reuse::stable_partition::MAPPING_FILE;
use lance_index::scalar::IndexStore;
use lance_index::scalar::lance_format::LanceIndexStore;
use lance_table::format::Fragment;
use lance_table::format::pb::fragment_reuse_index_details::transition::Mapping;
use lance_table::format::pb::fragment_reuse_index_details::{
    FragmentDigest, StablePartition, Transition,
};
use uuid::Uuid;

use crate::ops::write::in_mode;
use crate::prelude::*;

pub fn recluster(harness: &mut Harness, op: &Recluster) -> Result<()> {
    let dataset = Arc::new(harness.handle()?);
    harness.dataset = Some(harness.call(Box::pin(reclustered(&dataset, op)))?);
    Ok(())
}

async fn reclustered(dataset: &Arc<Dataset>, op: &Recluster) -> lance::Result<Dataset> {
    let mut sources = dataset.get_fragments();
    sources.drain(..usize::from(op.skip_fragments) % sources.len().max(1));
    let old_fragments = Vec::from_iter(sources.iter().map(|source| source.metadata().clone()));
    let mut scanner = dataset.scan();
    scanner.with_fragments(old_fragments.clone());
    let batches: Vec<_> = scanner.try_into_stream().await?.try_collect().await?;
    let rows = batches.iter().map(RecordBatch::num_rows).sum();
    let parts = usize::from(op.num_fragments).min(rows);
    let labels: Vec<_> = (0..rows).map(|at| (at % parts) as u16).collect();

    let mut new_fragments = Vec::new();
    for part in 0..parts as u16 {
        new_fragments.extend(write_part(dataset, &batches, &labels, part).await?);
    }
    let num_fragments = new_fragments.len() as u32;
    let reserved = commit(dataset, Operation::ReserveFragments { num_fragments }).await?;
    let last = reserved.manifest().max_fragment_id().unwrap_or(0);
    for (back, fragment) in new_fragments.iter_mut().rev().enumerate() {
        fragment.id = last - back as u64;
    }
    let map = write_map(dataset, &sources, &labels, parts as u32, op.block()).await?;
    let transition = Transition {
        sources: old_fragments.iter().map(digest).collect(),
        destinations: new_fragments.iter().map(digest).collect(),
        mapping: Some(Mapping::StablePartition(map)),
    };
    let entry = frag_reuse_entry_appending(dataset, vec![transition]).await?;
    let rewrite = Operation::Rewrite {
        groups: vec![RewriteGroup {
            old_fragments,
            new_fragments,
        }],
        rewritten_indices: Vec::new(),
        frag_reuse_index: Some(entry),
    };
    commit(dataset, rewrite).await
}

async fn commit(dataset: &Arc<Dataset>, operation: Operation) -> lance::Result<Dataset> {
    let transaction = Transaction::new(dataset.version().version, operation, None);
    Box::pin(CommitBuilder::new(dataset.clone()).execute(transaction)).await
}

/// The batches stay apart, since their dictionaries together may have too many values.
async fn write_part(
    dataset: &Arc<Dataset>,
    batches: &[RecordBatch],
    labels: &[u16],
    part: u16,
) -> lance::Result<Vec<Fragment>> {
    let (mut is_own, mut own) = (labels.iter().map(|label| Some(*label == part)), Vec::new());
    for batch in batches {
        let mask: BooleanArray = is_own.by_ref().take(batch.num_rows()).collect();
        own.push(filter_record_batch(batch, &mask)?);
    }
    let params = in_mode(WriteMode::Append);
    let insert = InsertBuilder::new(dataset.clone()).with_params(&params);
    match Box::pin(insert.execute_uncommitted(own)).await?.operation {
        Operation::Append { fragments } => Ok(fragments),
        other => Err(lance::Error::internal(format!("an append staged {other}"))),
    }
}

async fn write_map(
    dataset: &Dataset,
    sources: &[FileFragment],
    labels: &[u16],
    parts: u32,
    block_rows: u32,
) -> lance::Result<StablePartition> {
    let mut layout = Vec::new();
    for source in sources {
        let deleted = source.get_deletion_vector().await?;
        layout.push(SourceRows {
            physical_rows: digest(source.metadata()).physical_rows,
            deleted: deleted.map(|offsets| offsets.iter().collect()),
        });
    }
    let map_id = Uuid::new_v4().to_string();
    let folder = dataset.branch_location().path.join("_fri").join(&*map_id);
    let cache = Arc::new(LanceCache::no_cache());
    let store = LanceIndexStore::new(dataset.object_store(None).await?, folder, cache);
    let schema = RowMapWriter::schema();
    let file = store.new_index_file(MAPPING_FILE, schema).await?;
    let mut writer = RowMapWriter::try_new_with_block_rows(file, layout, parts, block_rows)?;
    writer.append_labels(labels).await?;
    let (file, _) = writer.finish().await?;
    Ok(StablePartition {
        map_id,
        map_size_bytes: file.size_bytes,
        base_id: None,
    })
}

fn digest(fragment: &Fragment) -> FragmentDigest {
    let stored = fragment.physical_rows.unwrap_or(0);
    FragmentDigest {
        id: fragment.id,
        physical_rows: stored as u64,
        num_deleted_rows: (stored - fragment.num_rows().unwrap_or(0)) as u64,
    }
}

pub fn remap_index(harness: &mut Harness, op: &RemapIndex) -> Result<()> {
    let table = harness.table();
    let index = table.index(&op.name);
    let index = index.ok_or_else(|| Mismatch::harness("there is no index to remap"))?;
    let (columns, name) = ([&*index.column], Some(op.name.0.clone()));
    harness.change(async |dataset| Box::pin(remap_column_index(dataset, &columns, name)).await)
}

pub fn cleanup_frag_reuse(harness: &mut Harness) -> Result<()> {
    harness.change(async |dataset| Box::pin(cleanup_frag_reuse_index(dataset)).await)
}
