// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of a MemWAL that follow each op which may change it or its base table.

use lance::dataset::mem_wal::{DatasetMemWalExt, validate_maintained_indexes};
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::mem_wal::check as mem_wal;
use lance_fuzz_model::state::wal::WalOpen;

use super::writer::Writer;
use super::{read, writer};
use crate::prelude::*;

pub fn verify(harness: &mut Harness, op: &Op) -> Verdict {
    let wal = harness.model.wal.clone();
    writer::stop(harness, |id, is_fenced| {
        !(wal.shards.keys())
            .any(|shard| wal.id(*shard) == id && wal.writer(*shard, is_fenced).is_ok())
    })?;
    let is_concerned = harness.model.table.has_mem_wal || op.kind().family() == Family::MemWal;
    if !is_concerned || !harness.model.table.exists() || (op.kind().is_query() && *op != Op::REOPEN)
    {
        return Ok(());
    }
    state(harness, op).must_succeed(Check::WalState)?;
    if wal.is_readable() {
        let answer = view(harness)?;
        mem_wal::view(&wal, &harness.model.table, &answer)?;
    }
    Ok(())
}

/// Whether the case can go on after the op has met a known bug. A failed writer is in no state
/// that the model knows.
pub fn is_intact(harness: &mut Harness, op: &Op) -> bool {
    op.kind().family() != Family::MemWal && verify(harness, op).is_ok()
}

pub fn view(harness: &mut Harness) -> Verdict<Answer> {
    let scanner = read::scanner(harness, None);
    let answer = scanner.and_then(|scanner| read::collect(harness, Check::MemWal, &scanner));
    answer.must_succeed(Check::MemWal)
}

pub fn state(harness: &mut Harness, op: &Op) -> Result<()> {
    let (dataset, wal) = (harness.handle()?, &harness.model.wal.clone());
    let details = harness.call(dataset.mem_wal_index_details())?;
    let listed =
        details.map(|spec| (!spec.maintain_all_indexes).then_some(spec.maintained_indexes));
    mem_wal::spec(&harness.model.table, listed)?;
    match op {
        Op::WalInit(_) | Op::WalMaintain(_) | Op::Commit(_) => opens_if_valid(harness),
        Op::WalCompact(op) if wal.shard(op.shard).is_ok_and(|shard| shard.is_compacted()) => {
            let (snapshot, _) = read::tiers(harness, op.shard)?;
            let left = snapshot.sstables.len();
            Ok(mem_wal::compacted(harness.sabotage.count(left as u64))?)
        }
        _ => Ok(()),
    }
}

/// `validate_maintained_indexes` promises that a writer can open the set that it accepts.
fn opens_if_valid(harness: &mut Harness) -> Result<()> {
    let Some(names) = harness.model.table.wal_spec.indices.as_deref().map(strings) else {
        return Ok(());
    };
    let dataset = harness.handle()?;
    match harness.call(Box::pin(validate_maintained_indexes(&dataset, &names))) {
        Err(Failure::Lance(..)) => return Ok(()),
        verdict => verdict?,
    }
    let opened = Writer::open(harness, harness.model.wal.spare_id(), &WalOpen::default());
    let sabotage = harness.sabotage;
    sabotage.validation(opened.and_then(|writer| writer.abort(harness)))
}
