// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of a MemWAL that follow each op which may change it or its base table.

use lance::dataset::mem_wal::{DatasetMemWalExt, validate_maintained_indexes};
use lance_fuzz_model::check::{Answer, mem_wal};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::mem_wal::WalOpen;
use lance_fuzz_model::op::{Family, Op};

use super::writer::{self, Writer};
use super::{read, strings};
use crate::trial::{Failure, Trial};

pub fn verify(trial: &mut Trial, op: &Op) -> Result<(), Mismatch> {
    let wal = trial.model.wal.clone();
    writer::stop(trial, |id, is_fenced| {
        !(wal.shards.keys()).any(|it| wal.id(*it) == id && wal.writer(*it, is_fenced).is_ok())
    })?;
    let is_concerned = trial.model.table.has_mem_wal || op.kind().family() == Family::MemWal;
    if !is_concerned || !trial.model.table.exists() || (op.kind().is_query() && *op != Op::Reopen) {
        return Ok(());
    }
    state(trial, op).map_err(|it| it.in_check(Check::WalState))?;
    if wal.is_readable() {
        let answer = view(trial)?;
        mem_wal::view(&wal, &trial.model.table, &answer)?;
    }
    Ok(())
}

/// Whether the case can go on after the op has met a known bug. A failed writer is in no state
/// that the model knows.
pub fn is_intact(trial: &mut Trial, op: &Op) -> bool {
    op.kind().family() != Family::MemWal && verify(trial, op).is_ok()
}

pub fn view(trial: &mut Trial) -> Result<Answer, Mismatch> {
    let answer = read::scanner(trial, None).and_then(|it| read::collect(trial, Check::MemWal, &it));
    answer.map_err(|it| it.in_check(Check::MemWal))
}

pub fn state(trial: &mut Trial, op: &Op) -> Result<(), Failure> {
    let dataset = trial.handle()?;
    let details = trial.call(dataset.mem_wal_index_details())?;
    let listed = details.map(|it| (!it.maintain_all_indexes).then_some(it.maintained_indexes));
    mem_wal::spec(&trial.model.table, listed)?;
    match op {
        Op::WalInit(_) | Op::WalMaintain(_) | Op::Commit(_) => opens_if_valid(trial),
        Op::WalFold(op)
            if trial
                .model
                .wal
                .shard(op.shard)
                .is_ok_and(|it| it.is_folded()) =>
        {
            let left = read::snapshot(trial, op.shard)?.sstables.len();
            Ok(mem_wal::folded(trial.sabotage.count(left as u64))?)
        }
        _ => Ok(()),
    }
}

/// `validate_maintained_indexes` promises that a writer can open the set that it accepts.
fn opens_if_valid(trial: &mut Trial) -> Result<(), Failure> {
    let Some(names) = trial.model.table.wal_spec.indices.as_deref().map(strings) else {
        return Ok(());
    };
    let dataset = trial.handle()?;
    match trial.call(Box::pin(validate_maintained_indexes(&dataset, &names))) {
        Err(Failure::Lance(..)) => return Ok(()),
        verdict => verdict?,
    }
    let opened = Writer::open(trial, trial.model.wal.spare_id(), &WalOpen::default());
    let sabotage = trial.sabotage;
    sabotage.validation(opened.and_then(|it| it.abort(trial)))
}
