// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! IVF_PQ with partitions that were computed elsewhere. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, FixedSizeListArray, Float32Array, RecordBatch, RecordBatchIterator,
    UInt32Array,
};
use arrow::datatypes::{Float32Type, Int32Type};
use lance::Dataset;
use lance::index::DatasetIndexExt;
use lance::index::vector::ivf::builder::write_vector_storage;
use lance::index::vector::ivf::write_ivf_pq_file_from_existing_index;
use lance::index::vector::{IndexFileVersion, VectorIndexParams};
use lance_index::IndexType;
use lance_index::vector::ivf::IvfBuildParams;
use lance_index::vector::ivf::shuffler::{IvfShuffler, shuffle_vectors};
use lance_index::vector::ivf::storage::IvfModel;
use lance_index::vector::pq::{PQBuildParams, ProductQuantizer};
use lance_linalg::distance::DistanceType;
use lance_table::format::IndexMetadata;

use super::segments::{Answers, numbers_in, publish};
use crate::ops::read::scan_via::reads::batches_of;

fn points(heights: impl IntoIterator<Item = f32>) -> FixedSizeListArray {
    let points = heights
        .into_iter()
        .map(|height| Some([Some(0.0), Some(height)]));
    FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(points, 2)
}

/// Every row is nearer to the first, so only the given partitions put a row into the second.
fn two_centroids() -> FixedSizeListArray {
    points([0.0, 1000.0])
}

fn fixed_codebook() -> FixedSizeListArray {
    points((0..=255u8).map(f32::from))
}

/// Writes the partition of each row to a dataset beside the table, and returns its URI.
async fn write_partitions(dataset: &Dataset) -> lance::Result<String> {
    let all = dataset.scan().with_row_id().try_into_batch().await?;
    let parts: UInt32Array = all["n"].as_primitive::<Int32Type>().unary(|n| n as u32 % 2);
    let batch = RecordBatch::try_from_iter([
        ("row_id", all["_rowid"].clone()),
        ("partition", Arc::new(parts) as ArrayRef),
    ])?;
    let uri = format!("{}-partitions", dataset.uri());
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    Box::pin(Dataset::write(reader, &uri, None)).await?;
    Ok(uri)
}

async fn pq_segment(
    dataset: &mut Dataset,
    partitions: Option<String>,
    version: IndexFileVersion,
) -> lance::Result<IndexMetadata> {
    let mut ivf = IvfBuildParams::try_with_centroids(2, Arc::new(two_centroids()))?;
    ivf.precomputed_partitions_file = partitions;
    let codes = PQBuildParams::with_codebook(1, 8, fixed_codebook().values().clone());
    let mut params = VectorIndexParams::with_ivf_pq_params(DistanceType::L2, ivf, codes);
    params.version(version);
    dataset
        .create_index_builder(&["v"], IndexType::Vector, &params)
        .name("i".to_owned())
        .execute_uncommitted()
        .await
}

async fn rows_by_partition(mut dataset: Dataset, segment: IndexMetadata, deleted: u32) -> Answers {
    publish(&mut dataset, "v", vec![segment], deleted).await?;
    let mut answers = Vec::new();
    for height in [0.0, 1000.0] {
        let mut scanner = dataset.scan();
        scanner
            .nearest("v", &Float32Array::from(vec![0.0, height]), 2000)?
            .minimum_nprobes(1)
            .maximum_nprobes(1);
        answers.push(numbers_in(&batches_of(&scanner).await?));
    }
    Ok(answers)
}

pub async fn search_precomputed_partitions(mut dataset: Dataset, deleted: u32) -> Answers {
    let partitions = write_partitions(&dataset).await?;
    let segment = pq_segment(&mut dataset, Some(partitions), IndexFileVersion::V3).await?;
    rows_by_partition(dataset, segment, deleted).await
}

pub async fn search_legacy_partitions(mut dataset: Dataset, deleted: u32) -> Answers {
    let partitions = write_partitions(&dataset).await?;
    let segment = pq_segment(&mut dataset, Some(partitions), IndexFileVersion::Legacy).await?;
    rows_by_partition(dataset, segment, deleted).await
}

/// The steps of pylance's `IndicesBuilder`. They write over the file of an ordinary segment.
pub async fn search_shuffled_vectors(mut dataset: Dataset, deleted: u32) -> Answers {
    let mut segment = pq_segment(&mut dataset, None, IndexFileVersion::Legacy).await?;
    let (partitions, work) = (
        write_partitions(&dataset).await?,
        dataset.data_dir().join("work"),
    );
    let codes = ProductQuantizer::new(1, 8, 2, fixed_codebook(), DistanceType::L2);
    let vectors = dataset
        .scan()
        .project(&["v"])?
        .with_row_id()
        .try_into_stream()
        .await?;
    let output = dataset
        .object_store(None)
        .await?
        .create(&work.clone().join("coded"))
        .await?;
    let count = dataset.count_rows(None).await? as u64;
    Box::pin(write_vector_storage(
        &dataset,
        vectors,
        count,
        two_centroids(),
        codes.clone(),
        DistanceType::L2,
        "v",
        output,
        Some(&partitions),
    ))
    .await?;
    let files = Box::pin(shuffle_vectors(
        vec!["coded".to_owned()],
        work.clone(),
        two_centroids(),
        "shuffled",
    ))
    .await?;
    let streams = IvfShuffler::load_partitioned_shuffles(&work, files).await?;
    let ivf = IvfModel::new(two_centroids(), None);
    Box::pin(write_ivf_pq_file_from_existing_index(
        &dataset,
        "v",
        "i",
        segment.uuid,
        ivf,
        codes,
        streams,
    ))
    .await?;
    segment.files = None;
    rows_by_partition(dataset, segment, deleted).await
}
