// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After a fault, a cold open shows the table as it was before the op or as the op leaves it.
//! Success means the latter, and an op that left the former works when it is tried again.

use lance_fuzz_model::check::outcome;
use lance_fuzz_model::expect::Expectation;
use lance_fuzz_model::finding::{Check, Kind, Mismatch};
use lance_fuzz_model::op::{Family, Op};

use super::{Attempt, adopt, attempt, conclude, counts, tally};
use crate::ops;
use crate::trial::{Failure, Trial};
use crate::verify;

pub(super) fn after_fault(
    trial: &mut Trial,
    op: &Op,
    expectation: Expectation,
    first: Attempt,
) -> Result<(), Mismatch> {
    let acting = trial.model.rivals.acting(op).kind();
    counts(trial, acting).faults += 1;
    // Lance need not name the fault in its error. A panic or a wrong answer is never excused.
    let has_failed = match &first.result {
        Ok(_) => false,
        Err(Failure::Found(it)) if it.symptom.kind() != Kind::UnexpectedError => {
            return Err(it.clone());
        }
        Err(_) => true,
    };
    if op.kind().family() == Family::MemWal && !acting.is_query() {
        let is_owed = ops::mem_wal::recover(trial, op, !has_failed)?;
        let Some(expectation) = trial.model.expect(op).ok().filter(|_| is_owed) else {
            tally(trial, op, |it| it.executed += 1);
            return Ok(());
        };
        let second = attempt(trial, op, None);
        return conclude(trial, op, expectation, second)
            .map_err(|it| it.at("the retry after a fault"));
    }
    if !has_failed {
        conclude(trial, op, expectation, first)?;
        return if acting.is_query() {
            Ok(())
        } else {
            from_cold(trial)
        };
    }
    let has_landed = !acting.is_query() && find_state(trial, &expectation, first.start)?;
    // A commit has used up its staged work, whose files Lance may have removed.
    if has_landed || matches!(op, Op::Commit(_)) {
        tally(trial, op, |it| it.executed += 1);
        return Ok(());
    }
    let mut second = attempt(trial, op, None);
    if is_done_already(trial, op, &expectation, &second) {
        second.result = Ok(ops::Reported::new());
    }
    conclude(trial, op, expectation, second).map_err(|it| it.at("the retry after a fault"))
}

/// Whether the op that failed has had its effect all the same.
fn find_state(trial: &mut Trial, expectation: &Expectation, start: u64) -> Result<bool, Mismatch> {
    let mut dataset = trial.handle()?;
    trial
        .call(dataset.checkout_latest())
        .map_err(|it| it.in_check(Check::Recovery))?;
    trial.dataset = Some(dataset);
    let effects = outcome::success(expectation.clone()).unwrap_or_default();
    let has_landed =
        trial.version() > start && adopt(trial, effects, start, Check::Recovery, None).is_ok();
    if !has_landed {
        let verdict = verify::table(trial, Check::Recovery, None);
        verdict.map_err(|it| it.at("neither before nor after the op that failed"))?;
    }
    from_cold(trial).map(|()| has_landed)
}

/// The case keeps its own handle, whose caches the fault may have spoilt.
fn from_cold(trial: &mut Trial) -> Result<(), Mismatch> {
    let warm = trial.dataset.clone();
    let verdict = verify::reopened(trial);
    trial.dataset = warm;
    verdict.map_err(|it| it.at("a cold open after a fault"))
}

/// A tag is in no version, so only the retry's refusal shows that the first try changed it.
fn is_done_already(trial: &Trial, op: &Op, expectation: &Expectation, retry: &Attempt) -> bool {
    let (Err(Failure::Lance(kind, message)), Some(effect)) = (&retry.result, &expectation.success)
    else {
        return false;
    };
    let mut after = trial.model.clone();
    after.apply(effect.clone());
    let is_refused =
        |it: Expectation| it.success.is_none() && outcome::refusal(&it, *kind, message).is_ok();
    effect.table.is_none() && after.expect(op).is_ok_and(is_refused)
}
