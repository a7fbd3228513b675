// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After a fault in the store: every writer is lost, and new ones replay the logs from cold.

use std::collections::BTreeSet;

use lance_fuzz_model::ops::mem_wal::check as mem_wal;
use lance_fuzz_model::state::wal::{Wal, lists_unmaintainable};

use super::{read, verify, writer};
use crate::prelude::*;

/// Runs after a fault in the op, when the store works again and the model is as it was before.
/// Says whether the op must be made again to have the effect that later ops count on.
pub fn recover(harness: &mut Harness, op: &Op, acknowledged: bool) -> Verdict<bool> {
    let before = harness.model.clone();
    let start = harness.version_after(before.table.commit).unwrap_or(0);
    let expectation = before.expect(op).map_err(Mismatch::harness)?;
    if acknowledged {
        outcome::success(expectation.clone())?;
    }
    writer::stop(harness, |_, is_fenced| !is_fenced)?;
    harness.dataset = Some(harness.open(None).must_succeed(Check::Recovery)?);
    // These change no row, and how far one got is not known.
    let is_upkeep = match op {
        Op::WalClose(op) => !op.fenced,
        op => matches!(op, Op::WalFlush(_) | Op::WalEvolve(_)),
    };
    let mut keys = BTreeSet::from_iter(before.wal.homes(&before.table).into_keys());
    if let Some(effect) = expectation.success.filter(|_| acknowledged || !is_upkeep) {
        harness.apply(effect, start);
        keys.extend(harness.model.wal.homes(&harness.model.table).into_keys());
        if let Op::WalOpen(op) = op {
            // The writer that it replaced has crashed too.
            let shard = harness.model.wal.shards_mut().entry(op.shard).or_default();
            shard.fenced = before.wal.writer(op.shard, true).ok().cloned();
        }
        match check_state(harness, op, &keys) {
            Ok(()) => return Ok(is_upkeep || matches!(op, Op::WalOpen(_))),
            Err(Failure::Found(mismatch)) if !acknowledged && is_difference(&mismatch) => {
                harness.model = before
            }
            Err(failure) => return after_fault(Err(failure)),
        }
    }
    after_fault(check_state(harness, op, &keys).map(|()| true))
}

fn after_fault(result: Result<bool>) -> Verdict<bool> {
    let verdict = result.must_succeed(Check::Recovery);
    let verdict = verdict.map_err(|mismatch| mismatch.in_check(Check::Recovery));
    verdict.at("from cold, after the fault")
}

fn is_difference(mismatch: &Mismatch) -> bool {
    use Symptom::*;
    matches!(
        mismatch.symptom,
        MissingRow | ExtraRow | WrongCell | WrongCount | WrongIndices
    )
}

/// Checks that the store holds what the model does, less writes that were never durable.
fn check_state(harness: &mut Harness, op: &Op, keys: &BTreeSet<Row>) -> Result<()> {
    crate::verify::table(harness, Check::Recovery, None)?;
    verify::state(harness, op)?;
    if !matches!(op, Op::WalCompact(_)) {
        harness.model.wal.note_possible_flush();
    }
    if harness.model.wal.shards.is_empty() || lists_unmaintainable(&harness.model.table) {
        harness.model.wal = harness.model.wal.abandoned();
        return Ok(());
    }
    let Model { wal, table, .. } = harness.model.clone();
    for shard in wal.shards.keys() {
        writer::replay(harness, &wal.reopening(*shard))?;
    }
    let (answer, written) = (verify::view(harness)?, written(harness, keys)?);
    let judge = |wal: &Wal| {
        mem_wal::view(wal, &table, &answer)?;
        mem_wal::written(wal, &table, &written)
    };
    let mut survivors = wal.survivors(&table).into_iter();
    match survivors.find(|wal| judge(wal).is_ok()) {
        Some(survivor) => harness.model.wal = survivor,
        None => judge(&wal)?,
    }
    Ok(())
}

/// Those of the keys that the MemWAL has. A write that changes no row shows only here.
fn written(harness: &mut Harness, keys: &BTreeSet<Row>) -> Result<BTreeSet<Row>> {
    let keys = Vec::from_iter(keys.iter().cloned());
    if keys.is_empty() {
        return Ok(BTreeSet::new());
    }
    let scanner = read::scanner(harness, None)?;
    let batch = read::key_batch(harness, &keys)?;
    let found = harness.call(Box::pin(scanner.contains_pks(&batch)))?;
    let found = keys.into_iter().zip(found).filter(|(_, found)| *found);
    Ok(found.map(|(key, _)| key).collect())
}
