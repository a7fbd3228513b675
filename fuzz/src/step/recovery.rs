// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After a fault, a new handle shows the table either as it was before the op or as the op leaves
//! it. An op that reported success must have had its effect. One that had none works when retried.

use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::commit::{Fault, MOST_SWEPT};
use lance_fuzz_model::ops::model::Expectation;

use super::{Attempt, adopt, attempt, conclude, counts, tally};
use crate::prelude::*;
use crate::process::watchdog;
use crate::{ops, verify};

/// Fails each request of an open and of the op in turn, each time in a new copy of the store.
pub(super) fn sweep(
    harness: &mut Harness,
    op: &Op,
    expectation: &Expectation,
    fault: Fault,
) -> Verdict {
    for after in (fault.after..).take(MOST_SWEPT as usize) {
        watchdog::restart_step();
        let mut copy = harness.beside(harness.store.fork());
        let has_fired = in_copy(&mut copy, op, expectation.clone(), Fault { after, ..fault });
        harness.charge(&copy);
        if !has_fired.at(format_args!("a fault in request {}", after + 1))? {
            break;
        }
        counts(harness, op.kind()).faults += 1;
    }
    Ok(())
}

/// Whether there was such a request.
fn in_copy(copy: &mut Harness, op: &Op, expectation: Expectation, fault: Fault) -> Verdict<bool> {
    copy.script().begin(Some(fault));
    let opened = copy.open(None);
    let rest = copy.script().swap_fault(None);
    if copy.script().end().has_fired {
        match opened {
            Ok(dataset) => {
                copy.dataset = Some(dataset);
                verify::table(copy, Check::Recovery, None).at("an open under a fault")?;
            }
            Err(Failure::Lance(kind, message)) => {
                outcome::error_after_fault(&[], kind, &message).at("an open")?
            }
            Err(Failure::Found(mismatch)) => return Err(mismatch),
        }
        return Ok(true);
    }
    copy.dataset = Some(opened.must_succeed(Check::Reopen)?);
    let first = attempt(copy, op, rest);
    match first.traffic.has_fired {
        true => after_fault(copy, op, expectation, first).map(|()| true),
        false => Ok(false),
    }
}

pub(super) fn after_fault(
    harness: &mut Harness,
    op: &Op,
    expectation: Expectation,
    first: Attempt,
) -> Verdict {
    // Files are never written over, so only a delete can harm an older version.
    let has_deleted = first.traffic.requests.deletes > 0 && op.kind().family() != Family::MemWal;
    let wrong_class = match &first.result {
        Err(Failure::Lance(kind, message)) => {
            outcome::error_after_fault(&expectation.errors, *kind, message)
        }
        _ => Ok(()),
    };
    recover(harness, op, expectation, first)?;
    if has_deleted {
        ops::refs::audit_kept(harness).at("after a fault")?;
    }
    wrong_class
}

fn recover(harness: &mut Harness, op: &Op, expectation: Expectation, first: Attempt) -> Verdict {
    let acting = harness.model.concurrency.acting(op).kind();
    counts(harness, acting).faults += 1;
    // Lance need not name the fault in its error. A panic or a wrong answer is never excused.
    let has_failed = match &first.result {
        Ok(_) => false,
        Err(Failure::Found(mismatch)) if mismatch.symptom.kind() != Kind::UnexpectedError => {
            return Err(mismatch.clone());
        }
        Err(_) => true,
    };
    if op.kind().family() == Family::MemWal && !acting.is_query() {
        let needs_retry = ops::mem_wal::recover(harness, op, !has_failed)?;
        let Some(expectation) = harness.model.expect(op).ok().filter(|_| needs_retry) else {
            tally(harness, op, |counts| counts.executed += 1);
            return Ok(());
        };
        let second = attempt(harness, op, None);
        return conclude(harness, op, expectation, second).at("the retry after a fault");
    }
    if !has_failed {
        conclude(harness, op, expectation, first)?;
        return match acting.is_query() {
            true => Ok(()),
            false => from_cold(harness),
        };
    }
    let has_landed = !acting.is_query() && find_state(harness, &expectation, first.start)?;
    // A commit has used up its staged work, whose files Lance may have removed.
    if has_landed || matches!(op, Op::Commit(_)) {
        tally(harness, op, |counts| counts.executed += 1);
        return Ok(());
    }
    let mut second = attempt(harness, op, None);
    if is_done_already(harness, op, &expectation, &second) {
        second.result = Ok(Reported::new());
    }
    conclude(harness, op, expectation, second).at("the retry after a fault")
}

/// Whether the op that failed has had its effect all the same.
fn find_state(harness: &mut Harness, expectation: &Expectation, start: u64) -> Verdict<bool> {
    harness.check_out_latest().must_succeed(Check::Recovery)?;
    let effects = outcome::success(expectation.clone()).unwrap_or_default();
    let has_landed =
        harness.version() > start && adopt(harness, effects, start, Check::Recovery, None).is_ok();
    if !has_landed {
        let verdict = verify::table(harness, Check::Recovery, None);
        verdict.at("neither before nor after the op that failed")?;
    }
    from_cold(harness).map(|()| has_landed)
}

/// Checks a new handle. The case goes on with its own, whose caches the fault may have spoilt.
fn from_cold(harness: &mut Harness) -> Verdict {
    let warm = harness.dataset.clone();
    let verdict = verify::reopened(harness);
    harness.dataset = warm;
    verdict.at("a cold open after a fault")
}

/// A tag is in no version, so only the retry's error shows that the first try changed it.
fn is_done_already(harness: &Harness, op: &Op, expectation: &Expectation, retry: &Attempt) -> bool {
    let (Err(Failure::Lance(kind, message)), Some(effect)) = (&retry.result, &expectation.success)
    else {
        return false;
    };
    let mut after = harness.model.clone();
    after.apply(effect.clone());
    let is_refused = |expectation: Expectation| {
        expectation.success.is_none() && outcome::error(&expectation, *kind, message).is_ok()
    };
    effect.table.is_none() && after.expect(op).is_ok_and(is_refused)
}
