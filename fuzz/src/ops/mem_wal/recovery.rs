// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After a fault in the store: every writer is lost, and new ones replay the logs from cold.

use std::collections::BTreeSet;

use lance_fuzz_model::check::{mem_wal, outcome};
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::value::Row;
use lance_fuzz_model::wal::{Wal, lists_unmaintainable};

use super::{read, verify, writer};
use crate::trial::{Failure, Trial};

/// After a fault has fired in the op, with the store sound again and the model as it was before.
/// Says whether the op must be made again to have the effect that later ops count on.
pub fn recover(trial: &mut Trial, op: &Op, acknowledged: bool) -> Result<bool, Mismatch> {
    let before = trial.model.clone();
    let start = trial
        .versions
        .get(&before.table.tick)
        .map_or(0, |it| *it.end());
    let expectation = before.expect(op).map_err(Mismatch::harness)?;
    if acknowledged {
        outcome::success(expectation.clone())?;
    }
    writer::stop(trial, |_, is_fenced| !is_fenced)?;
    let store = trial.store.clone();
    let cold = trial.call(store.open());
    trial.dataset = Some(cold.map_err(|it| it.in_check(Check::Recovery))?);
    // These change no row, and how far one got is not known.
    let is_upkeep = match op {
        Op::WalClose(op) => !op.fenced,
        op => matches!(op, Op::WalFlush(_) | Op::WalEvolve(_)),
    };
    let mut keys = BTreeSet::from_iter(before.wal.homes(&before.table).into_keys());
    if let Some(effect) = expectation.success.filter(|_| acknowledged || !is_upkeep) {
        trial.apply(effect, start);
        keys.extend(trial.model.wal.homes(&trial.model.table).into_keys());
        if let Op::WalOpen(op) = op {
            // The writer that it replaced has crashed too.
            let shard = trial.model.wal.shards_mut().entry(op.shard).or_default();
            shard.fenced = before.wal.writer(op.shard, true).ok().cloned();
        }
        match is_state(trial, op, &keys) {
            Ok(()) => return Ok(is_upkeep || matches!(op, Op::WalOpen(_))),
            Err(Failure::Found(it)) if !acknowledged && is_difference(&it) => trial.model = before,
            Err(failure) => return Err(after_fault(failure)),
        }
    }
    is_state(trial, op, &keys).map_err(after_fault)?;
    Ok(true)
}

fn after_fault(failure: Failure) -> Mismatch {
    let mismatch = failure.in_check(Check::Recovery);
    Mismatch {
        check: Check::Recovery,
        ..mismatch
    }
    .at("from cold, after the fault")
}

fn is_difference(mismatch: &Mismatch) -> bool {
    use Symptom::*;
    matches!(
        mismatch.symptom,
        MissingRow | ExtraRow | WrongCell | WrongCount | WrongIndices
    )
}

/// Whether the store holds what the model does, less writes that were never durable.
fn is_state(trial: &mut Trial, op: &Op, keys: &BTreeSet<Row>) -> Result<(), Failure> {
    crate::verify::table(trial, Check::Recovery, None)?;
    verify::state(trial, op)?;
    if !matches!(op, Op::WalFold(_)) {
        trial.model.wal.blur();
    }
    if trial.model.wal.shards.is_empty() || lists_unmaintainable(&trial.model.table) {
        trial.model.wal = trial.model.wal.abandoned();
        return Ok(());
    }
    let Model { wal, table, .. } = trial.model.clone();
    for shard in wal.shards.keys() {
        writer::replay(trial, &wal.reopening(*shard))?;
    }
    let (answer, written) = (verify::view(trial)?, written(trial, keys)?);
    let judge = |wal: &Wal| {
        mem_wal::view(wal, &table, &answer)?;
        mem_wal::written(wal, &table, &written)
    };
    match wal
        .survivors(&table)
        .into_iter()
        .find(|it| judge(it).is_ok())
    {
        Some(survivor) => trial.model.wal = survivor,
        None => judge(&wal)?,
    }
    Ok(())
}

/// Those of the keys that the MemWAL has. A write that changes no row shows only here.
fn written(trial: &mut Trial, keys: &BTreeSet<Row>) -> Result<BTreeSet<Row>, Failure> {
    let keys = Vec::from_iter(keys.iter().cloned());
    if keys.is_empty() {
        return Ok(BTreeSet::new());
    }
    let (scanner, batch) = (read::scanner(trial, None)?, read::key_batch(trial, &keys)?);
    let found = trial.call(Box::pin(scanner.contains_pks(&batch)))?;
    let pairs = keys.into_iter().zip(found);
    Ok(pairs
        .filter_map(|(key, is_found)| is_found.then_some(key))
        .collect())
}
