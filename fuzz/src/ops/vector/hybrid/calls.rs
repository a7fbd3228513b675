// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `Scanner::filter_query` on a new table. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{AsArray, Float32Array, RecordBatchIterator};
use arrow::datatypes::Int32Type;
use lance::Dataset;
use lance::dataset::scanner::QueryFilter;
use lance::index::DatasetIndexExt;
use lance::index::vector::VectorIndexParams;
use lance_index::IndexType;
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams};
use lance_index::vector::ApproxMode;
use lance_linalg::distance::DistanceType;

use crate::ops::namespace::requests::numbers_and_texts;
use crate::ops::read::scan_via::reads::{batches_of, shipped_batches};

/// The numbers of the rows that are found, rising.
pub async fn hybrid_hits(
    [all, indexed, k]: [u32; 3],
    [searches_text, prefilter, is_shipped]: [bool; 3],
) -> lance::Result<Vec<u64>> {
    let texts = (0..all as i32).map(|n| (n, ["red fox", "blue fox", "red hen"][n as usize % 3]));
    let (batch, first) = (numbers_and_texts(&Vec::from_iter(texts))?, indexed as usize);
    let reader =
        |start, count| RecordBatchIterator::new([Ok(batch.slice(start, count))], batch.schema());
    let mut dataset = Dataset::write(reader(0, first), "memory://", None).await?;
    if indexed > 0 {
        let (words, vectors) = (
            InvertedIndexParams::default(),
            VectorIndexParams::ivf_flat(1, DistanceType::L2),
        );
        dataset
            .create_index(&["s"], IndexType::Inverted, None, &words, false)
            .await?;
        dataset
            .create_index(&["v"], IndexType::Vector, None, &vectors, false)
            .await?;
    }
    dataset
        .append(reader(first, batch.num_rows() - first), None)
        .await?;

    let word = FullTextSearchQuery::new("fox".to_owned()).with_column("s".to_owned())?;
    let (key, mut scanner) = (Float32Array::from(vec![0.0, 0.0]), dataset.scan());
    scanner.prefilter(prefilter);
    if searches_text {
        scanner
            .full_text_search(word)?
            .filter_query(nearest_filter(key, k as usize))?;
    } else {
        scanner
            .nearest("v", &key, k as usize)?
            .filter_query(QueryFilter::Fts(word))?;
    }
    let batches = match is_shipped {
        true => shipped_batches(&scanner, false).await?,
        false => batches_of(&scanner).await?,
    };
    let numbers = batches
        .iter()
        .flat_map(|batch| batch["n"].as_primitive::<Int32Type>().values());
    let mut numbers = Vec::from_iter(numbers.map(|n| *n as u64));
    numbers.sort_unstable();
    Ok(numbers)
}

fn nearest_filter(key: Float32Array, k: usize) -> QueryFilter {
    QueryFilter::Vector(lance_index::vector::Query {
        column: "v".to_owned(),
        key: Arc::new(key),
        k,
        lower_bound: None,
        upper_bound: None,
        minimum_nprobes: 1,
        maximum_nprobes: None,
        search_effort: 0.5,
        ef: None,
        refine_factor: None,
        metric_type: Some(DistanceType::L2),
        use_index: true,
        query_parallelism: 1,
        dist_q_c: 0.0,
        approx_mode: ApproxMode::Normal,
    })
}
