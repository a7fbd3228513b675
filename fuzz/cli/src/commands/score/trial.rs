// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One planted bug: which cases fail with it on, and what triage makes of them.

use lance_fuzz_protocol::planted::{PlantedBug, SWITCH_VAR};

use super::pool::Passing;
use super::{Args, Bench};
use crate::cause::Suspects;
use crate::out::{self, Out};
use crate::prelude::*;
use crate::reduce::runs_to_pass;
use crate::report::{Figures, State};
use crate::triage::{Candidate, Memory, Triage};

/// Runs in which a report's case must pass with the bug off, since some of Lance's own bugs are flaky.
const RUNS_WITHOUT: u32 = 4;
const MAX_RUNS_WITHOUT: u32 = 20;

#[derive(Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub bug: PlantedBug,
    /// The cases that reach it.
    pub reached_by: usize,
    pub tried: usize,
    pub failing: usize,
    /// What the cases up to the first failing one take together.
    pub cpu_seconds_to_find: Option<f64>,
    /// Failing cases that count as a known bug, in a worker or in triage.
    pub muted: u64,
    /// Titles, the report with the most cases first.
    pub reports: Vec<String>,
    /// Where the planted function is among the suspects of the first report, from 1.
    pub rank: Option<usize>,
    /// Every failure in those reports.
    #[serde(skip)]
    pub candidates: Vec<Candidate>,
}

impl Trial {
    pub fn run(bug: &PlantedBug, bench: &Bench, args: &Args) -> Result<Self> {
        let target = bench
            .target
            .clone()
            .with_env(SWITCH_VAR, bug.number.to_string());
        let reaches = |case: &Passing| case.reached.contains(&bug.number);
        let mut trial = Self {
            bug: bug.clone(),
            reached_by: bench.pool.iter().filter(|case| reaches(case)).count(),
            tried: 0,
            failing: 0,
            cpu_seconds_to_find: None,
            muted: 0,
            reports: Vec::new(),
            rank: None,
            candidates: Vec::new(),
        };
        let [mut on, mut off] = [&target, &bench.target].map(|side| side.reused(Deadline::NEVER));
        let (mut found, mut cpu_seconds, mut misses) = (Vec::new(), 0.0, 0);
        for passing in &bench.pool {
            cpu_seconds += passing.cpu_seconds;
            if !reaches(passing) {
                continue;
            }
            if misses == args.tries || trial.failing == args.failures {
                break;
            }
            (trial.tried, misses) = (trial.tried + 1, misses + 1);
            let mut case = files::parse_text(&passing.text)?;
            let Some(finding) = on.run(&case)? else {
                continue;
            };
            case.ops.truncate(finding.step + 1);
            // A case that looks like a flaky known bug must pass more often with ours off.
            let known = bench.suite.known(&case, &finding);
            let runs = known.map_or(1, |entry| {
                runs_to_pass(entry.bug.rate).min(MAX_RUNS_WITHOUT)
            });
            if off.reproduce(&case, runs)?.is_some() {
                continue;
            }
            (trial.failing, misses) = (trial.failing + 1, misses - 1);
            trial.cpu_seconds_to_find.get_or_insert(cpu_seconds);
            match known {
                Some(_) => trial.muted += 1,
                None => found.push(Artifact::new(case, Some(finding))),
            }
        }
        if !found.is_empty() && !args.no_triage {
            trial.triage(found, target, bench, args)?;
        }
        Ok(trial)
    }

    /// As after a campaign with no baseline.
    fn triage(
        &mut self,
        found: Vec<Artifact>,
        target: Target,
        bench: &Bench,
        args: &Args,
    ) -> Result<()> {
        let out = Out::open(&bench.out.join(out::BUGS).join(self.bug.number.to_string()))?;
        for artifact in &found {
            artifact.store(&out.join(out::PENDING))?;
        }
        let figures = Figures::new(&target);
        let triage = Triage {
            target,
            baseline: None,
            suite: bench.suite.clone(),
            memory: Memory::default(),
            locator: bench.locator.clone(),
            out,
        };
        let one_job = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let summary = one_job.install(|| triage.run(found, figures, args.triage_time))?;
        ensure!(
            summary.run.problems.is_empty(),
            summary.run.problems.join("\n")
        );
        self.muted += summary.run.stats.known_hits.values().sum::<u64>();
        let mut off = bench.target.reused(Deadline::NEVER);
        for report in summary
            .findings
            .into_iter()
            .sorted_by_key(|report| std::cmp::Reverse(report.artifacts))
        {
            // Shrinking may have ended in one of Lance's own bugs.
            if report.state != State::Unreproduced
                && off
                    .reproduce(&report.bug.failure.case, RUNS_WITHOUT)?
                    .is_none()
            {
                if self.reports.is_empty() {
                    self.rank = rank(&self.bug, &report.bug.cause.suspects);
                }
                self.reports.push(report.bug.failure.title());
                self.candidates
                    .extend([report.bug].into_iter().chain(report.also));
            }
        }
        Ok(())
    }
}

fn rank(bug: &PlantedBug, suspects: &Suspects) -> Option<usize> {
    let position = suspects.0.iter().position(|suspect| {
        suspect.file == bug.file
            && suspect.function.rsplit("::").next() == Some(&bug.function)
            && bug.function_lines.contains(&(suspect.line as usize))
    });
    position.map(|position| position + 1)
}
