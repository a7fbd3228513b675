// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The baseline of `bench`: ops with no check. The model runs only to say what the next op means.

use super::{attempt, metered};
use crate::ops;
use crate::prelude::*;
use crate::process::{panics, watchdog};
use crate::run::Outcome;

/// The writes of the case, with every check off.
pub fn run(case: &Case) -> Outcome {
    let watch = watchdog::watch(case);
    let mut outcome = Outcome::default();
    match Harness::new(&case.settings) {
        Ok(mut harness) => {
            harness.is_checked = false;
            case.ops.iter().enumerate().all(|(number, op)| {
                watch.step(number);
                step(&mut harness, op)
            });
            outcome.stats = std::mem::take(&mut harness.stats);
        }
        Err(error) => outcome.finding = Some(Mismatch::harness(error).in_step(case, 0)),
    }
    // The checked run reports panics.
    panics::take();
    outcome.stats.cases = 1;
    outcome
}

/// Leaves a query out, and injects no fault. Returns whether the case can go on.
fn step(harness: &mut Harness, op: &Op) -> bool {
    if op.kind().is_query() {
        harness.model.concurrency.pending = None;
        return true;
    }
    metered(harness, op, |harness| {
        let settled = harness.model.settled(op);
        let Ok(expectation) = settled.expect(op) else {
            return true;
        };
        if ops::refs::settle(harness, &settled).is_err() {
            return false;
        }
        harness.model = settled;
        harness.stats.ops_checked += u64::from(!op.is_prefix());
        let attempt = attempt(harness, op, None);
        match (attempt.result, expectation.success) {
            (Ok(_), Some(effect)) => harness.apply(effect, attempt.start),
            (Err(Failure::Lance(..)), _) => {}
            (Ok(_), None) | (Err(Failure::Found(_)), _) => return false,
        }
        true
    })
}
