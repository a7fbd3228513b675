// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that are started now and ended later, after rivals have had their turn.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::scanner::DatasetRecordBatchStream;
use lance::dataset::transaction::Transaction;
use lance::dataset::{CommitBuilder, DeleteBuilder, InsertBuilder, WriteMode, WriteParams};
use lance::io::RecordBatchStream;
use lance_fuzz_model::check::read::indexed_scan;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::{Commit, Staging};
use lance_fuzz_model::op::read::Scan;
use lance_fuzz_model::op::write::Delete;
use lance_fuzz_model::rivals::Staged;
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Name;

#[cfg(feature = "compact")]
use super::compact;
#[cfg(feature = "index")]
use super::index;
use super::{Reported, read, write};
use crate::columnar::decode;
use crate::trial::{Failure, Trial};
use crate::verify;

/// Tells a commit which rows its transaction changes, so that it can be rebased row by row.
pub type SetUp = Box<dyn FnOnce(CommitBuilder<'_>) -> CommitBuilder<'_>>;

pub struct Uncommitted {
    /// `None` if the op has nothing to commit.
    pub transaction: Option<Transaction>,
    pub set_up: SetUp,
    pub reported: Reported,
}

impl From<Option<Transaction>> for Uncommitted {
    fn from(transaction: Option<Transaction>) -> Self {
        Self {
            transaction,
            set_up: Box::new(|it| it),
            reported: Reported::new(),
        }
    }
}

enum Work {
    None,
    Transaction(Box<Uncommitted>),
    #[cfg(feature = "compact")]
    Rewrites(compact::Rewrites),
    #[cfg(feature = "index")]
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

pub fn stage(trial: &mut Trial, op: &Op, name: Name, staging: Staging) -> Result<(), Failure> {
    let work = match (staging, op) {
        (Staging::Transaction, _) => Work::Transaction(uncommitted(trial, op)?.into()),
        #[cfg(feature = "compact")]
        (Staging::Rewrites, Op::Compact(op)) => Work::Rewrites(compact::rewrite(trial, op)?),
        #[cfg(feature = "index")]
        (Staging::Segments, Op::CreateIndex(op)) => Work::Segments(index::segments(trial, op)?),
        (Staging::Stream, Op::Scan(op)) => start_scan(trial, op)?,
        _ => Work::None,
    };
    let manifests = trial.store.memory.script().manifest_count();
    let handle = trial.handle()?;
    trial.waiting.insert(
        name,
        Waiting {
            handle,
            manifests,
            work,
        },
    );
    Ok(())
}

/// The one place that commits a transaction on a handle of the case's.
pub fn at_once(trial: &mut Trial, op: &Op) -> Result<(), Failure> {
    let work = uncommitted(trial, op)?;
    land(trial, work, false).map(drop)
}

/// Writes the op's files, and commits nothing.
fn uncommitted(trial: &mut Trial, op: &Op) -> Result<Uncommitted, Failure> {
    Ok(Uncommitted::from(match op {
        Op::Append(append) => insert(trial, op, write::append_params(append))?,
        Op::Overwrite(fill) => {
            let params = WriteParams {
                mode: WriteMode::Overwrite,
                ..WriteParams::default()
            };
            let params = write::with_options(params, fill.file_rows, &fill.files);
            insert(trial, op, params)?
        }
        Op::Delete(op) => return delete(trial, op),
        #[cfg(feature = "merge_insert")]
        Op::MergeInsert(op) => return super::merge_insert::uncommitted(trial, op),
        #[cfg(feature = "fragment")]
        _ => super::fragment::transaction(trial, op)?,
        #[cfg(not(feature = "fragment"))]
        _ => return Err(crate::areas::refusal(op).into()),
    }))
}

fn insert(trial: &mut Trial, op: &Op, params: WriteParams) -> Result<Option<Transaction>, Failure> {
    let builder = InsertBuilder::new(Arc::new(trial.handle()?)).with_params(&params);
    let batches = write::contents(trial, op)?;
    trial.call(builder.execute_uncommitted(batches)).map(Some)
}

fn delete(trial: &mut Trial, op: &Delete) -> Result<Uncommitted, Failure> {
    let filter = sql::predicate(&op.filter, &trial.model.table.schema, "")?;
    let builder = DeleteBuilder::new(Arc::new(trial.handle()?), filter);
    let done = trial.call(builder.execute_uncommitted())?;
    Ok(Uncommitted {
        transaction: Some(done.transaction),
        set_up: Box::new(|builder| {
            let rows = done.affected_rows.into_iter();
            rows.fold(builder, CommitBuilder::with_affected_rows)
        }),
        reported: vec![("deleted", done.num_deleted_rows)],
    })
}

fn land(trial: &mut Trial, work: Uncommitted, is_detached: bool) -> Result<Reported, Failure> {
    if let Some(transaction) = work.transaction {
        let builder = CommitBuilder::new(Arc::new(trial.handle()?)).with_detached(is_detached);
        trial.dataset = Some(trial.call((work.set_up)(builder).execute(transaction))?);
    }
    Ok(work.reported)
}

fn start_scan(trial: &mut Trial, op: &Scan) -> Result<Work, Failure> {
    let (mut scanner, filter) = (
        trial.scanner()?,
        read::filter_sql(trial, op.filter.as_ref())?,
    );
    trial.call(async {
        if let Some(filter) = &filter {
            scanner.filter(filter)?;
        }
        read::set_up_scan(&mut scanner, op)?;
        let mut stream = scanner.try_into_stream().await?;
        let mut batches = vec![RecordBatch::new_empty(stream.schema())];
        batches.extend(stream.try_next().await?);
        Ok(Work::Stream(stream, batches))
    })
}

/// Leaves the case with a handle on the latest version, or with its own if the op made none.
pub fn commit(trial: &mut Trial, op: &Commit) -> Result<Reported, Failure> {
    let staged = trial.model.rivals.committing.clone();
    let (Some(staged), Some(waiting)) = (staged, trial.waiting.remove(&op.name)) else {
        return Err(Mismatch::harness("nothing waits for this commit").into());
    };
    let (latest, table) = (trial.handle()?, trial.model.table.clone());
    if op.needs_old_handle(staged.staging) {
        trial.dataset = Some(waiting.handle);
    }
    if op.late {
        trial
            .store
            .memory
            .script()
            .hide_manifests(waiting.manifests);
    }
    trial.model.table = staged.base.clone();
    let result = finish(trial, op, &staged, waiting.work);
    trial.model.table = table;
    if result.is_err() || op.detached || trial.version() <= latest.manifest().version {
        trial.dataset = Some(latest);
    }
    result
}

fn finish(
    trial: &mut Trial,
    op: &Commit,
    staged: &Staged,
    work: Work,
) -> Result<Reported, Failure> {
    match (work, &*staged.op) {
        (Work::Transaction(work), _) => {
            let reported = land(trial, *work, op.detached)?;
            if op.detached {
                check_detached(trial, staged)?;
            }
            return Ok(reported);
        }
        #[cfg(feature = "compact")]
        (Work::Rewrites(rewrites), Op::Compact(op)) => compact::commit(trial, op, rewrites)?,
        #[cfg(feature = "index")]
        (Work::Segments(segments), Op::CreateIndex(op)) => index::commit(trial, op, segments)?,
        (Work::Stream(stream, mut batches), Op::Scan(op)) => {
            batches.extend(trial.call(stream.try_collect::<Vec<_>>())?);
            let answer = decode::answer(Check::Rival, batches[0].schema().fields(), &batches)?;
            let verdict = indexed_scan(&staged.base, op, &trial.sabotage.answer(answer));
            verdict.map_err(|it| it.in_check(Check::Rival).at("a scan that was held open"))?;
        }
        (_, op) => return super::perform(trial, op),
    }
    Ok(Reported::new())
}

/// The detached version holds the op's effect on its own snapshot, also when it is opened anew.
fn check_detached(trial: &mut Trial, staged: &Staged) -> Result<(), Failure> {
    trial.store.memory.script().calm();
    let Some(effect) = &staged.own.success else {
        return Ok(());
    };
    trial.model.table = effect.table.as_ref().unwrap_or(&staged.base).clone();
    let (store, version) = (trial.store.clone(), trial.version());
    let cold = trial.call(async { store.open().await?.checkout_version(version).await });
    for handle in [
        trial.handle()?,
        cold.map_err(|it| it.in_check(Check::Rival))?,
    ] {
        trial.dataset = Some(handle);
        let verdict = verify::table(trial, Check::Rival, effect.computed.as_ref());
        verdict.map_err(|it| it.at("the detached version"))?;
    }
    Ok(())
}
