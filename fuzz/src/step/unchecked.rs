// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The baseline of `bench`: ops with no check. The model runs only to say what the next op means.

use lance_fuzz_model::Case;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::Op;

use super::{attempt, metered};
use crate::ops;
use crate::process::{panics, watchdog};
use crate::run::Outcome;
use crate::trial::{Failure, Trial};

/// The writes of the case, with every check off.
pub fn run(case: &Case) -> Outcome {
    let watch = watchdog::watch(case);
    let mut outcome = Outcome::default();
    match Trial::new(&case.settings) {
        Ok(mut trial) => {
            trial.is_checked = false;
            let mut steps = case.ops.iter().enumerate().inspect(|it| watch.step(it.0));
            steps.all(|(_, op)| step(&mut trial, op));
            outcome.stats = std::mem::take(&mut trial.stats);
        }
        Err(error) => outcome.finding = Some(Mismatch::harness(error).in_step(case, 0)),
    }
    // The checked run reports panics.
    panics::take();
    outcome.stats.cases = 1;
    outcome
}

/// Leaves a query out, and injects no fault. Returns whether the case can go on.
fn step(trial: &mut Trial, op: &Op) -> bool {
    if op.kind().is_query() {
        trial.model.rivals.pending = None;
        return true;
    }
    metered(trial, op, |trial| {
        let settled = trial.model.settled(op);
        let Ok(expectation) = settled.expect(op) else {
            return true;
        };
        if ops::history::settle(trial, &settled).is_err() {
            return false;
        }
        trial.model = settled;
        trial.stats.ops_checked += u64::from(!op.is_prefix());
        let attempt = attempt(trial, op, None);
        match (attempt.result, expectation.success) {
            (Ok(_), Some(effect)) => trial.apply(effect, attempt.start),
            (Err(Failure::Lance(..)), _) => {}
            (Ok(_), None) | (Err(Failure::Found(_)), _) => return false,
        }
        true
    })
}
