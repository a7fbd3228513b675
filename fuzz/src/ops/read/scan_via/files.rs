// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The routes through single files, with no dataset around them. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use futures::TryStreamExt;
use lance::{Dataset, Error};
use lance_core::cache::LanceCache;
use lance_encoding::decoder::{EncodedBatchLayout, FilterExpression, decode_batch};
use lance_encoding::encoder::{EncodedBatch, encode_batch};
use lance_file::concat::{EncodedFileInput, FileConcatResult, FileConcatTarget, concat_files};
use lance_file::reader::{EncodedBatchReaderExt, FileReader, describe_encoding};
use lance_file::version::ConcreteFileVersion;
use lance_file::versions::{create_writer, encode_mini_batch, encode_self_described_batch};
use lance_io::ReadBatchParams;
use lance_io::scheduler::{FileScheduler, ScanScheduler, SchedulerConfig};
use lance_io::utils::CachedFileSize;

use super::reads::{Batches, batches_of, scanner_with};

/// The rows that pass the filter, in batches that have some.
pub async fn parts_of(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    let mut parts = Vec::new();
    for batch in batches_of(&scanner_with(dataset, filter)?).await? {
        let starts = (0..batch.num_rows()).step_by(part);
        parts.extend(starts.map(|start| batch.slice(start, part.min(batch.num_rows() - start))));
    }
    Ok(parts)
}

/// Files in the dataset's version, and by default in memory.
pub struct LooseFiles {
    pub store: Arc<lance::io::ObjectStore>,
    version: ConcreteFileVersion,
}

impl LooseFiles {
    pub fn like(dataset: &Dataset) -> Self {
        let version = dataset.manifest().data_storage_format.lance_file_format();
        Self {
            store: Arc::new(lance::io::ObjectStore::memory()),
            version,
        }
    }

    pub async fn write(&self, name: &str, batches: &[RecordBatch]) -> lance::Result<FileScheduler> {
        let (output, columns) = (self.store.create(&name.into()).await?, batches[0].schema());
        let writer = create_writer(
            self.version,
            output,
            (&*columns).try_into()?,
            Default::default(),
        )?;
        let mut writer =
            writer.with_page_metadata_spill(self.store.clone(), format!("{name}.spill").into());
        writer.write_batches(batches.iter()).await?;
        writer.finish().await?;
        self.open(name).await
    }

    async fn open(&self, name: &str) -> lance::Result<FileScheduler> {
        let scheduler = ScanScheduler::new(
            self.store.clone(),
            SchedulerConfig::max_bandwidth(&self.store),
        );
        scheduler
            .open_file(&name.into(), &CachedFileSize::unknown())
            .await
    }
}

/// Reads each row once: in turn by a range, by ranges and by indices.
async fn read_loose_file(file: FileScheduler, part: usize, blocks: bool) -> Batches {
    let cache = LanceCache::with_capacity(1 << 20);
    let reader =
        FileReader::try_open(file, None, Arc::default(), &cache, Default::default()).await?;
    let columns = reader.metadata().column_metadatas.iter();
    columns
        .flat_map(|column| &column.pages)
        .for_each(|page| drop(describe_encoding(page)));
    let (reader, mut batches) = (Arc::new(reader), Vec::new());
    let length = reader.num_rows() as usize;
    for (nth, start) in (0..length).step_by(part).enumerate() {
        let (first, end) = (start as u64, length.min(start + part) as u64);
        let wanted = match nth % 3 {
            0 if end as usize - start == length => ReadBatchParams::RangeFull,
            0 => ReadBatchParams::Range(start..end as usize),
            1 => ReadBatchParams::Indices(UInt32Array::from_iter_values(first as u32..end as u32)),
            _ => ReadBatchParams::Ranges((first..end).map(|row| row..row + 1).collect()),
        };
        let (reader, all) = (reader.clone(), FilterExpression::no_filter());
        if blocks {
            let read = move || -> Batches {
                let batches = reader.read_stream_projected_blocking(wanted, 1024, None, all)?;
                Ok(batches.collect::<Result<_, _>>()?)
            };
            batches.extend(tokio::task::spawn_blocking(read).await??);
        } else {
            batches.extend(
                reader
                    .read_stream(wanted, 1024, 2, all)
                    .await?
                    .try_collect::<Vec<_>>()
                    .await?,
            );
        }
    }
    Ok(batches)
}

async fn through_one_file(
    dataset: &Dataset,
    filter: Option<&str>,
    part: usize,
    blocks: bool,
) -> Batches {
    let parts = parts_of(dataset, filter, part).await?;
    if parts.is_empty() {
        return Ok(parts);
    }
    read_loose_file(
        LooseFiles::like(dataset).write("file", &parts).await?,
        part,
        blocks,
    )
    .await
}

pub async fn via_file(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    through_one_file(dataset, filter, part, false).await
}

pub async fn via_blocking_file(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    through_one_file(dataset, filter, part, true).await
}

pub async fn via_concatenated_files(
    dataset: &Dataset,
    filter: Option<&str>,
    part: usize,
) -> Batches {
    let (files, parts) = (
        LooseFiles::like(dataset),
        parts_of(dataset, filter, part).await?,
    );
    let Some(columns) = parts.first().map(RecordBatch::schema) else {
        return Ok(parts);
    };
    let mut inputs = Vec::new();
    for (nth, batch) in parts.chunks(1).enumerate() {
        inputs.push(EncodedFileInput::new(
            files.write(&nth.to_string(), batch).await?,
        ));
    }
    let target = FileConcatTarget::new(files.version, Arc::new((&*columns).try_into()?));
    let output = || async { files.store.create(&"whole".into()).await };
    let name = match concat_files(&target, &inputs, output, Default::default()).await? {
        FileConcatResult::Written(_) => "whole".to_owned(),
        FileConcatResult::Reused(nth, _) => nth.to_string(),
        FileConcatResult::Unsupported(reason) => {
            return Err(Error::not_supported(format!(
                "the files cannot be concatenated: {reason}"
            )));
        }
    };
    read_loose_file(files.open(&name).await?, part + 1, false).await
}

/// By `part`, the batches stay as they are encoded, or become bytes with or without their schema.
pub async fn via_encoded_batch(dataset: &Dataset, filter: Option<&str>, part: usize) -> Batches {
    use lance_file::versions::{v2_0, v2_1, v2_2, v2_3};
    let version = dataset.manifest().data_storage_format.lance_file_format();
    let (strategy, layout) = match version {
        ConcreteFileVersion::V2_0 => (v2_0::encoding_strategy(), EncodedBatchLayout::Array),
        ConcreteFileVersion::V2_1 => (
            v2_1::encoding_strategy(Default::default()),
            EncodedBatchLayout::Structural,
        ),
        ConcreteFileVersion::V2_2 => (
            v2_2::encoding_strategy(Default::default()),
            EncodedBatchLayout::Structural,
        ),
        _ => (
            v2_3::encoding_strategy(Default::default()),
            EncodedBatchLayout::Structural,
        ),
    };
    let (mut batches, all) = (Vec::new(), FilterExpression::no_filter());
    for batch in &parts_of(dataset, filter, part).await? {
        let columns = Arc::new((&*batch.schema()).try_into()?);
        let sent = encode_batch(batch, columns, &*strategy, &Default::default()).await?;
        let received: EncodedBatch = match part % 3 {
            1 => sent,
            2 => EncodedBatchReaderExt::try_from_self_described_lance(
                encode_self_described_batch(version, &sent)?,
            )?,
            _ => EncodedBatchReaderExt::try_from_mini_lance(
                encode_mini_batch(version, &sent)?,
                &sent.schema,
            )?,
        };
        batches.push(decode_batch(&received, &all, Arc::default(), true, layout, None).await?);
    }
    Ok(batches)
}
