// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One op: the model expects, Lance does, and the two are compared.

mod recovery;
pub mod unchecked;

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::ops::commit::Fault;
use lance_fuzz_model::ops::facts::forms;
use lance_fuzz_model::ops::model::{Effect, Expectation};
use lance_fuzz_model::ops::{OpKind, errors};
use lance_fuzz_protocol::{Cost, OpCounts, Requests};

use crate::ops::commit::staging::stage;
use crate::prelude::*;
use crate::process::usage;
use crate::store::script::Traffic;
use crate::{ops, verify};

/// How an op ended in Lance.
struct Attempt {
    /// The latest version before it.
    start: u64,
    result: Result<Reported>,
    traffic: Traffic,
}

fn counts(harness: &mut Harness, kind: OpKind) -> &mut OpCounts {
    harness.stats.ops.entry(kind.to_string()).or_default()
}

pub fn step(harness: &mut Harness, op: &Op) -> Verdict {
    metered(harness, op, |harness| {
        checked(harness, op).and_then(|()| ops::mem_wal::verify(harness, op))
    })
}

/// Adds what the work takes to the cost of the op's kind.
fn metered<T>(harness: &mut Harness, op: &Op, work: impl FnOnce(&mut Harness) -> T) -> T {
    let (ops, lance) = (harness.stats.ops_checked, harness.stats.lance_cpu_seconds);
    let start = usage::cpu_seconds();
    let result = work(harness);
    let cost = Cost {
        ops: harness.stats.ops_checked - ops,
        cpu_seconds: usage::cpu_seconds() - start,
        lance_cpu_seconds: harness.stats.lance_cpu_seconds - lance,
    };
    let costs = &mut harness.stats.costs;
    costs.entry(op.kind().to_string()).or_default().add(&cost);
    result
}

fn checked(harness: &mut Harness, op: &Op) -> Verdict {
    let settled = harness.model.settled(op);
    let Ok(expectation) = settled.expect(op) else {
        counts(harness, op.kind()).skipped += 1;
        return Ok(());
    };
    ops::refs::settle(harness, &settled)?;
    harness.model = settled;
    harness.stats.ops_checked += u64::from(!op.is_prefix());
    harness.sabotage = Sabotage::of(op.kind());
    let mut fault = harness.model.concurrency.fault(op);
    if let Some(sweep) = fault.take_if(|fault| fault.sweep) {
        recovery::sweep(harness, op, &expectation, sweep)?;
    }
    let attempt = attempt(harness, op, fault);
    match attempt.traffic.has_fired {
        true => recovery::after_fault(harness, op, expectation, attempt),
        false => conclude(harness, op, expectation, attempt),
    }
}

fn attempt(harness: &mut Harness, op: &Op, fault: Option<Fault>) -> Attempt {
    // A new table counts its versions from the start.
    let start = if op.kind() == OpKind::Recreate {
        0
    } else {
        harness.version()
    };
    let staging = harness.model.concurrency.staging(op);
    let staging = staging.map(|(name, how)| (name.clone(), how));
    harness.script().begin(fault);
    harness.raced = None;
    let result = harness.sabotage.around(harness, |harness| match staging {
        Some((name, how)) => stage(harness, op, name, how).map(|()| Reported::new()),
        None => ops::perform(harness, op),
    });
    let traffic = harness.script().end();
    if harness.model.settings.storage == Storage::Memory && !is_staged(harness, op) {
        counts(harness, op.kind()).requests.add(&Requests {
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

fn is_staged(harness: &Harness, op: &Op) -> bool {
    harness.model.concurrency.staging(op).is_some()
}

/// A staged op counts when it ends, as does its commit.
fn tally(harness: &mut Harness, op: &Op, count: impl Fn(&mut OpCounts)) {
    count(counts(harness, op.kind()));
    if let Some(staged) = &harness.model.concurrency.committing {
        count(counts(harness, staged.op.kind()));
    }
}

/// Whether the op commits a write that was staged before another writer committed.
fn is_stale(harness: &Harness, op: &Op) -> bool {
    let staged = harness.model.concurrency.committing.as_ref();
    matches!(op, Op::Commit(op) if !op.detached)
        && staged.is_some_and(|staged| !staged.landed.is_empty() && !staged.op.kind().is_query())
}

/// Checks how the op ended against what the model expects, and what it left in the table.
fn conclude(harness: &mut Harness, op: &Op, expectation: Expectation, attempt: Attempt) -> Verdict {
    let acting = harness.model.concurrency.acting(op).kind();
    match attempt.result {
        Err(Failure::Found(mismatch)) => {
            tally(harness, op, |counts| counts.executed += 1);
            Err(match expectation.success {
                Some(_) => mismatch,
                None => mismatch.if_panic(Severity::UncleanRefusal),
            })
        }
        Err(Failure::Lance(kind, message)) => {
            if let Err(mut mismatch) = outcome::error(&expectation, kind, &message) {
                tally(harness, op, |counts| counts.executed += 1);
                let is_clean = mismatch.check == Check::Success
                    && outcome::is_deliberate(acting, kind)
                    && verify::unchanged(harness).is_ok();
                mismatch.clean_error = is_clean.then_some(kind);
                return Err(mismatch);
            }
            tally(harness, op, |counts| counts.refused += 1);
            counts(harness, acting).conflicts +=
                u64::from(errors::CONFLICT.accepts(kind, &message));
            if acting.is_query() {
                wrote_nothing(&attempt.traffic)?;
            }
            verify::unchanged(harness)
        }
        Ok(reported) => {
            if !is_staged(harness, op) {
                tally(harness, op, |counts| counts.executed += 1);
            }
            let is_rebased = is_stale(harness, op) && harness.version() > attempt.start;
            counts(harness, acting).rebases += u64::from(is_rebased);
            for form in forms(op, &harness.model.table) {
                *harness.stats.forms.entry(form).or_default() += 1;
            }
            harness.states.record(&harness.model, op);
            let effects = harness
                .raced
                .take()
                .map_or_else(|| outcome::success(expectation), Ok)?;
            if acting.is_query() {
                wrote_nothing(&attempt.traffic)?;
            }
            if acting.is_query() || op.is_prefix() || is_staged(harness, op) {
                for effect in effects {
                    harness.model.apply(effect);
                }
                return Ok(());
            }
            if op.kind() == OpKind::Race {
                adopt(harness, effects, attempt.start, Check::Race, None)?;
                return ops::refs::audit_kept(harness);
            }
            let check = match is_stale(harness, op) {
                true => Check::ConcurrentWrite,
                false => Check::Rows,
            };
            adopt(harness, effects, attempt.start, check, Some(&reported))?;
            ops::refs::check_auto_cleanup(harness)
        }
    }
}

/// Applies the first of the allowed effects that agrees with the table. If none agrees, the
/// first one's difference is the finding.
fn adopt(
    harness: &mut Harness,
    effects: Vec<Effect>,
    start: u64,
    check: Check,
    reported: Option<&Reported>,
) -> Verdict {
    let (before, mut first) = (harness.model.clone(), None);
    for effect in effects {
        let counted = reported.map_or(Ok(()), |reported| outcome::counts(&effect, reported));
        let computed = effect.computed.clone();
        harness.apply(effect, start);
        match verify::table(harness, check, computed.as_ref()).and(counted) {
            Ok(()) => return Ok(()),
            Err(mismatch) => first = first.or(Some(mismatch)),
        }
        harness.model = before.clone();
    }
    Err(first.unwrap_or_else(|| Mismatch::harness("the model allows no outcome")))
}

fn wrote_nothing(traffic: &Traffic) -> Verdict {
    let Some(path) = &traffic.written else {
        return Ok(());
    };
    let symptom = Symptom::Invalid(Site::of_error("a read wrote to the store"));
    let expected = "no put or delete";
    Err(Mismatch::new(Check::Resources, symptom, expected, path))
}
