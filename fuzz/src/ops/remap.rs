// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, as an engine outside Lance would do it, and the upkeep of deferred remaps.

use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::fragment::FileFragment;
use lance::dataset::index::frag_reuse::cleanup_frag_reuse_index;
use lance::dataset::optimize::remapping::remap_column_index;
use lance::dataset::transaction::{Operation, RewriteGroup, Transaction};
use lance::dataset::{CommitBuilder, InsertBuilder, WriteMode, WriteParams};
use lance::index::frag_reuse::frag_reuse_entry_appending;
use lance_core::cache::LanceCache;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::remap::{Recluster, RemapIndex};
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

use super::change;
use crate::trial::{Failure, Trial};

pub fn recluster(trial: &mut Trial, op: &Recluster) -> Result<(), Failure> {
    let dataset = Arc::new(trial.handle()?);
    trial.dataset = Some(trial.call(Box::pin(reclustered(&dataset, op)))?);
    Ok(())
}

async fn reclustered(dataset: &Arc<Dataset>, op: &Recluster) -> lance::Result<Dataset> {
    let mut sources = dataset.get_fragments();
    sources.drain(..usize::from(op.skip) % sources.len().max(1));
    let old_fragments: Vec<_> = sources.iter().map(|it| it.metadata().clone()).collect();
    let mut scanner = dataset.scan();
    let stream = scanner
        .with_fragments(old_fragments.clone())
        .try_into_stream();
    let batches: Vec<_> = stream.await?.try_collect().await?;
    let rows = batches.iter().map(RecordBatch::num_rows).sum();
    let parts = usize::from(op.parts).min(rows);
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
    let (mut is_own, mut own) = (labels.iter().map(|it| Some(*it == part)), Vec::new());
    for batch in batches {
        let mask: BooleanArray = is_own.by_ref().take(batch.num_rows()).collect();
        own.push(filter_record_batch(batch, &mask)?);
    }
    let params = WriteParams {
        mode: WriteMode::Append,
        ..WriteParams::default()
    };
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
            deleted: deleted.map(|it| it.iter().collect()),
        });
    }
    let map_id = Uuid::new_v4().to_string();
    let folder = dataset.branch_location().path.join("_fri").join(&*map_id);
    let cache = Arc::new(LanceCache::no_cache());
    let store = LanceIndexStore::new(dataset.object_store(None).await?, folder, cache);
    let file = store
        .new_index_file(MAPPING_FILE, RowMapWriter::schema())
        .await?;
    let mut writer = RowMapWriter::try_new_with_block_rows(file, layout, parts, block_rows)?;
    writer.append_labels(labels).await?;
    Ok(StablePartition {
        map_id,
        map_size_bytes: writer.finish().await?.0.size_bytes,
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

pub fn remap_index(trial: &mut Trial, op: &RemapIndex) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let index = table.index(&op.name);
    let column = &index
        .ok_or_else(|| Mismatch::harness("there is no index to remap"))?
        .column;
    change(trial, async |dataset| {
        Box::pin(remap_column_index(
            dataset,
            &[column],
            Some(op.name.0.clone()),
        ))
        .await
    })
}

pub fn trim(trial: &mut Trial) -> Result<(), Failure> {
    change(trial, async |dataset| {
        Box::pin(cleanup_frag_reuse_index(dataset)).await
    })
}
