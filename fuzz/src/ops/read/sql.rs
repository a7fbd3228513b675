// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders, compared with plain DataFusion over the model's rows.

use std::cell::OnceCell;
use std::sync::LazyLock;

use arrow::compute::cast;
use arrow::datatypes::{DataType, Schema};
use arrow::error::ArrowError;
use lance::dataset::scanner::{AggregateExpr, ColumnOrdering};
use lance::deps::datafusion::prelude::{SessionConfig, SessionContext};
use lance_fuzz_model::ops::read::Sql;
use lance_fuzz_model::ops::read::sql::{Aggregate, Order, Reference, outputs, statement};

use super::{Query, batches, drain, tuning};
use crate::prelude::*;

const TABLE: &str = "dataset";

/// It has none of Lance's rules or functions. Making one costs more than a query does.
static PLAIN: LazyLock<SessionContext> = LazyLock::new(|| {
    SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1))
});

pub fn sql(harness: &mut Harness, op: &Sql) -> Result<()> {
    let table = harness.table();
    let reference = Reference::of(&table, op)?;
    let (own, plain) = (reference.own_answer(), OnceCell::new());
    // Lance is asked first, so that a query on which DataFusion itself fails is Lance's error.
    let judge = |harness: &mut Harness, batches: Vec<RecordBatch>| {
        let actual = harness.sabotage.answer(decoded(&batches)?);
        let plain = plain.get_or_init(|| plain_answer(harness, &reference));
        reference.judge(plain.as_ref().map_err(Clone::clone)?, &actual)?;
        if let Some(rows) = &own {
            reference.judge(rows, &actual)?;
        }
        Ok(())
    };
    let (text, columns) = (statement(op, &table.schema)?, outputs(op, &table.schema)?);
    tuning::with_caches(harness, &op.tuning, &|harness| {
        if !op.scanner {
            let batches = through_statement(harness, op, &text)?;
            return judge(harness, batches);
        }
        let set_up = |scanner: &mut Scanner, _| set_up(scanner, op, &columns);
        Query::of(&op.filter).ask(harness, &set_up, &|harness, scanner, _| {
            batches(harness, scanner).and_then(|batches| judge(harness, batches))
        })
    })
}

fn through_statement(harness: &mut Harness, op: &Sql, text: &str) -> Result<Vec<RecordBatch>> {
    let mut query = harness.handle()?.sql(text);
    if let Some(size) = op.tuning.batch_size {
        query = query.batch_size(size as usize);
    }
    if let Some(size) = op.tuning.batch_size_bytes {
        query = query.batch_size_bytes(size);
    }
    harness.call(async {
        let stream = query.build().await?.into_stream().await?;
        drain(stream.schema(), stream).await
    })
}

/// `columns` has the alias and the SQL of each output.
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
    scanner.order_by(Some(op.order.iter().map(ordering).collect()))?;
    scanner.limit(op.limit.map(i64::from), op.offset.map(i64::from))?;
    Ok(())
}

fn aggregation(op: &Sql, columns: &[(String, String)]) -> AggregateExpr {
    let keys = op.select.iter().map(|term| &term.column.0);
    let mut builder = AggregateExpr::builder().group_by_columns(keys);
    for (aggregate, (alias, _)) in op.aggregates.iter().zip(&columns[op.select.len()..]) {
        let pending = match aggregate {
            Aggregate::Rows => builder.count_star(),
            Aggregate::Count(term) => builder.count(&term.column.0),
            Aggregate::Sum(term) => builder.sum(&term.column.0),
            Aggregate::Avg(term) => builder.avg(&term.column.0),
            Aggregate::Min(term) => builder.min(&term.column.0),
            Aggregate::Max(term) => builder.max(&term.column.0),
        };
        builder = pending.alias(alias);
    }
    builder.build()
}

fn plain_answer(harness: &mut Harness, reference: &Reference) -> Verdict<Vec<Row>> {
    let Answer { schema, rows } = &reference.input;
    let input = encode::batches(schema, rows, None)?.remove(0);
    let text = statement(&reference.query, schema).map_err(Mismatch::harness)?;
    let batches = harness.call_oracle(async {
        PLAIN.deregister_table(TABLE)?;
        PLAIN.register_batch(TABLE, input)?;
        let stream = PLAIN.sql(&text).await?.execute_stream().await?;
        drain(stream.schema(), stream).await
    });
    let batches = batches.must_succeed(Check::Sql).map_err(|mismatch| {
        let cause = mismatch.actual;
        Mismatch::harness(format!("plain DataFusion fails on {text}: {cause}"))
    })?;
    Ok(decoded(&batches)?.rows)
}

fn decoded(batches: &[RecordBatch]) -> Verdict<Answer> {
    let batches: Result<Vec<_>, _> = batches.iter().map(without_views).collect();
    decode::answer(Check::Sql, &batches.map_err(Mismatch::harness)?)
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
