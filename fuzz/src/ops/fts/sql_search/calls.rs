// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's table function for full-text search. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::udtf::FtsQueryUDTFBuilder;
use lance::deps::datafusion::physical_plan;
use lance::deps::datafusion::prelude::SessionContext;
use lance_index::scalar::inverted::query::FtsQuery;

/// The first batch is empty, and has the plan's schema. Only that has `_score`.
pub async fn search_by_sql(dataset: &Dataset, query: &FtsQuery) -> lance::Result<Vec<RecordBatch>> {
    let function = FtsQueryUDTFBuilder::builder().register_table("t", Arc::new(dataset.clone()));
    let (context, query) = (SessionContext::new(), serde_json::to_string(query)?);
    context.register_udtf("fts", Arc::new(function.build()));
    // The quote is written as JSON escapes it, so that it cannot end the string in SQL.
    let statement = format!(
        "SELECT * FROM fts('t', '{}', '{{}}')",
        query.replace('\'', "\\u0027")
    );
    let plan = context
        .sql(&statement)
        .await?
        .create_physical_plan()
        .await?;
    let mut batches = vec![RecordBatch::new_empty(plan.schema())];
    batches.extend(
        physical_plan::execute_stream(plan, context.task_ctx())?
            .try_collect::<Vec<_>>()
            .await?,
    );
    Ok(batches)
}
