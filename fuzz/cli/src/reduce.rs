// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reproduces, measures and shrinks a failing case, when Lance may fail only some of the time.
//!
//! The model's shrinker proposes smaller cases. Here they are tried in one serving process, as
//! often as the measured rate demands, and the result is confirmed in fresh processes.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::Case;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::shrink::{Verdict, shrink};
use lance_fuzz_model::symptom::Symptom;

use crate::baseline::{Baseline, Comparison, is_milder};
use crate::clock::Deadline;
use crate::target::{Outcome, Server, Target};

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
pub fn runs_for(rate: f64, miss: f64) -> u32 {
    match rate >= 1.0 {
        true => 1,
        false => ((miss.ln() / (1.0 - rate).ln()).ceil() as u32).clamp(1, MAX_RUNS),
    }
}

/// How many runs a case gets before it is said to pass.
pub fn runs_to_pass(rate: f64) -> u32 {
    runs_for(rate, MISS_CHANCE).max(MIN_RUNS)
}

/// Runs a case in fresh processes until it fails. Also returns the number of runs.
pub fn reproduce(
    target: &Target,
    case: &Case,
    max_runs: u32,
    deadline: Deadline,
) -> Result<(Outcome, u32)> {
    for run in 1..=max_runs {
        match target.run_fresh(case, deadline)? {
            Outcome::Passed => {}
            other => return Ok((other, run)),
        }
    }
    Ok((Outcome::Passed, max_runs))
}

/// A case that was seen to fail in a fresh process.
#[derive(Debug, Clone)]
pub struct Failure {
    pub case: Case,
    pub finding: Finding,
    pub failures: u32,
    pub runs: u32,
    /// Whether shrinking ended by itself, rather than for lack of time.
    pub is_minimal: bool,
}

impl Failure {
    pub fn new(mut case: Case, finding: Finding, runs: u32) -> Self {
        case.bug = None;
        Self {
            case,
            finding,
            failures: 1,
            runs,
            is_minimal: false,
        }
    }

    pub fn rate(&self) -> f64 {
        f64::from(self.failures) / f64::from(self.runs)
    }

    /// The same case, with its rate measured anew.
    pub fn measured(self, target: &Target, deadline: Deadline) -> Result<Self> {
        let measured = measure(target, &self.case, &self.finding.symptom, deadline)?;
        Ok(measured.unwrap_or(self))
    }

    /// Shrinks for up to `time`. Confirming the result may take until `deadline`.
    pub fn shrunk(self, target: &Target, time: Duration, deadline: Deadline) -> Result<Self> {
        self.shrunk_against(target, None, time, deadline)
    }

    /// Shrinks a failure that the baseline lacks, and never into one that it has. `None` if the
    /// smaller case could not be shown to differ.
    pub fn shrunk_apart(
        self,
        target: &Target,
        baseline: &Baseline,
        time: Duration,
        deadline: Deadline,
    ) -> Result<Option<Self>> {
        // The rest of the time is for the comparison.
        let shrunk_by = deadline.within(deadline.left().mul_f64(0.75));
        let small = self.shrunk_against(target, Some(&baseline.target), time, shrunk_by)?;
        let found = (&small.case, &small.finding);
        let comparison = baseline.compare(target, found, SEARCH_RUNS, deadline)?;
        Ok(matches!(comparison, Comparison::Differs(_)).then_some(small))
    }

    fn shrunk_against(
        self,
        target: &Target,
        baseline: Option<&Target>,
        time: Duration,
        deadline: Deadline,
    ) -> Result<Self> {
        if self.finding.symptom != Symptom::Hang {
            return self.shrunk_on(target, baseline, time, deadline);
        }
        let baseline = baseline.map(Target::impatient);
        let small =
            (self.clone()).shrunk_on(&target.impatient(), baseline.as_ref(), time, deadline)?;
        // A step that is only slow shrinks until it barely misses the short deadline.
        Ok(match target.run_fresh(&small.case, deadline)? {
            Outcome::Passed => self,
            _ => small,
        })
    }

    fn shrunk_on(
        mut self,
        target: &Target,
        baseline: Option<&Target>,
        time: Duration,
        deadline: Deadline,
    ) -> Result<Self> {
        let symptom = self.finding.symptom.clone();
        let mut probe = Probe {
            target,
            server: Some(Server::new(target)),
            baseline: baseline.map(Server::new),
            finding: self.finding.clone(),
            tries: shrink_tries(self.rate()),
            deadline: deadline.within(time.min(deadline.left().mul_f64(0.8))),
        };
        for _ in 0..MAX_ROUNDS {
            let smaller = probe.shrink(&self.case)?;
            let is_minimal = !probe.deadline.has_passed();
            match measure(target, &smaller, &symptom, deadline)? {
                Some(confirmed) => {
                    self = Self {
                        is_minimal,
                        ..confirmed
                    }
                }
                // It failed only because of what earlier cases had left in the process.
                None if is_minimal => {
                    probe.server = None;
                    continue;
                }
                None => break,
            }
            // A smaller case has fewer chances to fail, so it may need more tries than it got.
            if !is_minimal || shrink_tries(self.rate()) <= probe.tries {
                break;
            }
            probe.tries = shrink_tries(self.rate()) + 2;
        }
        Ok(self)
    }
}

fn shrink_tries(rate: f64) -> u32 {
    runs_for(rate, 0.02).min(MAX_SHRINK_TRIES)
}

/// `None` if no fresh process showed the symptom.
fn measure(
    target: &Target,
    case: &Case,
    symptom: &Symptom,
    deadline: Deadline,
) -> Result<Option<Failure>> {
    let enough = deadline.within(RATE_TIME);
    let (mut runs, mut failures, mut seen) = (0, 0, None);
    while runs < RATE_RUNS * if failures == runs { 1 } else { 2 } {
        match target.run_fresh(case, if seen.is_some() { enough } else { deadline })? {
            Outcome::Stopped => break,
            Outcome::Failed(finding) if finding.symptom == *symptom => {
                failures += 1;
                seen = Some(finding);
            }
            _ => {}
        }
        runs += 1;
    }
    Ok(seen.map(|finding| Failure {
        failures,
        ..Failure::new(case.clone(), *finding, runs)
    }))
}

/// The shrinker's predicate: does a case still show the symptom?
struct Probe<'a> {
    target: &'a Target,
    /// `None` to give each try a fresh process.
    server: Option<Server<'a>>,
    /// Must not fail on a candidate.
    baseline: Option<Server<'a>>,
    finding: Finding,
    tries: u32,
    deadline: Deadline,
}

impl Probe<'_> {
    fn shrink(&mut self, case: &Case) -> Result<Case> {
        let mut passed = HashSet::new();
        let mut broken = Ok(());
        let smaller = shrink(case, |candidate| {
            let digest = candidate.digest();
            if passed.contains(&digest) {
                return Verdict::Passes;
            }
            // The case at hand is known to fail, so bad luck must not end the search.
            let tries = if candidate == case {
                SEARCH_RUNS * 2
            } else {
                self.tries
            };
            let verdict = self.judge(candidate, tries).unwrap_or_else(|error| {
                broken = Err(error);
                Verdict::Stop
            });
            if matches!(verdict, Verdict::Passes) {
                passed.insert(digest);
            }
            verdict
        });
        broken.map(|()| smaller)
    }

    fn judge(&mut self, case: &Case, tries: u32) -> Result<Verdict> {
        for _ in 0..tries {
            let outcome = match &mut self.server {
                Some(server) => server.run(case, self.deadline)?,
                None => self.target.run_fresh(case, self.deadline)?,
            };
            match outcome {
                Outcome::Stopped => return Ok(Verdict::Stop),
                Outcome::Failed(finding) if self.is_the_same(&finding) => {
                    return self.unless_old(case, &finding);
                }
                _ => {}
            }
        }
        Ok(Verdict::Passes)
    }

    fn is_the_same(&self, finding: &Finding) -> bool {
        finding.symptom == self.finding.symptom
            && finding.clean_refusal == self.finding.clean_refusal
    }

    fn unless_old(&mut self, case: &Case, finding: &Finding) -> Result<Verdict> {
        if let Some(baseline) = &mut self.baseline {
            let mut case = case.clone();
            case.ops.truncate(finding.step + 1);
            for _ in 0..self.tries {
                match baseline.run(&case, self.deadline)? {
                    Outcome::Stopped => return Ok(Verdict::Stop),
                    Outcome::Failed(old) if !is_milder(&old, finding) => {
                        return Ok(Verdict::Passes);
                    }
                    _ => {}
                }
            }
        }
        Ok(Verdict::Fails { step: finding.step })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(1.0, 1)]
    #[case(0.5, 7)]
    #[case(0.1, 44)]
    #[case(0.001, MAX_RUNS)]
    fn a_rarer_bug_gets_more_runs(#[case] rate: f64, #[case] runs: u32) {
        assert_eq!(runs_for(rate, 0.01), runs);
    }
}
