// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tells whether a failure is new in the build under test, when Lance may fail only some of the time.
//!
//! The two builds take turns, each in a fresh process, so that a busy machine slows both alike.
//! One failure of the baseline settles that the bug is old. It is new once the failures here are
//! too many for chance: Fisher's exact test, against no failure in as many runs of the baseline.

use anyhow::Result;
use lance_fuzz_model::Case;
use lance_fuzz_model::finding::{Finding, Kind};
use serde::{Deserialize, Serialize};
use strum::Display;

use super::Baseline;
use crate::clock::Deadline;
use crate::reduce::Failure;
use crate::target::{Outcome, Target};

/// Far below one in 1,000, since one old bug may be compared many times in a run.
const CHANCE: f64 = 1e-5;
/// Enough for a regression that shows in one run of ten.
const MOST_TURNS: u32 = 250;

#[derive(Debug)]
pub enum Comparison {
    /// The baseline fails too, in a way that is no milder.
    Old,
    /// The baseline passes, or fails in a milder way. The case ends at the failing step.
    Differs(Box<Failure>),
    /// The case did not fail again here, or too seldom to tell.
    TooRare,
    /// The baseline has no means to run the case.
    Unknown,
    Stopped,
}

/// A comparison, as a report gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum OnBaseline {
    #[strum(to_string = "the baseline fails too")]
    Fails,
    #[strum(to_string = "the baseline passes, or fails in a milder way")]
    Passes,
    #[strum(to_string = "it fails too seldom to be compared")]
    TooRare,
    #[strum(to_string = "the baseline cannot run the case")]
    CannotRun,
}

impl Comparison {
    /// `None` if it was stopped.
    pub fn on_baseline(&self) -> Option<OnBaseline> {
        match self {
            Self::Old => Some(OnBaseline::Fails),
            Self::Differs(_) => Some(OnBaseline::Passes),
            Self::TooRare => Some(OnBaseline::TooRare),
            Self::Unknown => Some(OnBaseline::CannotRun),
            Self::Stopped => None,
        }
    }
}

/// Whether the baseline's finding is no excuse for ours. One at an earlier step is an excuse, since
/// the baseline never came to ours.
pub fn is_milder(theirs: &Finding, ours: &Finding) -> bool {
    theirs.kind < ours.kind && theirs.step >= ours.step
}

/// The chance that all failures fall on our side, if both builds have the same bug.
fn chance(turns: u32, failures: u32) -> f64 {
    let share = |taken| f64::from(turns - taken) / f64::from(2 * turns - taken);
    (0..failures).map(share).product()
}

impl Baseline {
    /// Gives up if the first `patience` runs of `target` do not show the finding.
    pub fn compare(
        &self,
        target: &Target,
        (case, finding): (&Case, &Finding),
        patience: u32,
        deadline: Deadline,
    ) -> Result<Comparison> {
        let mut case = case.clone();
        case.ops.truncate(finding.step + 1);
        let [theirs, ours] = [&self.target, target].map(|side| side.expecting(&finding.symptom));
        let mut failures = 0;
        for turns in 1..=MOST_TURNS {
            match theirs.run_fresh(&case, deadline)? {
                Outcome::Stopped => return Ok(Comparison::Stopped),
                Outcome::Passed => {}
                Outcome::Failed(old) if old.kind == Kind::HarnessFault => {
                    return Ok(Comparison::Unknown);
                }
                Outcome::Failed(old) if is_milder(&old, finding) => {}
                Outcome::Failed(_) => return Ok(Comparison::Old),
            }
            match ours.run_fresh(&case, deadline)? {
                Outcome::Stopped => return Ok(Comparison::Stopped),
                Outcome::Failed(seen) if seen.symptom.is_like(&finding.symptom) => {
                    failures += 1;
                    if chance(turns, failures) < CHANCE {
                        return Ok(Comparison::Differs(Box::new(Failure {
                            failures,
                            ..Failure::new(case, *seen, turns)
                        })));
                    }
                }
                _ if failures == 0 && turns >= patience => break,
                _ => {}
            }
        }
        Ok(Comparison::TooRare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exact chance of the verdict "differs", for builds that fail at these rates.
    fn chance_of_a_difference(their_rate: f64, our_rate: f64) -> f64 {
        let (mut undecided, mut decided) = (vec![1.0], 0.0);
        for turns in 1..=MOST_TURNS {
            let mut next = vec![0.0; undecided.len() + 1];
            for (failures, weight) in (0..).zip(&undecided) {
                let weight = weight * (1.0 - their_rate);
                next[failures as usize] += weight * (1.0 - our_rate);
                match chance(turns, failures + 1) < CHANCE {
                    true => decided += weight * our_rate,
                    false => next[failures as usize + 1] += weight * our_rate,
                }
            }
            next.truncate(20);
            undecided = next;
        }
        decided
    }

    #[test]
    fn an_old_bug_of_any_rate_is_called_new_less_than_once_in_100_000() {
        for percent in 1..=100 {
            let rate = f64::from(percent) / 100.0;
            assert!(chance_of_a_difference(rate, rate) < 1e-5, "{percent}%");
        }
    }

    #[test]
    fn a_regression_that_shows_in_one_run_of_ten_is_told() {
        assert!(chance_of_a_difference(0.0, 0.1) > 0.95);
    }

    #[test]
    fn a_steady_regression_takes_ten_turns() {
        assert!(chance(9, 9) > CHANCE && chance(10, 10) < CHANCE);
    }
}
