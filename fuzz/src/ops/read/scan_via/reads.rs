// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The routes that read the table itself. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, is_not_null};
use arrow::datatypes::{DataType, Int32Type, UInt64Type};
use futures::{StreamExt, TryStreamExt};
use lance::Dataset;
use lance::datafusion::LanceTableProvider;
use lance::dataset::mem_wal::evaluate_sharding_spec;
use lance::dataset::scanner::{FragmentSlice, RowAddrMask, RowAddrTreeMap, Scanner};
use lance::deps::datafusion::execution::SessionStateBuilder;
use lance::deps::datafusion::physical_plan;
use lance::deps::datafusion::physical_plan::ExecutionPlan;
use lance::deps::datafusion::prelude::{SessionContext, col};
use lance::io::exec::ann_proto::{
    ann_ivf_partition_exec_from_proto, ann_ivf_partition_exec_to_proto,
    ann_ivf_sub_index_exec_from_proto, ann_ivf_sub_index_exec_to_proto,
};
use lance::io::exec::filtered_read::FilteredReadExec;
use lance::io::exec::filtered_read_proto::{
    filtered_read_exec_from_proto, filtered_read_exec_to_proto,
};
use lance::io::exec::topk_late_materialization::TopKLateMaterialization;
use lance::io::exec::{ANNIvfPartitionExec, ANNIvfSubIndexExec};
use lance_index::mem_wal::{ShardingField, ShardingSpec};

pub type Batches = lance::Result<Vec<RecordBatch>>;

pub fn scanner_with(dataset: &Dataset, filter: Option<&str>) -> lance::Result<Scanner> {
    let mut scanner = dataset.scan();
    if let Some(filter) = filter {
        scanner.filter(filter)?;
    }
    Ok(scanner)
}

pub async fn batches_of(scanner: &Scanner) -> Batches {
    scanner.try_into_stream().await?.try_collect().await
}

pub async fn via_analyzed(dataset: &Dataset, filter: Option<&str>, _: usize) -> Batches {
    let scanner = scanner_with(dataset, filter)?;
    scanner.analyze_plan().await?;
    scanner.analyze_count_plan().await?;
    batches_of(&scanner).await
}

/// With an even `part`, the reads are planned before they are sent.
pub async fn via_shipped_plan(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    shipped_batches(&scanner_with(dataset, filter)?, part.is_multiple_of(2)).await
}

pub async fn shipped_batches(scanner: &Scanner, is_planned: bool) -> Batches {
    let context = SessionContext::new();
    let plan = shipped(scanner.create_plan().await?, &context, is_planned).await?;
    Ok(physical_plan::execute_stream(plan, context.task_ctx())?
        .try_collect()
        .await?)
}

async fn shipped(
    plan: Arc<dyn ExecutionPlan>,
    context: &SessionContext,
    is_planned: bool,
) -> lance::Result<Arc<dyn ExecutionPlan>> {
    let mut children = Vec::new();
    for child in plan.children() {
        children.push(Box::pin(shipped(child.clone(), context, is_planned)).await?);
    }
    if let Some(probe) = plan.downcast_ref::<ANNIvfPartitionExec>() {
        let (sent, dataset) = (
            ann_ivf_partition_exec_to_proto(probe).await?,
            probe.dataset.clone(),
        );
        return Ok(Arc::new(
            ann_ivf_partition_exec_from_proto(sent, Some(dataset)).await?,
        ));
    }
    if let Some(search) = plan.downcast_ref::<ANNIvfSubIndexExec>() {
        let (sent, dataset) = (
            ann_ivf_sub_index_exec_to_proto(search).await?,
            search.dataset().clone(),
        );
        let (input, filter) = (children.remove(0), children.pop());
        return Ok(Arc::new(
            ann_ivf_sub_index_exec_from_proto(sent, Some(dataset), input, filter).await?,
        ));
    }
    let read = plan.downcast_ref::<FilteredReadExec>();
    let Some(read) = read.filter(|read| read.row_stream_input().is_none()) else {
        return Ok(if children.is_empty() {
            plan
        } else {
            plan.with_new_children(children)?
        });
    };
    if is_planned {
        read.get_or_create_plan(context.task_ctx()).await?;
    }
    let (state, dataset) = (context.state(), Some(read.dataset().clone()));
    let sent = filtered_read_exec_to_proto(read, &state).await?;
    Ok(Arc::new(
        filtered_read_exec_from_proto(sent, dataset, children.pop(), &state).await?,
    ))
}

pub async fn via_table_provider(dataset: &Dataset, filter: Option<&str>, _: usize) -> Batches {
    let state = SessionStateBuilder::new()
        .with_default_features()
        .with_physical_optimizer_rule(Arc::new(TopKLateMaterialization::new()));
    let table = LanceTableProvider::new(Arc::new(dataset.clone()), false, true);
    let mut frame = SessionContext::from(state.build()).read_table(Arc::new(table))?;
    if let Some(filter) = scanner_with(dataset, filter)?.get_expr_filter()? {
        frame = frame.filter(filter)?;
    }
    let (all, mut batches) = (frame.clone().count().await?, Vec::new());
    for (is_rising, count) in [(true, all / 2), (false, all - all / 2)] {
        let sorted = frame
            .clone()
            .sort(vec![col("_rowaddr").sort(is_rising, false)])?;
        batches.extend(sorted.limit(0, Some(count))?.collect().await?);
    }
    batches.into_iter().map(without_last_column).collect()
}

pub fn without_last_column(batch: RecordBatch) -> lance::Result<RecordBatch> {
    Ok(batch.project(&Vec::from_iter(0..batch.num_columns() - 1))?)
}

pub async fn via_fragment_slices(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (mut halves, mut batches) = ([Vec::new(), Vec::new()], Vec::new());
    for fragment in dataset.get_fragments() {
        let length = fragment.physical_rows().await?;
        for (nth, start) in (0..length).step_by(part).enumerate() {
            halves[(nth + fragment.id()) % 2].push(FragmentSlice {
                fragment_id: fragment.id() as u32,
                row_offset: start as u64,
                row_count: part.min(length - start) as u64,
            });
        }
    }
    for half in halves {
        let mut scanner = scanner_with(dataset, filter)?;
        batches.extend(batches_of(scanner.with_fragment_slices(&half).await?).await?);
    }
    Ok(batches)
}

pub async fn via_row_id_prefilter(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let ids = dataset
        .scan()
        .with_row_id()
        .empty_project()?
        .try_into_batch()
        .await?;
    let ids = ids.column(0).as_primitive::<UInt64Type>().values();
    let some = RowAddrTreeMap::from_iter(ids.chunks(part).step_by(2).flatten());
    let mut batches = Vec::new();
    for mask in [
        RowAddrMask::from_allowed(some.clone()),
        RowAddrMask::from_block(some),
    ] {
        let mut scanner = scanner_with(dataset, filter)?;
        batches.extend(batches_of(scanner.with_row_id_prefilter(mask)).await?);
    }
    Ok(batches)
}

pub async fn via_deleted_rows(dataset: &Dataset, filter: Option<&str>, _: usize) -> Batches {
    let mut scanner = scanner_with(dataset, filter)?;
    let batches = batches_of(scanner.with_row_id().include_deleted_rows()).await?;
    let live =
        |batch| without_last_column(filter_record_batch(batch, &is_not_null(&batch["_rowid"])?)?);
    batches.iter().map(live).collect()
}

pub async fn via_take_scan(dataset: &Dataset, _: Option<&str>, part: usize) -> Batches {
    let all = dataset.count_rows(None).await? as u64;
    let ranges = (0..all)
        .step_by(part)
        .map(move |start| Ok(start..all.min(start + part as u64)));
    let (ranges, columns) = (
        futures::stream::iter(ranges).boxed(),
        dataset.schema().clone(),
    );
    dataset
        .take_scan(ranges, Arc::new(columns), 2)
        .try_collect()
        .await
}

pub async fn via_sample(dataset: &Dataset, _: Option<&str>, _: usize) -> Batches {
    let mut batches = Vec::new();
    for fragment in dataset.get_fragments() {
        let (all, ids) = (fragment.count_rows(None).await?, [fragment.id() as u32]);
        batches.push(dataset.sample(all, dataset.schema(), Some(&ids)).await?);
    }
    Ok(batches)
}

pub async fn via_physical_slices(dataset: &Dataset, _: Option<&str>, part: usize) -> Batches {
    let mut batches = Vec::new();
    for fragment in dataset.get_fragments() {
        let deleted = fragment.get_deletion_vector().await?.unwrap_or_default();
        let (length, mut offsets) = (fragment.physical_rows().await?, 0..);
        for start in (0..length).step_by(part) {
            let range = start as u64..length.min(start + part) as u64;
            let mut reads = fragment
                .read_physical_slice(range, dataset.schema(), 1024)
                .await?
                .boxed();
            while let Some(read) = reads.next().await {
                let batch = read.await?;
                let own = offsets.by_ref().take(batch.num_rows());
                let live =
                    BooleanArray::from_iter(own.map(|offset| Some(!deleted.contains(offset))));
                batches.push(filter_record_batch(&batch, &live)?);
            }
        }
    }
    Ok(batches)
}

/// A row is kept if it has one bucket of seven, alone as in its batch, by each column that has a hash.
pub async fn via_sharded(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let hashed = dataset.schema().fields.iter().filter(|field| {
        let ty = field.data_type();
        let is_plain = ty.is_integer()
            || matches!(
                ty,
                DataType::Float32 | DataType::Float64 | DataType::Boolean
            );
        is_plain
            || matches!(
                ty,
                DataType::Utf8 | DataType::LargeUtf8 | DataType::Date32 | DataType::Timestamp(..)
            )
    });
    let fields = hashed.map(|field| ShardingField {
        field_id: field.id.to_string(),
        source_ids: vec![field.id],
        transform: Some("bucket".to_owned()),
        expression: None,
        result_type: "int32".to_owned(),
        parameters: [("num_buckets".to_owned(), "7".to_owned())].into(),
    });
    let spec = ShardingSpec {
        spec_id: 1,
        fields: fields.collect(),
    };
    let mut batches = batches_of(&scanner_with(dataset, filter)?).await?;
    for batch in batches.iter_mut().filter(|_| !spec.fields.is_empty()) {
        let (together, mut kept) = (
            evaluate_sharding_spec(batch, &spec, dataset.schema())?,
            Vec::new(),
        );
        for start in (0..batch.num_rows()).step_by(part) {
            let count = part.min(batch.num_rows() - start);
            let alone =
                evaluate_sharding_spec(&batch.slice(start, count), &spec, dataset.schema())?;
            let mut buckets = alone
                .columns()
                .iter()
                .flat_map(|column| column.as_primitive::<Int32Type>().values());
            let is_sound = buckets.all(|bucket| (0..7).contains(bucket))
                && alone == together.slice(start, count);
            kept.extend(vec![is_sound; count]);
        }
        *batch = filter_record_batch(batch, &BooleanArray::from(kept))?;
    }
    Ok(batches)
}
