// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The writers of shards. Each op waits until its writer is idle, so that a fault or a failed flush
//! belongs to the op that caused it. Their tasks end with the case's runtime.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{BoxFuture, Shared};
use lance::dataset::mem_wal::observer::WalObserver;
use lance::dataset::mem_wal::{DatasetMemWalExt, ShardWriter, ShardWriterConfig};
use lance_fuzz_model::expect::refusal::{ErrorKind, FENCED};
use lance_fuzz_model::expect::rows_of;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::Blow;
use lance_fuzz_model::op::mem_wal::{WalClose, WalEvolve, WalFlush, WalOpen, WalWrite};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::table::pick;
use uuid::Uuid;

use crate::columnar::encode;
use crate::sabotage::Sabotage;
use crate::trial::{Failure, Trial};

/// Longer than any case.
const LINGER: Duration = Duration::from_secs(3600);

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
struct Witness(Mutex<Option<oneshot::Sender<String>>>);

impl WalObserver for Witness {
    fn on_memtable_flush_failure(&self, _: u64, error: &lance::Error) {
        if let Some(sender) = self.0.lock().ok().and_then(|mut it| it.take()) {
            let _ = sender.send(error.to_string());
        }
    }
}

fn config(op: &WalOpen, witness: Witness) -> ShardWriterConfig {
    let mut config = ShardWriterConfig {
        max_memtable_rows: op.capacity(),
        max_memtable_batches: op.capacity(),
        wal_persist_retry_base_delay: Duration::ZERO,
        stats_log_interval: None,
        frozen_memtable_grace: if op.linger { LINGER } else { Duration::ZERO },
        observer: Some(Arc::new(witness)),
        ..ShardWriterConfig::default()
    };
    match op.lazy {
        true => (config.durable_write, config.max_wal_flush_interval) = (false, None),
        // Each write fills this, and so waits for no timer.
        false => config.max_wal_buffer_size = 1,
    }
    config
}

impl Writers {
    pub fn get(&self, id: u128, is_fenced: bool) -> Option<Arc<Writer>> {
        self.all.get(&(id, is_fenced)).cloned()
    }
}

impl Writer {
    pub fn open(trial: &mut Trial, id: u128, op: &WalOpen) -> Result<Self, Failure> {
        let (dataset, (sender, receiver)) = (trial.handle()?, oneshot::channel());
        let config = config(op, Witness(Mutex::new(Some(sender))));
        Ok(Self {
            shard: trial.call(dataset.mem_wal_writer(Uuid::from_u128(id), config))?,
            failure: receiver.shared(),
        })
    }

    /// Makes the request, and waits for every flush that it has started.
    fn ask(
        &self,
        trial: &mut Trial,
        request: BoxFuture<'_, lance::Result<()>>,
    ) -> Result<(), Failure> {
        let settled = async {
            request.await?;
            self.shard.wait_for_flush_drain().await
        };
        // A flush outlives a fault that strikes only once.
        let fault = trial.model.rivals.fault(&Op::WalFlush(WalFlush::default()));
        let is_patient = fault.is_some_and(|it| matches!(it.effect, Blow::Fail | Blow::LoseReply));
        let failure = trial.call(async {
            tokio::select! {
                biased;
                Ok(message) = self.failure.clone(), if !is_patient => Ok(Some(message)),
                result = settled => result.map(|()| None),
            }
        })?;
        // Only its text is left, and it may overtake the request's own, typed error.
        let kind = |message: &str| match message.contains("Writer fenced") {
            true => ErrorKind::Fenced,
            false => ErrorKind::Other,
        };
        failure.map_or(Ok(()), |it| Err(Failure::Lance(kind(&it), it)))
    }

    pub fn abort(&self, trial: &mut Trial) -> Result<(), Failure> {
        trial.call(Box::pin(self.shard.abort()))
    }
}

fn writer(trial: &Trial, shard: u8, is_fenced: bool) -> Result<Arc<Writer>, Mismatch> {
    let found = trial.wal.get(trial.model.wal.id(shard), is_fenced);
    found.ok_or_else(|| Mismatch::harness(format!("shard {shard} has no such writer")))
}

/// Ends writers as a crash would, which hears no error.
pub fn stop(trial: &mut Trial, is_stopped: impl Fn(u128, bool) -> bool) -> Result<(), Mismatch> {
    let stopped = (trial.wal.all).extract_if(.., |(id, is_fenced), _| is_stopped(*id, *is_fenced));
    for (_, writer) in stopped.collect::<Vec<_>>() {
        if let Err(Failure::Found(mismatch)) = writer.abort(trial) {
            return Err(mismatch);
        }
    }
    Ok(())
}

/// Gives the shard a writer, unless it has one.
pub fn replay(trial: &mut Trial, op: &WalOpen) -> Result<(), Failure> {
    let id = trial.model.wal.id(op.shard);
    if trial.wal.get(id, false).is_none() {
        let writer = Writer::open(trial, id, op)?;
        trial.wal.all.insert((id, false), writer.into());
    }
    Ok(())
}

pub fn open(trial: &mut Trial, op: &WalOpen) -> Result<(), Failure> {
    let id = trial.model.wal.id(op.shard);
    let writer = Arc::new(Writer::open(trial, id, op)?);
    stop(trial, |other, is_fenced| other == id && is_fenced)?;
    if let Some(old) = trial.wal.all.insert((id, false), writer) {
        trial.wal.all.insert((id, true), old);
    }
    Ok(())
}

pub fn write(trial: &mut Trial, op: &WalWrite, is_delete: bool) -> Result<(), Failure> {
    let (table, writer) = (
        trial.model.table.clone(),
        writer(trial, op.shard, op.fenced)?,
    );
    let fields = pick(&table.schema, &table.positions(&op.columns)?);
    let rows = rows_of(&fields, &op.rows, None)?;
    let batches = encode::source(&Source::new(&fields, &rows, op.batch_rows, op.layout), None)?;
    let request = match is_delete {
        _ if trial.sabotage == Sabotage::DropPut => return Ok(()),
        true => writer.shard.delete(batches).boxed(),
        false => writer.shard.put(batches).boxed(),
    };
    writer.ask(trial, request.map(|it| it.map(drop)).boxed())
}

pub fn flush(trial: &mut Trial, op: &WalFlush) -> Result<(), Failure> {
    let writer = writer(trial, op.shard, op.fenced)?;
    let request = async { writer.shard.force_freeze_active().await?.wait().await };
    writer.ask(trial, request.boxed())
}

pub fn evolve(trial: &mut Trial, op: &WalEvolve) -> Result<(), Failure> {
    let (dataset, writer) = (trial.handle()?, writer(trial, op.shard, false)?);
    let request = match op.indices_only {
        true => dataset.refresh_mem_wal_index_configs(&writer.shard),
        false => writer.shard.evolve_to(&dataset).boxed(),
    };
    writer.ask(trial, request.map(|it| it.map(drop)).boxed())
}

pub fn close(trial: &mut Trial, op: &WalClose) -> Result<(), Failure> {
    let writer = (trial.wal.all).remove(&(trial.model.wal.id(op.shard), op.fenced));
    let Some(writer) = writer.and_then(Arc::into_inner) else {
        return Err(Mismatch::harness("the writer to close is missing or in use").into());
    };
    let result = match op.abort {
        true => writer.abort(trial),
        false => trial.call(Box::pin(writer.shard.close())),
    };
    match result {
        // The flush that meets the fence passes its error on as text.
        Err(Failure::Lance(_, message)) if op.fenced && message.contains(FENCED.word) => Ok(()),
        result => result,
    }
}
