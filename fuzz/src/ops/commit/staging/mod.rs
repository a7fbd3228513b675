// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that start now and are committed later, after other writers have had their turn.

mod conflicts;

use lance::dataset::scanner::DatasetRecordBatchStream;
use lance::dataset::transaction::Transaction;
use lance::dataset::{CommitBuilder, DeleteBuilder, InsertBuilder};
use lance::io::RecordBatchStream;
use lance_fuzz_model::ops::commit::{Commit, Staged, Staging};
use lance_fuzz_model::ops::read::Scan;
use lance_fuzz_model::ops::write::Delete;

use super::concurrent_scans::check_scan;
#[cfg(feature = "compaction")]
use crate::ops::compact::compaction;
#[cfg(feature = "create_index")]
use crate::ops::index::create_index;
use crate::ops::{perform, read, write};
use crate::prelude::*;
use crate::verify;

pub struct Uncommitted {
    pub transaction: Transaction,
    /// Tells the commit which rows the transaction changes, so that it can be rebased row by row.
    pub set_up: Box<dyn FnOnce(CommitBuilder<'_>) -> CommitBuilder<'_> + Send>,
    pub reported: Reported,
}

/// What a staged op has done so far.
enum Work {
    None,
    Transaction(Box<Uncommitted>),
    #[cfg(feature = "compaction")]
    Rewrites(compaction::Rewrites),
    #[cfg(feature = "create_index")]
    Segments(Vec<lance_table::format::IndexMetadata>),
    /// With the batches that have been read.
    Stream(DatasetRecordBatchStream, Vec<RecordBatch>),
}

/// A writer or reader that has stopped halfway.
pub struct Waiting {
    handle: Dataset,
    /// How many manifests had been put.
    manifests: usize,
    work: Work,
}

pub fn stage(harness: &mut Harness, op: &Op, name: Name, staging: Staging) -> Result<()> {
    let work = match (staging, op) {
        (Staging::Handle | Staging::Retrying, _) => Work::None,
        (Staging::Transaction, _) => Work::Transaction(uncommitted(harness, op)?.into()),
        #[cfg(feature = "compaction")]
        (Staging::Rewrites, Op::Compact(op)) => Work::Rewrites(compaction::rewrite(harness, op)?),
        #[cfg(feature = "create_index")]
        (Staging::Segments, Op::CreateIndex(op)) => {
            Work::Segments(create_index::segments(harness, op)?)
        }
        (Staging::Stream, Op::Scan(op)) => start_scan(harness, op)?,
        (Staging::Rewrites | Staging::Segments | Staging::Stream, _) => {
            return Err(Mismatch::harness(format!("{} stages no {staging:?}", op.kind())).into());
        }
    };
    let waiting = Waiting {
        handle: harness.handle()?,
        manifests: harness.script().manifest_count(),
        work,
    };
    harness.waiting.insert(name, waiting);
    Ok(())
}

/// For an op that Lance offers only as a transaction.
pub fn at_once(harness: &mut Harness, op: &Op) -> Result<()> {
    let work = uncommitted(harness, op)?;
    commit_transaction(harness, work, false).map(drop)
}

/// Writes the op's files, and commits nothing.
fn uncommitted(harness: &mut Harness, op: &Op) -> Result<Uncommitted> {
    let transaction = match op {
        Op::Append(append) => insert(harness, op, write::append_params(append))?,
        Op::Overwrite(overwrite) => insert(harness, op, write::overwrite_params(overwrite))?,
        Op::Delete(op) => return delete(harness, op),
        #[cfg(feature = "merge_insert")]
        Op::MergeInsert(op) => return write::merge_insert::uncommitted(harness, op),
        // This is a harness fault for an op that it does not know.
        #[cfg(feature = "fragment")]
        _ => write::fragment::transaction(harness, op)?,
        #[cfg(not(feature = "fragment"))]
        _ => return Err(crate::areas::lacks_op(op).into()),
    };
    Ok(Uncommitted {
        transaction,
        set_up: Box::new(|builder| builder),
        reported: Reported::new(),
    })
}

fn insert(harness: &mut Harness, op: &Op, params: WriteParams) -> Result<Transaction> {
    let builder = InsertBuilder::new(Arc::new(harness.handle()?)).with_params(&params);
    harness.call(builder.execute_uncommitted(write::contents(harness, op)?))
}

fn delete(harness: &mut Harness, op: &Delete) -> Result<Uncommitted> {
    let builder = DeleteBuilder::new(Arc::new(harness.handle()?), harness.sql(&op.filter)?);
    let done = harness.call(builder.execute_uncommitted())?;
    Ok(Uncommitted {
        transaction: done.transaction,
        set_up: Box::new(|builder| {
            let rows = done.affected_rows.into_iter();
            rows.fold(builder, CommitBuilder::with_affected_rows)
        }),
        reported: vec![("deleted", done.num_deleted_rows)],
    })
}

fn commit_transaction(harness: &mut Harness, work: Uncommitted, detach: bool) -> Result<Reported> {
    let builder = CommitBuilder::new(Arc::new(harness.handle()?)).with_detached(detach);
    let result = match harness.sabotage {
        Sabotage::Conflict => Err(Failure::Lance(
            ErrorKind::RetryableCommitConflict,
            "a planted conflict".into(),
        )),
        _ => harness.call((work.set_up)(builder).execute(work.transaction.clone())),
    };
    if let Err(Failure::Lance(ErrorKind::RetryableCommitConflict, message)) = &result {
        let may_conflict = harness.unfaulted(|harness| {
            let latest = harness.open(None)?;
            harness.call(async { Ok(conflicts::may_conflict(&latest, &work.transaction).await) })
        })?;
        if !may_conflict {
            let symptom = Symptom::Error(Site::of_error("writers of different fragments conflict"));
            return Err(Mismatch::new(Check::Success, symptom, "a commit", message).into());
        }
    }
    harness.dataset = Some(result?);
    Ok(work.reported)
}

fn start_scan(harness: &mut Harness, op: &Scan) -> Result<Work> {
    let (filter, table) = (op.filter.as_ref(), harness.table());
    let scanner = read::scanner(harness, filter, &|scanner| {
        read::set_up_scan(scanner, op, &table)
    })?;
    harness.call(async {
        let mut stream = scanner.try_into_stream().await?;
        let mut batches = vec![RecordBatch::new_empty(stream.schema())];
        batches.extend(stream.try_next().await?);
        Ok(Work::Stream(stream, batches))
    })
}

/// Leaves the case with a handle on the latest version, or with its own if the op made none.
pub fn commit(harness: &mut Harness, op: &Commit) -> Result<Reported> {
    let staged = harness.model.concurrency.committing.clone();
    let (Some(staged), Some(waiting)) = (staged, harness.waiting.remove(&op.name)) else {
        return Err(Mismatch::harness("nothing waits for this commit").into());
    };
    let (latest, table) = (harness.handle()?, harness.table());
    if op.needs_old_handle(staged.staging) {
        harness.dataset = Some(waiting.handle);
    }
    if op.conflict_at_put {
        harness.script().hide_manifests(waiting.manifests);
    }
    harness.model.table = staged.base.clone();
    let result = finish(harness, op, &staged, waiting.work);
    harness.model.table = table;
    if result.is_err() || op.detached || harness.version() <= latest.manifest().version {
        harness.dataset = Some(latest);
    }
    result
}

fn finish(harness: &mut Harness, op: &Commit, staged: &Staged, work: Work) -> Result<Reported> {
    match (work, &*staged.op) {
        (Work::Transaction(work), _) => {
            let reported = commit_transaction(harness, *work, op.detached)?;
            if op.detached {
                check_detached(harness, staged)?;
            }
            return Ok(reported);
        }
        #[cfg(feature = "compaction")]
        (Work::Rewrites(rewrites), Op::Compact(op)) => compaction::commit(harness, op, rewrites)?,
        #[cfg(feature = "create_index")]
        (Work::Segments(built), Op::CreateIndex(op)) => create_index::commit(harness, op, built)?,
        (Work::Stream(stream, mut batches), Op::Scan(op)) => {
            batches.extend(harness.call(stream.try_collect::<Vec<_>>())?);
            check_scan(harness, op, &batches, "a scan that was left open")?;
        }
        // `stage` made only the pairs above, and `Work::None`.
        (_, op) => return perform(harness, op),
    }
    Ok(Reported::new())
}

/// The detached version holds the op's effect on its own snapshot, also when it is opened anew.
fn check_detached(harness: &mut Harness, staged: &Staged) -> Result<()> {
    harness.script().disarm();
    let Some(effect) = &staged.own.success else {
        return Ok(());
    };
    harness.model.table = effect.table.as_ref().unwrap_or(&staged.base).clone();
    let check = Check::ConcurrentWrite;
    let latest = harness.open(None).must_succeed(check)?;
    let cold = harness.check_out(&latest, harness.version());
    for handle in [harness.handle()?, cold.must_succeed(check)?] {
        harness.dataset = Some(handle);
        verify::table(harness, check, effect.computed.as_ref()).at("the detached version")?;
    }
    Ok(())
}
