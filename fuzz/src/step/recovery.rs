// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After a fault, a new handle shows the table either as it was before the op or as the op leaves
//! it. An op that reported success must have had its effect. One that had none works when retried.

use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::model::Expectation;

use super::{Attempt, adopt, attempt, conclude, counts, tally};
use crate::prelude::*;
use crate::{ops, verify};

pub(super) fn after_fault(
    harness: &mut Harness,
    op: &Op,
    expectation: Expectation,
    first: Attempt,
) -> Verdict {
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
