// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes over a dataset in which an older release has run a case's first ops, and runs the rest.
//!
//! Each version that the older release left is read against the model, as if the op had just run
//! here. That also teaches the model the order of its rows, and its field ids.

use std::fs;

use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::handover::{Handover, RECORDS_FILE, Record};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::{Case, release};

use crate::run::{Outcome, watched};
use crate::sabotage::Sabotage;
use crate::step::step;
use crate::store::{CACHE_BYTES, Store, empty_session};
use crate::trial::Trial;
use crate::{ops, verify};

pub fn run(case: &Case, handover: &Handover, on_step: &dyn Fn(usize)) -> Outcome {
    watched(case, on_step, &|on_step, outcome| {
        let mut current = 0;
        let mut begin = |number| {
            current = number;
            on_step(number);
        };
        let result = take_over(case, handover, &mut begin);
        outcome.finding = result.err().map(|it| it.in_step(case, current));
    })
}

fn take_over(
    case: &Case,
    handover: &Handover,
    begin: &mut dyn FnMut(usize),
) -> Result<(), Mismatch> {
    let mut trial = Trial::new(&case.settings).map_err(Mismatch::harness)?;
    let store = Store::in_folder(case.settings.storage, &handover.folder);
    trial.store = store.map_err(Mismatch::harness)?.into();
    let follow = |model: &mut Model, op, record| {
        release::as_in(handover.major, || model.follow(op, record)).map_err(Mismatch::harness)
    };
    let inherited = || case.ops.iter().zip(&handover.records);
    let mut last = trial.model.clone();
    inherited().try_for_each(|(op, record)| follow(&mut last, op, record))?;

    let mut previous = 0;
    for (number, (op, record)) in inherited().enumerate() {
        begin(number);
        let clock = trial.model.clock;
        follow(&mut trial.model, op, record)?;
        if trial.model.clock > clock {
            let made = previous + 1..=record.version;
            trial.versions.insert(trial.model.clock, made);
        }
        previous = record.version;
        ops::history::inherit(&mut trial, record.version);
        read_if_kept(&mut trial, op, record.version, &last)?;
    }
    let mut records = handover.records.clone();
    for (number, op) in case.ops.iter().enumerate().skip(records.len()) {
        begin(number);
        records.push(recorded_step(&mut trial, op)?);
    }
    let mut own = case.ops.iter().skip(handover.records.len());
    if own.any(|op| Sabotage::of(op.kind()) == Sabotage::LoseRowsForOld) {
        delete_all(&mut trial)?;
    }
    let records = serde_json::to_vec(&records).map_err(Mismatch::harness)?;
    fs::write(handover.folder.join(RECORDS_FILE), records).map_err(Mismatch::harness)
}

/// Reads the version that the op left, unless a later op of the older release may have removed it.
fn read_if_kept(trial: &mut Trial, op: &Op, version: u64, last: &Model) -> Result<(), Mismatch> {
    let (history, tick) = (&trial.model.history, trial.model.table.tick);
    let line = last.history.lines().get(history.current());
    if !line.is_some_and(|line| line.kept().any(|(_, it)| it.tick == tick)) {
        return Ok(());
    }
    let (store, place) = (trial.store.clone(), history.place());
    let (uri, session) = (store.uri_of(&place), empty_session(CACHE_BYTES));
    let opened = trial.call(store.load(&uri, place.branch.as_deref(), Some(version), session));
    trial.sabotage = match Sabotage::of(op.kind()) {
        Sabotage::LoseOldRow => Sabotage::LoseRow,
        _ => Sabotage::None,
    };
    let read = opened.map_err(|it| it.in_check(Check::Reopen));
    read.and_then(|dataset| {
        trial.dataset = Some(dataset);
        verify::table(trial, Check::Rows, None)
    })
    .map_err(|it| it.at(format!("version {version}, which the older release wrote")))
}

fn recorded_step(trial: &mut Trial, op: &Op) -> Result<Record, Mismatch> {
    let undone = |trial: &Trial| {
        let counts = trial.stats.ops.values();
        counts.map(|it| it.refused + it.skipped).sum::<u64>()
    };
    let (before, undone_before) = (trial.model.clone(), undone(trial));
    step(trial, op)?;
    let table = &trial.model.table;
    let effect = (undone(trial) == undone_before).then(|| {
        let effect = before.effect_leaving(op, table);
        effect.ok_or_else(|| Mismatch::harness("no allowed effect leaves the model's table"))
    });
    Ok(Record {
        effect: effect.transpose()?,
        version: trial.version(),
        required: table.schema.iter().map(|it| it.required).collect(),
    })
}

/// The sabotage, which follows our last check.
fn delete_all(trial: &mut Trial) -> Result<(), Mismatch> {
    let mut dataset = trial.handle()?;
    let deleted = trial.call(dataset.delete("true"));
    deleted.map(drop).map_err(|it| it.in_check(Check::Success))
}
