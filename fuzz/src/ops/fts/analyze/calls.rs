// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An inverted index on a new table. Reproducers get this code too.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchIterator, StringArray};
use arrow::datatypes::{DataType, Field, Schema, UInt64Type};
use lance::Dataset;
use lance::dataset::WriteParams;
use lance::dataset::mem_wal::index::{FtsMemIndex, FtsQueryExpr, SearchOptions};
use lance::index::DatasetIndexExt;
use lance_index::IndexType;
use lance_index::scalar::inverted::query::Operator;
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams};

/// The positions of each query's hits, rising. Texts that start with a brace are JSON.
pub async fn hits_in_two_copies(
    texts: &[&str],
    params: serde_json::Value,
    optimize: bool,
    queries: &[&str],
) -> lance::Result<Vec<Vec<u64>>> {
    let mark = ("ARROW:extension:name".to_owned(), "arrow.json".to_owned());
    let marks = HashMap::from_iter(texts[0].starts_with('{').then_some(mark));
    let schema = Arc::new(Schema::new(vec![
        Field::new("s", DataType::Utf8, true).with_metadata(marks),
    ]));
    let batch = RecordBatch::try_new(
        schema.clone(),
        vec![Arc::new(StringArray::from(texts.to_vec()))],
    )?;
    let reader = || RecordBatchIterator::new([Ok(batch.clone())], schema.clone());
    let stable = WriteParams {
        enable_stable_row_ids: true,
        ..WriteParams::default()
    };
    let mut dataset = Dataset::write(reader(), "memory://", Some(stable)).await?;
    let params: InvertedIndexParams = serde_json::from_value(params)?;
    dataset
        .create_index(&["s"], IndexType::Inverted, None, &params, false)
        .await?;
    dataset.append(reader(), None).await?;
    if optimize {
        dataset.optimize_indices(&Default::default()).await?;
    }
    let mut hits = Vec::new();
    for query in queries {
        let (mut scanner, query) = (
            dataset.scan(),
            FullTextSearchQuery::new((*query).to_owned()),
        );
        let found = scanner
            .full_text_search(query)?
            .with_row_id()
            .try_into_batch()
            .await?;
        let mut ids = found["_rowid"]
            .as_primitive::<UInt64Type>()
            .values()
            .to_vec();
        ids.sort_unstable();
        hits.push(ids);
    }
    Ok(hits)
}

/// The same in a memtable. With no operator, each query is a phrase.
pub fn hits_in_memtable(
    texts: &[&str],
    params: serde_json::Value,
    freezes: bool,
    operator: Option<Operator>,
    queries: &[&str],
) -> lance::Result<Vec<Vec<u64>>> {
    let params: InvertedIndexParams = serde_json::from_value(params)?;
    let index = FtsMemIndex::try_with_params(0, "s".to_owned(), params.with_position(true))?;
    let batch = RecordBatch::try_from_iter([(
        "s",
        Arc::new(StringArray::from(texts.to_vec())) as ArrayRef,
    )])?;
    index.insert(&batch, 0)?;
    if freezes {
        index.flush();
    }
    index.insert(&batch, texts.len() as u64)?;
    let hits = |query: &&str| {
        let query = match operator {
            Some(operator) => FtsQueryExpr::match_query_with_operator(*query, operator),
            None => FtsQueryExpr::phrase(*query),
        };
        let found = index.search_with_options(&query, SearchOptions::default());
        let mut positions = Vec::from_iter(found.iter().map(|hit| hit.row_position));
        positions.sort_unstable();
        positions
    };
    Ok(queries.iter().map(hits).collect())
}
