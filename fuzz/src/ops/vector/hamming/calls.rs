// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's functions that cluster hashes. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, FixedSizeListArray, RecordBatch, RecordBatchIterator};
use arrow::datatypes::{UInt8Type, UInt64Type};
use lance::Dataset;
use lance::index::DatasetIndexExt;
use lance::index::vector::VectorIndexParams;
use lance::index::vector::hamming::{
    hamming_clustering_for_ivf_partition, hamming_clustering_for_range,
    hamming_clustering_for_sample,
};
use lance_index::IndexType;
use lance_linalg::distance::DistanceType;

/// The row ids of each cluster in a new table, with its representative first.
pub async fn hamming_clusters(
    hashes: &[u64],
    function: &str,
    [words, deleted, threshold]: [u32; 3],
) -> lance::Result<Vec<Vec<u64>>> {
    let cells = hashes
        .iter()
        .map(|hash| hash.to_le_bytes().repeat(words as usize));
    let cells = cells.map(|bytes| Some(bytes.into_iter().map(Some)));
    let column =
        FixedSizeListArray::from_iter_primitive::<UInt8Type, _, _>(cells, 8 * words as i32);
    let batch = RecordBatch::try_from_iter([("hash", Arc::new(column) as ArrayRef)])?;
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    let mut dataset = Dataset::write(reader, "memory://", None).await?;
    if function == "ivf_partition" {
        let params = VectorIndexParams::ivf_flat(1, DistanceType::Hamming);
        let name = Some("i".to_owned());
        dataset
            .create_index(&["hash"], IndexType::Vector, name, &params, false)
            .await?;
    }
    if deleted > 0 {
        dataset.delete(&format!("_rowid < {deleted}")).await?;
    }
    let live = hashes.len() - deleted as usize;
    let found = match function {
        "sample" => hamming_clustering_for_sample(&dataset, "hash", None, threshold).await?,
        "range" => hamming_clustering_for_range(&dataset, "hash", 0, 0, live, threshold).await?,
        _ => hamming_clustering_for_ivf_partition(&dataset, "i", 0, threshold).await?,
    };
    let mut clusters = Vec::new();
    for batch in found {
        let batch = batch?;
        let firsts = batch["representative"]
            .as_primitive::<UInt64Type>()
            .values();
        for (first, others) in firsts
            .iter()
            .zip(batch["duplicates"].as_list::<i32>().iter().flatten())
        {
            let mut others = others.as_primitive::<UInt64Type>().values().to_vec();
            others.sort_unstable();
            clusters.push([vec![*first], others].concat());
        }
    }
    clusters.sort();
    Ok(clusters)
}
