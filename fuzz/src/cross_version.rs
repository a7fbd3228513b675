// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes over a dataset in which an older release has run a case's first ops, and runs the rest.
//!
//! Each version that the older release left is read against the model, as if the op had just run
//! here. That also teaches the model the order of its rows, and its field ids.

use std::fs;

use lance_fuzz_model::ops::cross_version::Record;
use lance_fuzz_protocol::{CrossVersion, RECORDS_FILE};

use crate::prelude::*;
use crate::run::{Outcome, watched};
use crate::step::step;
use crate::store::Store;
use crate::{ops, verify};

pub fn run(case: &Case, older: &CrossVersion, on_step: &dyn Fn(usize)) -> Outcome {
    watched(case, on_step, &|on_step, outcome| {
        let mut current = 0;
        let mut begin = |number| {
            current = number;
            on_step(number);
        };
        let result = take_over(case, older, &mut begin);
        outcome.finding = result.err().map(|mismatch| mismatch.in_step(case, current));
    })
}

fn take_over(case: &Case, older: &CrossVersion, begin: &mut dyn FnMut(usize)) -> Verdict {
    let mut harness = Harness::new(&case.settings).map_err(Mismatch::harness)?;
    let store = Store::in_folder(case.settings.storage, &older.folder);
    harness.store = store.map_err(Mismatch::harness)?;
    let follow = |model: &mut Model, op, record| {
        let followed = model.follow(op, record, older.major);
        followed.map_err(Mismatch::harness)
    };
    let inherited = || case.ops.iter().zip(&older.records);
    let mut last = harness.model.clone();
    inherited().try_for_each(|(op, record)| follow(&mut last, op, record))?;

    let mut previous = 0;
    for (number, (op, record)) in inherited().enumerate() {
        begin(number);
        let clock = harness.model.clock;
        follow(&mut harness.model, op, record)?;
        if harness.model.clock > clock {
            let made = previous + 1..=record.version;
            harness.versions.insert(harness.model.clock, made);
        }
        previous = record.version;
        ops::refs::inherit(&mut harness, record.version);
        read_if_kept(&mut harness, op, record.version, &last)?;
    }
    let mut records = older.records.clone();
    for (number, op) in case.ops.iter().enumerate().skip(records.len()) {
        begin(number);
        records.push(recorded_step(&mut harness, op)?);
    }
    let mut own = case.ops.iter().skip(older.records.len());
    if own.any(|op| Sabotage::of(op.kind()) == Sabotage::LoseRowsForOld) {
        // This sabotage comes after our last check, so only the older release can notice it.
        let deleted = harness.change(async |dataset| dataset.delete("true").await);
        deleted.must_succeed(Check::Success)?;
    }
    let records = serde_json::to_vec(&records).map_err(Mismatch::harness)?;
    fs::write(older.folder.join(RECORDS_FILE), records).map_err(Mismatch::harness)
}

/// Reads the version that the op left, unless a later op of the older release may have removed it.
fn read_if_kept(harness: &mut Harness, op: &Op, version: u64, last: &Model) -> Verdict {
    let Model { history, table, .. } = &harness.model;
    let branch = last.history.all_branches().get(history.current());
    if !branch.is_some_and(|branch| branch.kept().any(|(_, kept)| kept.commit == table.commit)) {
        return Ok(());
    }
    harness.sabotage = match Sabotage::of(op.kind()) {
        Sabotage::LoseOldRow => Sabotage::LoseRow,
        _ => Sabotage::None,
    };
    let place = format!("version {version}, which the older release wrote");
    let opened = harness.open(Some(version)).must_succeed(Check::Reopen);
    harness.dataset = Some(opened.at(&place)?);
    verify::table(harness, Check::Rows, None).at(place)
}

fn recorded_step(harness: &mut Harness, op: &Op) -> Verdict<Record> {
    let not_run = |harness: &Harness| -> u64 {
        let counts = harness.stats.ops.values();
        counts.map(|counts| counts.refused + counts.skipped).sum()
    };
    let (before, not_run_before) = (harness.model.clone(), not_run(harness));
    step(harness, op)?;
    let table = &harness.model.table;
    let effect = (not_run(harness) == not_run_before).then(|| {
        let effect = before.effect_leaving(op, table);
        effect.ok_or_else(|| Mismatch::harness("no allowed effect leaves the model's table"))
    });
    Ok(Record {
        effect: effect.transpose()?,
        version: harness.version(),
        required: table.schema.iter().map(Field::is_required).collect(),
    })
}
