// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The writers of shards. Each op waits until its writer is idle, so that a fault or a failed flush
//! belongs to the op that caused it. Their tasks end with the case's runtime.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{BoxFuture, Shared};
use lance::dataset::mem_wal::observer::WalObserver;
use lance::dataset::mem_wal::{DatasetMemWalExt, ShardWriter, ShardWriterConfig};
use lance_fuzz_model::ops::commit::FaultEffect;
use lance_fuzz_model::ops::mem_wal::errors::FENCED;
use lance_fuzz_model::ops::mem_wal::{WalClose, WalEvolve, WalFlush, WalWrite};
use lance_fuzz_model::ops::write::{Source, rows_of};
use lance_fuzz_model::state::wal::WalOpen;
use uuid::Uuid;

use crate::prelude::*;
use crate::process::lock;

/// Longer than any case.
const LONG_GRACE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Writers {
    /// By the shard's UUID, and by whether the writer is fenced.
    all: BTreeMap<(u128, bool), Arc<Writer>>,
}

pub struct Writer {
    pub shard: ShardWriter,
    failure: Shared<oneshot::Receiver<String>>,
}

/// Lance tries most failed flushes again for ever, and tells only its observer.
#[derive(Debug)]
struct FlushObserver(Mutex<Option<oneshot::Sender<String>>>);

impl WalObserver for FlushObserver {
    fn on_memtable_flush_failure(&self, _: u64, error: &lance::Error) {
        if let Some(sender) = lock(&self.0).take() {
            let _ = sender.send(error.to_string());
        }
    }
}

fn config(op: &WalOpen, observer: FlushObserver) -> ShardWriterConfig {
    let mut config = ShardWriterConfig {
        max_memtable_rows: op.capacity(),
        max_memtable_batches: op.capacity(),
        wal_persist_retry_base_delay: Duration::ZERO,
        stats_log_interval: None,
        frozen_memtable_grace: match op.frozen_memtable_grace {
            true => LONG_GRACE,
            false => Duration::ZERO,
        },
        observer: Some(Arc::new(observer)),
        ..ShardWriterConfig::default()
    };
    match op.durable_write {
        // Each write fills this, and so waits for no timer.
        true => config.max_wal_buffer_size = 1,
        false => (config.durable_write, config.max_wal_flush_interval) = (false, None),
    }
    config
}

impl Writers {
    pub fn get(&self, id: u128, is_fenced: bool) -> Option<Arc<Writer>> {
        self.all.get(&(id, is_fenced)).cloned()
    }
}

impl Writer {
    pub fn open(harness: &mut Harness, id: u128, op: &WalOpen) -> Result<Self> {
        let (dataset, (sender, receiver)) = (harness.handle()?, oneshot::channel());
        let config = config(op, FlushObserver(Mutex::new(Some(sender))));
        Ok(Self {
            shard: harness.call(dataset.mem_wal_writer(Uuid::from_u128(id), config))?,
            failure: receiver.shared(),
        })
    }

    /// Makes the request, and waits for every flush that it has started.
    fn ask(&self, harness: &mut Harness, request: BoxFuture<'_, lance::Result<()>>) -> Result<()> {
        let settled = async {
            request.await?;
            self.shard.wait_for_flush_drain().await
        };
        // After a fault that strikes only once, the flush succeeds when Lance tries it again.
        let fault = harness.model.concurrency.fault(&WalFlush::default().into());
        let may_retry = fault.is_some_and(|fault| {
            matches!(fault.effect, FaultEffect::Fail | FaultEffect::LoseReply)
        });
        let failure = harness.call(async {
            tokio::select! {
                biased;
                Ok(message) = self.failure.clone(), if !may_retry => Ok(Some(message)),
                result = settled => result.map(|()| None),
            }
        })?;
        // Only its text is left, and it may overtake the request's own, typed error.
        let kind = |message: &str| match message.contains("Writer fenced") {
            true => ErrorKind::Fenced,
            false => ErrorKind::Other,
        };
        failure.map_or(Ok(()), |failure| {
            Err(Failure::Lance(kind(&failure), failure))
        })
    }

    pub fn abort(&self, harness: &mut Harness) -> Result<()> {
        harness.call(Box::pin(self.shard.abort()))
    }
}

fn writer(harness: &Harness, shard: u8, is_fenced: bool) -> Verdict<Arc<Writer>> {
    let found = harness.wal.get(harness.model.wal.id(shard), is_fenced);
    found.ok_or_else(|| Mismatch::harness(format!("shard {shard} has no such writer")))
}

/// Ends writers as a crash would, so Lance's errors are ignored.
pub fn stop(harness: &mut Harness, is_stopped: impl Fn(u128, bool) -> bool) -> Verdict {
    let stopped =
        (harness.wal.all).extract_if(.., |(id, is_fenced), _| is_stopped(*id, *is_fenced));
    for (_, writer) in stopped.collect::<Vec<_>>() {
        if let Err(Failure::Found(mismatch)) = writer.abort(harness) {
            return Err(mismatch);
        }
    }
    Ok(())
}

/// Gives the shard a writer, unless it has one.
pub fn replay(harness: &mut Harness, op: &WalOpen) -> Result<()> {
    let id = harness.model.wal.id(op.shard);
    if harness.wal.get(id, false).is_none() {
        let writer = Writer::open(harness, id, op)?;
        harness.wal.all.insert((id, false), writer.into());
    }
    Ok(())
}

pub fn open(harness: &mut Harness, op: &WalOpen) -> Result<()> {
    let id = harness.model.wal.id(op.shard);
    let writer = Arc::new(Writer::open(harness, id, op)?);
    stop(harness, |other, is_fenced| other == id && is_fenced)?;
    if let Some(old) = harness.wal.all.insert((id, false), writer) {
        harness.wal.all.insert((id, true), old);
    }
    Ok(())
}

pub fn write(harness: &mut Harness, op: &WalWrite, is_delete: bool) -> Result<()> {
    let (table, writer) = (harness.table(), writer(harness, op.shard, op.fenced)?);
    let fields = pick(&table.schema, &table.positions(&op.columns)?);
    let rows = rows_of(&fields, &op.rows, None)?;
    let source = Source::new(&fields, &rows, op.source_batch_size, op.layout);
    let batches = encode::source(&source, None)?;
    let request = match is_delete {
        _ if harness.sabotage == Sabotage::DropPut => return Ok(()),
        true => writer.shard.delete(batches).boxed(),
        false => writer.shard.put(batches).boxed(),
    };
    writer.ask(harness, request.map(|result| result.map(drop)).boxed())
}

pub fn flush(harness: &mut Harness, op: &WalFlush) -> Result<()> {
    let writer = writer(harness, op.shard, op.fenced)?;
    let request = async { writer.shard.force_freeze_active().await?.wait().await };
    writer.ask(harness, request.boxed())
}

pub fn evolve(harness: &mut Harness, op: &WalEvolve) -> Result<()> {
    let (dataset, writer) = (harness.handle()?, writer(harness, op.shard, false)?);
    let request = match op.indices_only {
        true => dataset.refresh_mem_wal_index_configs(&writer.shard),
        false => writer.shard.evolve_to(&dataset).boxed(),
    };
    writer.ask(harness, request.map(|result| result.map(drop)).boxed())
}

pub fn close(harness: &mut Harness, op: &WalClose) -> Result<()> {
    let writer = (harness.wal.all).remove(&(harness.model.wal.id(op.shard), op.fenced));
    let Some(writer) = writer.and_then(Arc::into_inner) else {
        return Err(Mismatch::harness("the writer to close is missing or in use").into());
    };
    let result = match op.abort {
        true => writer.abort(harness),
        false => harness.call(Box::pin(writer.shard.close())),
    };
    match result {
        // The flush that meets the fence passes its error on as text.
        Err(Failure::Lance(_, message)) if op.fenced && message.contains(FENCED.word) => Ok(()),
        result => result,
    }
}
