// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tables of a key `n` and a blob `b`, in a local folder. Reproducers get this code too.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, RecordBatch, RecordBatchIterator};
use arrow::datatypes::{DataType, Field, Int32Type, Schema, UInt64Type};
use futures::TryStreamExt;
use lance::dataset::mem_wal::{DatasetMemWalExt, ShardWriterConfig};
use lance::dataset::optimize::{CompactionOptions, compact_files};
use lance::dataset::transaction::{Operation, Transaction};
use lance::dataset::{CommitBuilder, DataFileTarget, WriteParams};
use lance::{
    BlobArrayBuilder, BlobDescriptorArrayBuilder, BlobFieldOptions, Dataset, DedicatedBlobWriter,
    PackedBlobWriter, blob_field_with_options,
};
use lance_file::version::{ConcreteFileVersion, LanceFileVersion};
use lance_file::versions::create_writer;
use lance_table::format::{BasePath, DataFile, Fragment};
use uuid::Uuid;

#[derive(Default)]
pub struct Written {
    /// The datasets that have the rows between them.
    pub tables: Vec<Dataset>,
    /// Keys, each with the sizes of the blobs that a memtable had under it.
    pub described: Vec<(usize, Vec<u64>)>,
}

type Tables = lance::Result<Written>;

fn one_table(dataset: Dataset) -> Written {
    Written {
        tables: vec![dataset],
        described: Vec::new(),
    }
}

fn keyed(field: Field, cells: ArrayRef) -> lance::Result<RecordBatch> {
    let mark = (
        "lance-schema:unenforced-primary-key".to_owned(),
        "true".to_owned(),
    );
    let key = Field::new("n", DataType::Int32, false).with_metadata(HashMap::from([mark]));
    let keys = Arc::new(Int32Array::from_iter_values(0..cells.len() as i32));
    Ok(RecordBatch::try_new(
        Arc::new(Schema::new(vec![key, field])),
        vec![keys, cells],
    )?)
}

fn keyed_blobs(cells: BlobArrayBuilder) -> lance::Result<RecordBatch> {
    let options = BlobFieldOptions::default()
        .with_inline_size_threshold(4)
        .with_dedicated_size_threshold(NonZeroUsize::MIN.saturating_add(63));
    keyed(blob_field_with_options("b", true, options), cells.finish()?)
}

async fn blob_table(
    uri: &str,
    cells: BlobArrayBuilder,
    mut params: WriteParams,
) -> lance::Result<Dataset> {
    let batch = keyed_blobs(cells)?;
    params.data_storage_version = Some(LanceFileVersion::V2_2);
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    Box::pin(Dataset::write(reader, &format!("{uri}/t"), Some(params))).await
}

async fn empty_blob_table(uri: &str) -> lance::Result<Dataset> {
    blob_table(uri, BlobArrayBuilder::new(0), WriteParams::default()).await
}

pub async fn blobs_via_durable_wal(uri: &str, values: &[Option<Vec<u8>>]) -> Tables {
    Box::pin(blobs_through_wal(uri, values, true)).await
}

pub async fn blobs_via_volatile_wal(uri: &str, values: &[Option<Vec<u8>>]) -> Tables {
    Box::pin(blobs_through_wal(uri, values, false)).await
}

async fn blobs_through_wal(uri: &str, values: &[Option<Vec<u8>>], durable_write: bool) -> Tables {
    let (mut dataset, shard) = (empty_blob_table(uri).await?, Uuid::new_v4());
    let mut cells = BlobArrayBuilder::new(values.len());
    for blob in values {
        match blob {
            Some(bytes) => cells.push_bytes(bytes)?,
            None => cells.push_null()?,
        }
    }
    let batch = keyed_blobs(cells)?;
    let config = ShardWriterConfig {
        durable_write,
        max_wal_buffer_size: 1,
        ..ShardWriterConfig::new(shard)
    };
    Box::pin(
        dataset
            .initialize_mem_wal()
            .writer_config_defaults(config.clone())
            .execute(),
    )
    .await?;
    let mut writer = dataset.mem_wal_writer(shard, config.clone()).await?;
    let mut written = Written::default();
    for nth in 0..values.len() {
        Box::pin(writer.put(vec![batch.slice(nth, 1)])).await?;
        if durable_write && nth == values.len() / 2 {
            Box::pin(writer.abort()).await?;
            writer = dataset.mem_wal_writer(shard, config.clone()).await?;
        } else {
            let mut scanner = writer.scan().await?;
            let described =
                Box::pin(scanner.filter(&format!("n = {nth}"))?.try_into_batch()).await?;
            let sizes = described["b"].as_struct()["size"]
                .as_primitive::<UInt64Type>()
                .values();
            written.described.push((nth, sizes.to_vec()));
        }
        if nth % 3 == 1 || nth + 1 == values.len() {
            Box::pin(writer.force_freeze_active()).await?.wait().await?;
        }
    }
    Box::pin(writer.close()).await?;

    let (store, root) = (
        dataset.object_store(None).await?,
        dataset.branch_location().path,
    );
    let files: Vec<_> = store
        .read_dir_all(&root.join("_mem_wal"), None)
        .try_collect()
        .await?;
    let folders = files
        .iter()
        .filter_map(|file| Some(file.location.as_ref().split_once("/_versions/")?.0));
    for folder in BTreeSet::from_iter(folders) {
        written
            .tables
            .push(Box::pin(Dataset::open(&format!("/{folder}"))).await?);
    }
    Ok(written)
}

async fn append_file(dataset: Dataset, file: DataFile, count: usize) -> Tables {
    let mut fragment = Fragment::new(0).with_physical_rows(count);
    fragment.files.push(file);
    let transaction = Transaction::new(
        1,
        Operation::Append {
            fragments: vec![fragment],
        },
        None,
    );
    Box::pin(CommitBuilder::new(Arc::new(dataset)).execute(transaction))
        .await
        .map(one_table)
}

pub async fn blobs_via_sidecars(uri: &str, values: &[Option<Vec<u8>>]) -> Tables {
    let (dataset, mut cells) = (
        empty_blob_table(uri).await?,
        BlobDescriptorArrayBuilder::new("b"),
    );
    let (store, path) = (
        dataset.object_store(None).await?,
        dataset.data_dir().join("f.lance"),
    );
    for (id, blob) in (1..).zip(values) {
        match blob {
            None => cells.push_null()?,
            Some(bytes) if bytes.len() <= 4 => cells.push_inline(bytes.clone())?,
            Some(bytes) if bytes.len() <= 64 => {
                let mut pack =
                    PackedBlobWriter::try_new((*store).clone(), path.clone(), id).await?;
                pack.write_packed_blobs([Some(&b"another"[..]), Some(bytes)])
                    .await?;
                cells.extend(pack.finish().await?.pop())?;
            }
            Some(bytes) => {
                let mut file =
                    DedicatedBlobWriter::try_new((*store).clone(), path.clone(), id).await?;
                file.write(bytes).await?;
                cells.push(file.finish().await?)?;
            }
        }
    }
    let (field, cells) = cells.finish()?.into_parts();
    let (batch, output) = (keyed(field, cells)?, store.create(&path).await?);
    let mut writer = create_writer(
        ConcreteFileVersion::V2_2,
        output,
        (&*batch.schema()).try_into()?,
        Default::default(),
    )?;
    writer.write_batch(&batch).await?;
    writer.finish().await?;
    let file = dataset.create_data_file("f.lance", None).await?;
    append_file(dataset, file, values.len()).await
}

pub async fn blobs_via_parts(uri: &str, values: &[Option<Vec<u8>>]) -> Tables {
    let (dataset, mut cells) = (
        empty_blob_table(uri).await?,
        BlobDescriptorArrayBuilder::new("b"),
    );
    for blob in values {
        match blob {
            Some(bytes) => cells.push_inline(bytes.clone())?,
            None => cells.push_null()?,
        }
    }
    let (field, cells) = cells.finish()?.into_parts();
    let (batch, mut parts) = (keyed(field, cells)?, Vec::new());
    let target = DataFileTarget::new(
        None,
        Arc::new(dataset.schema().clone()),
        ConcreteFileVersion::V2_2,
    )?;
    for nth in 0..values.len() as u32 {
        let (ids, data) = (
            1 + 4 * nth..5 + 4 * nth,
            futures::stream::iter([Ok(batch.slice(nth as usize, 1))]),
        );
        parts.push(Box::pin(dataset.write_data_file_part(&target, Some(ids), data)).await?);
    }
    let file = dataset.concat_data_file_parts(&target, &parts).await?;
    append_file(dataset, file, values.len()).await
}

pub async fn blobs_via_external_base(uri: &str, values: &[Option<Vec<u8>>]) -> Tables {
    let (base, mut cells) = (format!("{uri}/base"), BlobArrayBuilder::new(values.len()));
    std::fs::create_dir(&base)?;
    for (nth, blob) in values.iter().enumerate() {
        let Some(bytes) = blob else {
            cells.push_null()?;
            continue;
        };
        std::fs::write(format!("{base}/{nth}"), bytes)?;
        cells.push_uri(format!("file://{base}/{nth}"))?;
    }
    let base = BasePath::new(1, format!("file://{base}"), Some("base".to_owned()), false);
    let params = WriteParams {
        max_rows_per_file: 2,
        ..WriteParams::default()
    };
    blob_table(uri, cells, params.with_initial_bases(vec![base]))
        .await
        .map(one_table)
}

/// The values of all the tables, by rising key.
pub async fn blobs_in(
    tables: Vec<Dataset>,
    compacts: bool,
    step: Option<u32>,
) -> lance::Result<Vec<Option<Vec<u8>>>> {
    let mut found = Vec::new();
    for mut dataset in tables {
        if compacts {
            Box::pin(compact_files(
                &mut dataset,
                CompactionOptions::default(),
                None,
            ))
            .await?;
        }
        let all = dataset
            .scan()
            .project(&["n"])?
            .with_row_address()
            .try_into_batch()
            .await?;
        let (dataset, addresses) = (
            Arc::new(dataset),
            all["_rowaddr"].as_primitive::<UInt64Type>().values(),
        );
        let keys = all["n"]
            .as_primitive::<Int32Type>()
            .values()
            .iter()
            .copied();
        let Some(step) = step else {
            let keys: HashMap<_, _> = addresses.iter().copied().zip(keys).collect();
            let request = dataset
                .read_blobs("b")?
                .with_row_addresses(addresses.to_vec())
                .preserve_order(false);
            let values = Box::pin(request.execute()).await?.into_iter();
            found.extend(values.map(|blob| (keys[&blob.row_address], blob.data.map(Vec::from))));
            continue;
        };
        for (key, file) in keys.zip(dataset.take_blobs_by_addresses(addresses, "b").await?) {
            let Some(file) = file else {
                found.push((key, None));
                continue;
            };
            // The first read moves the cursor and fills the buffer, which the seek must undo.
            file.read_up_to(step as usize + 1).await?;
            file.seek(0).await?;
            let mut bytes = Vec::new();
            for _ in 0..=file.size().div_ceil(step.into()) {
                bytes.extend(file.read_up_to(step as usize).await?);
            }
            found.push((key, Some(bytes)));
        }
    }
    found.sort();
    Ok(found.into_iter().map(|(_, blob)| blob).collect())
}
