// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Indices with a segment or a shard for each fragment. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{AsArray, Float32Array, RecordBatch, RecordBatchIterator};
use arrow::datatypes::{Int32Type, UInt64Type};
use lance::Dataset;
use lance::dataset::WriteParams;
use lance::deps::datafusion::physical_plan;
use lance::deps::datafusion::physical_plan::ExecutionPlan;
use lance::index::DatasetIndexExt;
use lance::index::vector::VectorIndexParams;
use lance::io::exec::PreFilterSource;
use lance::io::exec::fts::{CompoundQueryExec, MatchQueryExec, PhraseQueryExec};
use lance_file::version::LanceFileVersion;
use lance_index::progress::noop_progress;
use lance_index::scalar::inverted::DocumentGranularity;
use lance_index::scalar::inverted::query::{
    BooleanQuery, FtsQuery, FtsSearchParams, MatchQuery, Occur, PhraseQuery,
};
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams, ScalarIndexParams};
use lance_index::{IndexParams, IndexType};
use lance_linalg::distance::DistanceType;
use lance_table::format::IndexMetadata;
use uuid::Uuid;

use crate::ops::namespace::requests::numbers_and_texts;
use crate::ops::read::scan_via::reads::batches_of;

pub type Answers = lance::Result<Vec<Vec<u64>>>;

pub async fn numbered_table(
    uri: &str,
    count: u32,
    size: u32,
    is_legacy: bool,
) -> lance::Result<Dataset> {
    let texts = (0..count as i32).map(|n| (n, ["red fox", "blue fox", "red hen"][n as usize % 3]));
    let batch = numbers_and_texts(&Vec::from_iter(texts))?;
    let params = WriteParams {
        max_rows_per_file: size as usize,
        max_rows_per_group: size as usize,
        data_storage_version: is_legacy.then_some(LanceFileVersion::Legacy),
        ..WriteParams::default()
    };
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    Box::pin(Dataset::write(reader, &format!("{uri}/t"), Some(params))).await
}

pub fn numbers_in(batches: &[RecordBatch]) -> Vec<u64> {
    let numbers = batches
        .iter()
        .flat_map(|batch| batch["n"].as_primitive::<Int32Type>().values());
    let mut numbers = Vec::from_iter(numbers.map(|n| *n as u64));
    numbers.sort_unstable();
    numbers
}

/// Commits the segments as the index `i`, and deletes the first rows. Returns those that still have rows.
pub async fn publish(
    dataset: &mut Dataset,
    column: &str,
    built: Vec<IndexMetadata>,
    deleted: u32,
) -> lance::Result<Vec<IndexMetadata>> {
    dataset
        .commit_existing_index_segments("i", column, built.clone())
        .await?;
    Box::pin(dataset.delete(&format!("n < {deleted}"))).await?;
    let first = dataset.fragments()[0].id as u32;
    let has_rows = |segment: &IndexMetadata| {
        segment
            .fragment_bitmap
            .iter()
            .flatten()
            .any(|id| id >= first)
    };
    Ok(built.into_iter().filter(has_rows).collect())
}

/// With a UUID, they are shards of one segment.
async fn one_for_each_fragment(
    dataset: &mut Dataset,
    column: &str,
    kind: IndexType,
    params: &dyn IndexParams,
    shared: Option<Uuid>,
) -> lance::Result<Vec<IndexMetadata>> {
    let (columns, mut built) = ([column], Vec::new());
    for id in 0..dataset.fragments().len() as u32 {
        let mut builder = dataset
            .create_index_builder(&columns, kind, params)
            .name("i".to_owned())
            .fragments(vec![id]);
        if let Some(uuid) = shared {
            builder = builder.index_uuid(uuid);
        }
        built.push(builder.execute_uncommitted().await?);
    }
    Ok(built)
}

pub async fn search_btree_segments(dataset: Dataset, deleted: u32) -> Answers {
    Box::pin(counts_and_rows(dataset, deleted, false)).await
}

pub async fn search_btree_addresses(dataset: Dataset, deleted: u32) -> Answers {
    Box::pin(counts_and_rows(dataset, deleted, true)).await
}

async fn counts_and_rows(mut dataset: Dataset, deleted: u32, has_addresses: bool) -> Answers {
    let (params, mut answers) = (ScalarIndexParams::default(), Vec::new());
    let mut built =
        one_for_each_fragment(&mut dataset, "n", IndexType::BTree, &params, None).await?;
    built.pop();
    for segment in publish(&mut dataset, "n", built, deleted).await? {
        let (uuids, ids) = (
            [segment.uuid],
            Vec::from_iter(segment.fragment_bitmap.iter().flatten()),
        );
        answers.push(vec![
            Box::pin(dataset.count_indexed_rows("i", "n >= 1", Some(&uuids), Some(&ids))).await?,
        ]);
    }
    let mut scanner = dataset.scan();
    scanner.filter("n >= 1 AND s LIKE '%fox'")?;
    if has_addresses {
        scanner.with_row_address();
    }
    answers.push(numbers_in(&batches_of(&scanner).await?));
    Ok(answers)
}

fn text_queries() -> (MatchQuery, PhraseQuery, FtsQuery) {
    let (column, by_row) = (Some("s".to_owned()), DocumentGranularity::Row);
    let word = |word: &str| {
        MatchQuery::new(word.to_owned())
            .with_column(column.clone())
            .with_document_granularity(by_row)
    };
    let both = BooleanQuery::new([
        (Occur::Must, word("red").into()),
        (Occur::MustNot, word("fox").into()),
    ]);
    let phrase = PhraseQuery::new("red fox".to_owned()).with_column(column.clone());
    (
        word("fox"),
        phrase.with_document_granularity(by_row),
        both.into(),
    )
}

pub async fn search_inverted_segments(mut dataset: Dataset, deleted: u32) -> Answers {
    let (params, mut answers) = (
        InvertedIndexParams::default().with_position(true),
        Vec::new(),
    );
    let built =
        one_for_each_fragment(&mut dataset, "s", IndexType::Inverted, &params, None).await?;
    for segment in publish(&mut dataset, "s", built, deleted).await? {
        let (word, phrase, both) = text_queries();
        let (table, params, uuids) = (
            Arc::new(dataset.clone()),
            FtsSearchParams::new(),
            vec![segment.uuid],
        );
        let plans: [Arc<dyn ExecutionPlan>; 3] = [
            Arc::new(MatchQueryExec::new_with_segment_uuids(
                table.clone(),
                word,
                params.clone(),
                PreFilterSource::None,
                uuids.clone(),
            )?),
            Arc::new(PhraseQueryExec::new_with_segment_uuids(
                table.clone(),
                phrase,
                params.clone(),
                PreFilterSource::None,
                uuids.clone(),
            )?),
            Arc::new(CompoundQueryExec::new_with_segment_uuids(
                table,
                both,
                params,
                PreFilterSource::None,
                uuids,
            )),
        ];
        for plan in plans {
            let hits = physical_plan::collect(plan, Arc::default()).await?;
            let ids = hits
                .iter()
                .flat_map(|batch| batch["_rowid"].as_primitive::<UInt64Type>().values());
            let ids = Vec::from_iter(ids.copied());
            // A take leaves deleted rows out, so a hit on one must show in another way.
            let mut numbers =
                numbers_in(&[dataset.take_rows(&ids, dataset.schema().clone()).await?]);
            numbers.resize(ids.len(), u64::MAX);
            answers.push(numbers);
        }
    }
    Ok(answers)
}

pub async fn search_inverted_shards(mut dataset: Dataset, deleted: u32) -> Answers {
    let (params, uuid) = (
        InvertedIndexParams::default().with_position(true),
        Uuid::new_v4(),
    );
    let shards =
        one_for_each_fragment(&mut dataset, "s", IndexType::Inverted, &params, Some(uuid)).await?;
    Box::pin(dataset.merge_index_metadata(&uuid, IndexType::Inverted, None, noop_progress()))
        .await?;
    let whole = IndexMetadata {
        fragment_bitmap: Some((0..shards.len() as u32).collect()),
        files: None,
        ..shards[0].clone()
    };
    publish(&mut dataset, "s", vec![whole], deleted).await?;
    let ((word, phrase, both), mut answers) = (text_queries(), Vec::new());
    for query in [word.into(), phrase.into(), both] {
        let mut scanner = dataset.scan();
        scanner
            .full_text_search(FullTextSearchQuery::new_query(query))?
            .fast_search();
        answers.push(numbers_in(&batches_of(&scanner).await?));
    }
    Ok(answers)
}

async fn flat_segments(
    dataset: &mut Dataset,
    metric: DistanceType,
) -> lance::Result<Vec<IndexMetadata>> {
    let params = VectorIndexParams::ivf_flat(1, metric);
    one_for_each_fragment(dataset, "v", IndexType::Vector, &params, None).await
}

pub async fn search_vector_segments(mut dataset: Dataset, deleted: u32) -> Answers {
    let (built, mut answers) = (
        flat_segments(&mut dataset, DistanceType::L2).await?,
        Vec::new(),
    );
    for segment in publish(&mut dataset, "v", built, deleted).await? {
        let mut scanner = dataset.scan();
        scanner
            .nearest("v", &Float32Array::from(vec![0.0, 0.0]), 2)?
            .with_index_segments(vec![segment.uuid])?;
        answers.push(numbers_in(&batches_of(&scanner).await?));
    }
    Ok(answers)
}

pub async fn search_unlike_segments(mut dataset: Dataset, deleted: u32) -> Answers {
    let mut built = flat_segments(&mut dataset, DistanceType::L2).await?;
    built[1] = flat_segments(&mut dataset, DistanceType::Dot)
        .await?
        .remove(1);
    publish(&mut dataset, "v", built, deleted).await?;
    Ok(Vec::new())
}
