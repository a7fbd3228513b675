// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The routes through a copy of the dataset, in a folder of its own. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchIterator};
use arrow::ipc::writer::StreamWriter;
use lance::Dataset;
use lance::dataset::builder::DatasetBuilder;
use lance::dataset::fragment::FileFragment;
use lance::dataset::mem_wal::{ShardWriter, ShardWriterConfig, WalTailer};
use lance::dataset::optimize::{CompactionOptions, compact_files};
use lance::dataset::transaction::{Operation, Transaction};
use lance::dataset::{CommitBuilder, InsertBuilder, WriteMode, WriteParams};
use lance::index::DatasetIndexInternalExt;
use lance::session::Session;
use lance_core::cache::build_from_uri;
use lance_core::utils::tempfile::TempStrDir;
use lance_table::format::{BasePath, Fragment};
use serde_json::{from_value, json};
use uuid::Uuid;

use super::files::{LooseFiles, parts_of};
use super::reads::{Batches, batches_of, scanner_with};
use crate::ops::namespace::requests::{connect_to, ipc_batches};

/// Writes the batches in the dataset's file version, and with its kind of row id.
pub async fn write_like(
    dataset: &Dataset,
    uri: &str,
    batches: &[RecordBatch],
    params: WriteParams,
) -> lance::Result<Dataset> {
    let params = WriteParams {
        data_storage_version: Some(
            dataset
                .manifest()
                .data_storage_format
                .lance_file_format()
                .to_selector(),
        ),
        enable_stable_row_ids: dataset.manifest().uses_stable_row_ids(),
        session: Some(Arc::new(Session::new(1 << 20, 1 << 20, Arc::default()))),
        ..params
    };
    let schema = batches[0].schema();
    let reader = RecordBatchIterator::new(Vec::from(batches).into_iter().map(Ok), schema);
    Box::pin(
        InsertBuilder::new(uri)
            .with_params(&params)
            .execute_stream(reader),
    )
    .await
}

async fn copy_into(dataset: &Dataset, uri: &str, part: usize) -> lance::Result<Dataset> {
    let params = WriteParams {
        max_rows_per_file: part,
        ..WriteParams::default()
    };
    write_like(dataset, uri, &parts_of(dataset, None, part).await?, params).await
}

/// With an even `part`, Lance makes the fragment too.
pub async fn via_foreign_file(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let no_rows = [parts[0].slice(0, 0)];
    let copy = write_like(dataset, folder.as_str(), &no_rows, WriteParams::default()).await?;
    let mut files = LooseFiles::like(dataset);
    files.store = copy.object_store(None).await?;
    files
        .write(copy.data_dir().join("f.lance").as_ref(), &parts)
        .await?;
    let fragment = if part.is_multiple_of(2) {
        FileFragment::create_from_file("f.lance", &copy, 0, None).await?
    } else {
        let mut fragment = Fragment::new(0).with_physical_rows(dataset.count_rows(None).await?);
        fragment
            .files
            .push(copy.create_data_file("f.lance", None).await?);
        fragment
    };
    let transaction = Transaction::new(
        1,
        Operation::Append {
            fragments: vec![fragment],
        },
        None,
    );
    let copy = Box::pin(CommitBuilder::new(Arc::new(copy)).execute(transaction)).await?;
    batches_of(&scanner_with(&copy, filter)?).await
}

/// The first part goes into a base that the copy is made with, and the others into all three.
pub async fn via_other_bases(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let uri = |name: &str| format!("{}/{name}", folder.as_str());
    let base = |id, name: &str| BasePath::new(id, uri(name), Some(name.to_owned()), id == 1);
    let params = WriteParams::default().with_initial_bases(vec![base(1, "first")]);
    let params = params.with_target_base_names_or_paths(vec!["first".to_owned()]);
    let copy = Arc::new(write_like(dataset, &uri("copy"), &parts[..1], params).await?);
    let mut copy = copy.add_bases(vec![base(2, "second")], None).await?;
    if parts.len() > 1 {
        let params = WriteParams {
            mode: WriteMode::Append,
            max_rows_per_file: part,
            target_all_bases: Some(true),
            ..WriteParams::default()
        };
        copy = write_like(dataset, &uri("copy"), &parts[1..], params).await?;
    }
    if part.is_multiple_of(2) {
        let config = [
            ("target_rows_per_fragment", (3 * part).to_string()),
            ("batch_size", part.to_string()),
            ("max_source_rows", (20 * part).to_string()),
            ("compaction_mode", "try_binary_copy".to_owned()),
        ];
        let config = config.map(|(key, value)| (format!("lance.compaction.{key}"), value));
        let options = CompactionOptions::from_dataset_config(&config.into())?;
        Box::pin(compact_files(&mut copy, options, None)).await?;
    }
    let latest = copy.version().version;
    let clone = Box::pin(copy.deep_clone("memory://", latest, None)).await?;
    batches_of(&scanner_with(&clone, filter)?).await
}

pub async fn via_copied_indices(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let folder = TempStrDir::default();
    let mut copy = copy_into(dataset, folder.as_str(), part).await?;
    DatasetIndexInternalExt::initialize_indices(&mut copy, dataset).await?;
    let cache = build_from_uri("moka://?capacity=65536")?;
    let session = Session::with_index_cache_backend(cache, 1 << 20, Arc::default());
    let builder = DatasetBuilder::from_uri(folder.as_str()).with_session(Arc::new(session));
    let scanner = scanner_with(&Box::pin(builder.load()).await?, filter)?;
    batches_of(&scanner).await?;
    batches_of(&scanner).await
}

/// The runtime has one thread, as `LANCE_URING_CURRENT_THREAD` needs.
pub async fn via_uring(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, filter) = (TempStrDir::default(), filter.map(str::to_owned));
    copy_into(dataset, folder.as_str(), part).await?;
    let read = async move {
        let copy = Box::pin(Dataset::open(&format!("file+uring://{}", folder.as_str()))).await?;
        batches_of(&scanner_with(&copy, filter.as_deref())?).await
    };
    let run = move || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(read)
    };
    tokio::task::spawn_blocking(run).await?
}

pub async fn via_namespace(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let (folder, parts) = (TempStrDir::default(), parts_of(dataset, None, part).await?);
    let namespace = connect_to(folder.as_str(), &[("manifest_enabled", "false")]).await?;
    let mut stream = StreamWriter::try_new(Vec::new(), &parts[0].schema())?;
    parts.iter().try_for_each(|batch| stream.write(batch))?;
    let request = json!({ "id": ["t"], "k": 0, "vector": {}, "filter": filter, "load_detailed_metadata": true });
    namespace
        .create_table(from_value(request.clone())?, stream.into_inner()?.into())
        .await?;
    namespace
        .describe_table(from_value(request.clone())?)
        .await?;
    ipc_batches(&namespace.query_table(from_value(request)?).await?)
}

pub async fn via_wal_only(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let parts = parts_of(dataset, filter, part).await?;
    let Some(schema) = parts.first().map(RecordBatch::schema) else {
        return Ok(parts);
    };
    let (store, shard) = (Arc::new(lance::io::ObjectStore::memory()), Uuid::new_v4());
    let config = ShardWriterConfig {
        enable_memtable: false,
        max_wal_buffer_size: 1,
        // A durable put may wait for this timer, and small batches make thousands of puts.
        max_wal_flush_interval: Some(std::time::Duration::from_millis(1)),
        ..ShardWriterConfig::new(shard)
    };
    let writer = ShardWriter::open(
        store.clone(),
        "t".into(),
        "memory:///t",
        config,
        schema,
        vec![],
    );
    let writer = Box::pin(writer).await?;
    for batches in parts.chunks(2) {
        writer.put(batches.to_vec()).await?;
    }
    Box::pin(writer.close()).await?;
    let (log, mut batches) = (WalTailer::new(store, "t".into(), shard), Vec::new());
    for position in log.first_position().await?..log.next_position().await? {
        batches.extend(
            log.read_entry(position)
                .await?
                .into_iter()
                .flat_map(|entry| entry.batches),
        );
    }
    Ok(batches)
}
