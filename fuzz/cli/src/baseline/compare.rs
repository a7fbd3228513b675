// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tells whether a failure is new in the build under test, when Lance may fail only some of the time.
//!
//! The two builds take turns, each in a fresh process, so that a busy machine slows both alike.
//! One failure of the baseline settles that the bug is old. It is new once the failures here are
//! too many for chance: Fisher's exact test, against no failure in as many runs of the baseline.

use super::Baseline;
use crate::prelude::*;

/// Far below one in 1,000, since one old bug may be compared many times in a run.
const MAX_CHANCE: f64 = 1e-5;
/// Enough for a regression that shows in one run of ten.
const MAX_TURNS: u32 = 250;

/// What a finding means to a maintainer, the most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// It passes on the baseline.
    Regression,
    /// Nothing shows that the change is to blame.
    Backlog,
    /// Lance now cleanly refuses a request that the baseline takes.
    Changed,
    /// The fuzzer or its set-up broke.
    Harness,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnBaseline {
    /// In a way that is no milder.
    Fails,
    /// Or fails in a milder way.
    Passes,
    /// The case did not fail again here, or too seldom to tell.
    TooRare,
    CannotRun,
}

/// The last Lance without a regression and the first with it: commits, or else versions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commits {
    pub good: String,
    pub bad: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub signal: Signal,
    pub on_baseline: Option<OnBaseline>,
    /// For a regression.
    pub commits: Option<Commits>,
}

impl Comparison {
    /// For a finding that has not been compared with a baseline.
    pub fn none(finding: &Finding) -> Self {
        Self {
            signal: match finding.kind {
                Kind::HarnessFault => Signal::Harness,
                _ => Signal::Backlog,
            },
            on_baseline: None,
            commits: None,
        }
    }

    pub fn differs(&self) -> bool {
        self.on_baseline == Some(OnBaseline::Passes)
    }
}

/// Whether the baseline's finding does not excuse ours. One at an earlier step does, since the
/// baseline never reached our step.
pub fn is_milder(theirs: &Finding, ours: &Finding) -> bool {
    theirs.kind < ours.kind && theirs.step >= ours.step
}

/// The chance that all failures fall on our side, if both builds have the same bug.
fn chance(turns: u32, failures: u32) -> f64 {
    let share = |taken| f64::from(turns - taken) / f64::from(2 * turns - taken);
    (0..failures).map(share).product()
}

impl Baseline {
    /// Gives up if the first `patience` runs of `target` do not show the finding. If the builds
    /// differ, `failure` is cut at its failing step, and gets the rate that was measured here.
    pub fn compare(
        &self,
        target: &Target,
        failure: &mut Failure,
        patience: u32,
        deadline: Deadline,
    ) -> Result<Comparison> {
        let mut comparison = Comparison::none(&failure.finding);
        let runners = [&self.target, target].map(|side| side.expecting(&failure.finding.symptom));
        let [mut theirs, mut ours] = runners.map(|side| side.fresh(deadline));
        let mut case = failure.case.clone();
        case.ops.truncate(failure.finding.step + 1);
        let (mut turns, mut failures) = (0, 0);
        comparison.on_baseline = Some(loop {
            if turns == MAX_TURNS || failures == 0 && turns >= patience {
                break OnBaseline::TooRare;
            }
            turns += 1;
            match theirs.run(&case)? {
                Some(old) if old.kind == Kind::HarnessFault => break OnBaseline::CannotRun,
                Some(old) if !is_milder(&old, &failure.finding) => break OnBaseline::Fails,
                _ => {}
            }
            let is_alike = |seen: &Finding| seen.symptom.is_like(&failure.finding.symptom);
            if let Some(seen) = ours.run(&case)?.filter(is_alike) {
                failures += 1;
                if chance(turns, failures) < MAX_CHANCE {
                    *failure = Failure::new(&case, seen, turns);
                    failure.failures = failures;
                    break OnBaseline::Passes;
                }
            }
        });
        let is_proven = comparison.differs() && self.has_fuzzer_of(target);
        if is_proven && failure.finding.clean_error.is_some() {
            comparison.signal = Signal::Changed;
        } else if is_proven {
            let builds = [self.target.build.clone(), target.build.clone()];
            let [good, bad] = builds.map(|build| build.lance_commit.unwrap_or(build.lance_version));
            comparison.signal = Signal::Regression;
            comparison.commits = Some(Commits { good, bad });
        }
        Ok(comparison)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exact chance of the verdict "differs", for builds that fail at these rates.
    fn chance_of_a_difference(their_rate: f64, our_rate: f64) -> f64 {
        let (mut undecided, mut decided) = (vec![1.0], 0.0);
        for turns in 1..=MAX_TURNS {
            let mut next = vec![0.0; undecided.len() + 1];
            for (failures, weight) in (0..).zip(&undecided) {
                let weight = weight * (1.0 - their_rate);
                next[failures as usize] += weight * (1.0 - our_rate);
                match chance(turns, failures + 1) < MAX_CHANCE {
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
    fn a_steady_regression_takes_ten_turns_and_one_in_ten_runs_is_found_too() {
        assert!(chance(9, 9) > MAX_CHANCE && chance(10, 10) < MAX_CHANCE);
        assert!(chance_of_a_difference(0.0, 0.1) > 0.95);
    }
}
