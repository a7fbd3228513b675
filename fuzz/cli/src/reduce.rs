// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Measures and shrinks a failing case, when Lance may fail only some of the time.
//!
//! The model's shrinker proposes smaller cases. Here they are tried in one reused process, as often
//! as the measured rate demands, and the result is confirmed in fresh processes.

use lance_fuzz_model::format::bug::Bug;
use lance_fuzz_model::triage::shrink::{Verdict, shrink};

use crate::baseline::is_milder;
use crate::clock::unless_stopped;
use crate::prelude::*;
use crate::target::Runner;

/// Fresh runs before a case with no recorded rate is said not to fail.
pub const SEARCH_RUNS: u32 = 12;
/// Fresh runs behind a recorded rate. Twice as many once one has passed.
const RATE_RUNS: u32 = 10;
/// A rate is measured on fewer runs when they take longer than this.
const RATE_TIME: Duration = Duration::from_secs(8);
/// The accepted chance of missing a bug which fails at its recorded rate.
pub const MISS_CHANCE: f64 = 0.001;
/// A rate of 1 comes from a few runs, and a case with no rate may be flaky too.
pub const MIN_RUNS: u32 = 3;
const MAX_RUNS: u32 = 100;
const MAX_SHRINK_TRIES: u32 = 12;
const MAX_ROUNDS: usize = 3;

/// How many runs miss a bug of this rate with at most this chance.
pub fn runs_for(rate: f64, miss_chance: f64) -> u32 {
    let runs = miss_chance.ln() / (1.0 - rate).ln();
    (runs.ceil() as u32).clamp(1, MAX_RUNS)
}

/// How many runs a case gets before it is said to pass.
pub fn runs_to_pass(rate: f64) -> u32 {
    runs_for(rate, MISS_CHANCE).max(MIN_RUNS)
}

/// The rate that a crash file records, or 1 for any other case.
pub fn recorded_rate(case: &Case) -> f64 {
    case.bug.as_ref().map_or(1.0, |bug| bug.rate)
}

/// A case that was seen to fail, in `failures` of `runs` runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    #[serde(with = "crate::files::case_text")]
    pub case: Case,
    pub finding: Finding,
    pub failures: u32,
    pub runs: u32,
    /// Whether shrinking ended by itself, rather than for lack of time.
    pub is_minimal: bool,
}

impl Failure {
    pub fn new(case: &Case, finding: Finding, runs: u32) -> Self {
        let mut case = case.clone();
        case.bug = None;
        Self {
            case,
            finding,
            failures: runs.min(1),
            runs,
            is_minimal: false,
        }
    }

    pub fn rate(&self) -> f64 {
        f64::from(self.failures) / f64::from(self.runs)
    }

    /// Measures how often `case` has this failure's symptom in fresh processes. `None` if never.
    pub fn measure(&self, case: &Case, target: &Target, end: Deadline) -> Result<Option<Self>> {
        let early_end = end.within(RATE_TIME);
        let (mut runs, mut failures, mut seen) = (0, 0, None);
        while runs < RATE_RUNS * if failures == runs { 1 } else { 2 } {
            let mut runner = target.fresh(if seen.is_some() { early_end } else { end });
            let Some(finding) = unless_stopped(runner.run(case))? else {
                break;
            };
            let finding = finding.filter(|finding| finding.symptom == self.finding.symptom);
            (runs, failures) = (runs + 1, failures + u32::from(finding.is_some()));
            seen = finding.or(seen);
        }
        Ok(seen.map(|finding| Self {
            failures,
            ..Self::new(case, finding, runs)
        }))
    }

    /// Shrinks for up to `time`, and never into a case that fails on `baseline`. Confirming the
    /// result may take until `end`.
    pub fn shrunk(
        &self,
        target: &Target,
        baseline: Option<&Target>,
        time: Duration,
        end: Deadline,
    ) -> Result<Self> {
        self.shrunk_outside(None, target, baseline, time, end)
    }

    /// The same, and never into a case that `bug` explains already.
    pub fn shrunk_outside(
        &self,
        bug: Option<&Bug>,
        target: &Target,
        baseline: Option<&Target>,
        time: Duration,
        end: Deadline,
    ) -> Result<Self> {
        let symptom = &self.finding.symptom;
        let quick = target.expecting(symptom);
        let search_end = end.within(time.min(end.left().mul_f64(0.8)));
        let mut shrinker = Shrinker {
            runner: quick.reused(search_end),
            baseline: baseline.map(|baseline| baseline.expecting(symptom).reused(search_end)),
            finding: &self.finding,
            bug,
            tries: self.shrink_tries(),
        };
        let mut best = self.clone();
        for _ in 0..MAX_ROUNDS {
            let smaller = shrinker.shrink(&best.case)?;
            let is_minimal = !search_end.has_passed();
            match self.measure(&smaller, &quick, end)? {
                Some(confirmed) => best = confirmed,
                // It failed only because of what earlier cases had left in the process.
                None if is_minimal => {
                    shrinker.runner = quick.fresh(search_end);
                    continue;
                }
                None => break,
            }
            best.is_minimal = is_minimal;
            // A smaller case has fewer chances to fail, so it may need more tries than it got.
            if !is_minimal || best.shrink_tries() <= shrinker.tries {
                break;
            }
            shrinker.tries = best.shrink_tries() + 2;
        }
        // A step that is only slow shrinks until it barely misses the short deadline.
        let is_only_slow = self.finding.kind == Kind::Hang
            && unless_stopped(target.fresh(end).run(&best.case))? == Some(None);
        Ok(if is_only_slow { self.clone() } else { best })
    }

    fn shrink_tries(&self) -> u32 {
        runs_for(self.rate(), 0.02).min(MAX_SHRINK_TRIES)
    }
}

/// Gives the model's shrinker its predicate: does a candidate still have the symptom?
struct Shrinker<'a> {
    runner: Runner,
    baseline: Option<Runner>,
    finding: &'a Finding,
    bug: Option<&'a Bug>,
    tries: u32,
}

impl Shrinker<'_> {
    fn shrink(&mut self, case: &Case) -> Result<Case> {
        let mut result = Ok(());
        let case = &case.on_release(files::release());
        let smaller = shrink(case, |candidate| {
            // The first case is known to fail, so bad luck must not end the search there.
            let tries = match candidate == case {
                true => SEARCH_RUNS * 2,
                false => self.tries,
            };
            self.verdict(candidate, tries).unwrap_or_else(|error| {
                result = Err(error);
                Verdict::Stop
            })
        });
        unless_stopped(result).map(|_| smaller)
    }

    fn verdict(&mut self, case: &Case, tries: u32) -> Result<Verdict> {
        let is_the_same = |seen: &Finding| {
            seen.symptom == self.finding.symptom
                && seen.clean_error == self.finding.clean_error
                && !self.bug.is_some_and(|bug| bug.explains_case(case, seen))
        };
        let Some(mut ours) = self.runner.reproduce_if(case, tries, is_the_same)? else {
            return Ok(Verdict::Passes);
        };
        let step = ours.finding.step;
        ours.case.ops.truncate(step + 1);
        let is_as_bad = |theirs: &Finding| !is_milder(theirs, &ours.finding);
        let old = match &mut self.baseline {
            Some(baseline) => baseline.reproduce_if(&ours.case, self.tries, is_as_bad)?,
            None => None,
        };
        Ok(old.map_or(Verdict::Fails { step }, |_| Verdict::Passes))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rarer_bug_gets_more_runs() {
        let runs = [1.0, 0.5, 0.1, 0.001].map(|rate| super::runs_for(rate, 0.01));
        assert_eq!(runs, [1, 7, 44, super::MAX_RUNS]);
    }
}
