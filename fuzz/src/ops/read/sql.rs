// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders, held to plain DataFusion over the model's rows.

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Schema};
use arrow::error::ArrowError;
use futures::TryStreamExt;
use lance::dataset::scanner::{AggregateExpr, ColumnOrdering, Scanner};
use lance::deps::datafusion::execution::SendableRecordBatchStream;
use lance::deps::datafusion::prelude::{SessionConfig, SessionContext};
use lance_fuzz_model::check::Answer;
use lance_fuzz_model::check::read::Reference;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::read::{Aggregate, Order, Sql};
use lance_fuzz_model::sql::{outputs, statement};
use lance_fuzz_model::value::Row;

use super::{Query, batches, tuning};
use crate::columnar::{decode, encode};
use crate::trial::{Failure, Trial};

const TABLE: &str = "dataset";

/// It has none of Lance's rules or functions. Making one costs more than a query does.
static PLAIN: LazyLock<SessionContext> = LazyLock::new(|| {
    SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1))
});

pub fn sql(trial: &mut Trial, op: &Sql) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let reference = Reference::of(&table, op)?;
    let (own, plain) = (reference.own_answer(), OnceCell::new());
    // Lance is asked first, so that a query on which DataFusion itself fails is Lance's error.
    let judge = |trial: &mut Trial, batches: Vec<RecordBatch>| {
        let actual = trial.sabotage.answer(decoded(&batches)?);
        let plain = plain.get_or_init(|| plain_answer(trial, &reference));
        reference.judge(plain.as_ref().map_err(Clone::clone)?, &actual)?;
        Ok(own
            .iter()
            .try_for_each(|rows| reference.judge(rows, &actual))?)
    };
    let (text, columns) = (statement(op, &table.schema)?, outputs(op, &table.schema)?);
    tuning::with_caches(trial, &op.tuning, &|trial| {
        if !op.scanner {
            let batches = through_statement(trial, op, &text)?;
            return judge(trial, batches);
        }
        let set_up = |scanner: &mut Scanner, _| set_up(scanner, op, &columns);
        Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, _| {
            let batches = batches(trial, scanner)?;
            judge(trial, batches)
        })
    })
}

fn through_statement(trial: &mut Trial, op: &Sql, text: &str) -> Result<Vec<RecordBatch>, Failure> {
    let mut query = trial.handle()?.sql(text);
    if let Some(size) = op.tuning.batch_size {
        query = query.batch_size(size as usize);
    }
    if let Some(size) = op.tuning.batch_size_bytes {
        query = query.batch_size_bytes(size);
    }
    trial.call(async { drain(query.build().await?.into_stream().await?).await })
}

fn set_up(scanner: &mut Scanner, op: &Sql, columns: &[(String, String)]) -> lance::Result<()> {
    tuning::apply(scanner, &op.tuning);
    if !op.aggregates.is_empty() {
        return scanner.aggregate(aggregation(op, columns)).map(drop);
    }
    if !columns.is_empty() {
        scanner.project_with_transform(columns)?;
    }
    let ordering = |key: &Order| ColumnOrdering {
        ascending: !key.descending,
        nulls_first: key.nulls_first,
        column_name: key.column.0.clone(),
    };
    scanner
        .order_by(Some(op.order.iter().map(ordering).collect()))?
        .limit(op.limit.map(i64::from), op.offset.map(i64::from))
        .map(drop)
}

fn aggregation(op: &Sql, columns: &[(String, String)]) -> AggregateExpr {
    let keys = op.select.iter().map(|it| &it.column.0);
    let mut builder = AggregateExpr::builder().group_by_columns(keys);
    for (aggregate, (alias, _)) in op.aggregates.iter().zip(&columns[op.select.len()..]) {
        let pending = match aggregate {
            Aggregate::Rows => builder.count_star(),
            Aggregate::Count(it) => builder.count(&it.column.0),
            Aggregate::Sum(it) => builder.sum(&it.column.0),
            Aggregate::Avg(it) => builder.avg(&it.column.0),
            Aggregate::Min(it) => builder.min(&it.column.0),
            Aggregate::Max(it) => builder.max(&it.column.0),
        };
        builder = pending.alias(alias);
    }
    builder.build()
}

fn plain_answer(trial: &mut Trial, reference: &Reference) -> Result<Vec<Row>, Mismatch> {
    let Answer { schema, rows } = &reference.input;
    let input = encode::batches(schema, rows, None)?.remove(0);
    let text = statement(&reference.query, schema).map_err(Mismatch::harness)?;
    let batches = trial.call_oracle(async {
        PLAIN.deregister_table(TABLE)?;
        PLAIN.register_batch(TABLE, input)?;
        drain(PLAIN.sql(&text).await?.execute_stream().await?).await
    });
    let batches = batches.map_err(|failure| {
        let cause = failure.in_check(Check::Sql).actual;
        Mismatch::harness(format!("plain DataFusion fails on {text}: {cause}"))
    })?;
    Ok(decoded(&batches)?.rows)
}

/// An empty batch with the declared schema goes first.
async fn drain(stream: SendableRecordBatchStream) -> lance::Result<Vec<RecordBatch>> {
    let mut batches = vec![RecordBatch::new_empty(stream.schema())];
    batches.extend(stream.try_collect::<Vec<_>>().await?);
    Ok(batches)
}

fn decoded(batches: &[RecordBatch]) -> Result<Answer, Mismatch> {
    let batches: Result<Vec<_>, _> = batches.iter().map(without_views).collect();
    let batches = batches.map_err(Mismatch::harness)?;
    decode::answer(Check::Sql, batches[0].schema().fields(), &batches)
}

/// Some of DataFusion's functions return string views, which no table holds.
fn without_views(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let (mut fields, mut columns) = (batch.schema().fields().to_vec(), batch.columns().to_vec());
    for (field, column) in fields.iter_mut().zip(&mut columns) {
        if *field.data_type() == DataType::Utf8View {
            *field = Arc::new((**field).clone().with_data_type(DataType::Utf8));
            *column = cast(column, &DataType::Utf8)?;
        }
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)
}
