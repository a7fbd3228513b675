// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One op: the model expects, Lance does, and the two are compared.

mod recovery;
pub mod unchecked;

use lance_fuzz_model::case::Storage;
use lance_fuzz_model::check::outcome;
use lance_fuzz_model::expect::{Effect, Expectation, refusal};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::commit::Fault;
use lance_fuzz_model::op::{Op, OpKind};
use lance_fuzz_model::protocol::{Cost, OpCounts, Requests};
use lance_fuzz_model::symptom::{Site, Symptom};
use lance_fuzz_model::trigger::forms;

use crate::ops::{self, Reported};
use crate::process::usage;
use crate::sabotage::Sabotage;
use crate::store::script::Traffic;
use crate::trial::{Failure, Trial};
use crate::verify;

/// How an op ended in Lance.
struct Attempt {
    /// The latest version before it.
    start: u64,
    result: Result<Reported, Failure>,
    traffic: Traffic,
}

fn counts(trial: &mut Trial, kind: OpKind) -> &mut OpCounts {
    trial.stats.ops.entry(kind.to_string()).or_default()
}

pub fn step(trial: &mut Trial, op: &Op) -> Result<(), Mismatch> {
    metered(trial, op, |trial| {
        checked(trial, op).and_then(|()| ops::mem_wal::verify(trial, op))
    })
}

/// Adds what the work takes to the cost of the op's kind.
fn metered<T>(trial: &mut Trial, op: &Op, work: impl FnOnce(&mut Trial) -> T) -> T {
    let (ops, lance) = (trial.stats.ops_checked, trial.stats.lance_cpu_seconds);
    let start = usage::cpu_seconds();
    let result = work(trial);
    let cost = Cost {
        ops: trial.stats.ops_checked - ops,
        cpu_seconds: usage::cpu_seconds() - start,
        lance_cpu_seconds: trial.stats.lance_cpu_seconds - lance,
    };
    let costs = &mut trial.stats.costs;
    costs.entry(op.kind().to_string()).or_default().add(&cost);
    result
}

fn checked(trial: &mut Trial, op: &Op) -> Result<(), Mismatch> {
    let settled = trial.model.settled(op);
    let Ok(expectation) = settled.expect(op) else {
        counts(trial, op.kind()).skipped += 1;
        return Ok(());
    };
    ops::history::settle(trial, &settled)?;
    trial.model = settled;
    trial.stats.ops_checked += u64::from(!op.is_prefix());
    trial.sabotage = Sabotage::of(op.kind());
    let attempt = attempt(trial, op, trial.model.rivals.fault(op));
    match attempt.traffic.has_fired {
        true => recovery::after_fault(trial, op, expectation, attempt),
        false => conclude(trial, op, expectation, attempt),
    }
}

fn attempt(trial: &mut Trial, op: &Op, fault: Option<Fault>) -> Attempt {
    let start = trial.version();
    let staging = trial
        .model
        .rivals
        .staging(op)
        .map(|(name, how)| (name.clone(), how));
    trial.store.memory.script().begin(fault);
    let result = trial.sabotage.around(trial, |trial| match staging {
        Some((name, how)) => ops::commit::stage(trial, op, name, how).map(|()| Reported::new()),
        None => ops::perform(trial, op),
    });
    let traffic = trial.store.memory.script().end();
    if trial.model.settings.storage == Storage::Memory && !is_put_off(trial, op) {
        counts(trial, op.kind()).requests.add(&Requests {
            ops: 1,
            ..traffic.requests
        });
    }
    Attempt {
        start,
        result,
        traffic,
    }
}

fn is_put_off(trial: &Trial, op: &Op) -> bool {
    trial.model.rivals.staging(op).is_some()
}

/// A staged op counts when it ends, as does its commit.
fn tally(trial: &mut Trial, op: &Op, count: impl Fn(&mut OpCounts)) {
    count(counts(trial, op.kind()));
    if let Some(staged) = &trial.model.rivals.committing {
        count(counts(trial, staged.op.kind()));
    }
}

/// Whether the op commits a write that was staged before a rival landed.
fn is_stale(trial: &Trial, op: &Op) -> bool {
    let staged = trial.model.rivals.committing.as_ref();
    matches!(op, Op::Commit(op) if !op.detached)
        && staged.is_some_and(|it| !it.rivals.is_empty() && !it.op.kind().is_query())
}

fn conclude(
    trial: &mut Trial,
    op: &Op,
    expectation: Expectation,
    attempt: Attempt,
) -> Result<(), Mismatch> {
    let acting = trial.model.rivals.acting(op).kind();
    match attempt.result {
        Err(Failure::Found(mismatch)) => {
            tally(trial, op, |it| it.executed += 1);
            Err(mismatch)
        }
        Err(Failure::Lance(kind, message)) => {
            let verdict = outcome::refusal(&expectation, kind, &message);
            tally(trial, op, |it| it.refused += u64::from(verdict.is_ok()));
            tally(trial, op, |it| it.executed += u64::from(verdict.is_err()));
            if let Err(mut mismatch) = verdict {
                let is_clean = mismatch.check == Check::Success
                    && outcome::is_deliberate(acting, kind)
                    && verify::unchanged(trial).is_ok();
                mismatch.clean_refusal = is_clean.then_some(kind);
                return Err(mismatch);
            }
            counts(trial, acting).conflicts += u64::from(refusal::CONFLICT.accepts(kind, &message));
            if acting.is_query() {
                wrote_nothing(&attempt.traffic)?;
            }
            verify::unchanged(trial)
        }
        Ok(reported) => {
            if !is_put_off(trial, op) {
                tally(trial, op, |it| it.executed += 1);
            }
            let is_rebased = is_stale(trial, op) && trial.version() > attempt.start;
            counts(trial, acting).rebases += u64::from(is_rebased);
            for form in forms(op, &trial.model.table) {
                *trial.stats.forms.entry(form).or_default() += 1;
            }
            trial.tour.visit(&trial.model, op);
            let effects = outcome::success(expectation)?;
            if acting.is_query() {
                wrote_nothing(&attempt.traffic)?;
            }
            if acting.is_query() || op.is_prefix() || is_put_off(trial, op) {
                effects.into_iter().for_each(|it| trial.model.apply(it));
                return Ok(());
            }
            let check = if is_stale(trial, op) {
                Check::Rival
            } else {
                Check::Rows
            };
            adopt(trial, effects, attempt.start, check, Some(&reported))?;
            ops::history::check_automatic(trial)
        }
    }
}

/// Takes the first of the effects that the table bears out. If none does, the first one's
/// difference is the finding.
fn adopt(
    trial: &mut Trial,
    effects: Vec<Effect>,
    start: u64,
    check: Check,
    reported: Option<&Reported>,
) -> Result<(), Mismatch> {
    let (before, mut first) = (trial.model.clone(), None);
    for effect in effects {
        let counted = reported.map_or(Ok(()), |it| outcome::counts(&effect, it));
        let computed = effect.computed.clone();
        trial.apply(effect, start);
        match verify::table(trial, check, computed.as_ref()).and(counted) {
            Ok(()) => return Ok(()),
            Err(mismatch) => first = first.or(Some(mismatch)),
        }
        trial.model = before.clone();
    }
    Err(first.unwrap_or_else(|| Mismatch::harness("the model allows no outcome")))
}

fn wrote_nothing(traffic: &Traffic) -> Result<(), Mismatch> {
    let Some(path) = &traffic.written else {
        return Ok(());
    };
    let symptom = Symptom::Invalid(Site::of_error("a read wrote to the store"));
    Err(Mismatch::new(
        Check::Resources,
        symptom,
        "no put or delete",
        path,
    ))
}
