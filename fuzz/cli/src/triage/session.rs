// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Carries out the board's jobs, on as many threads as there are.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::protocol::Build;
use lance_fuzz_model::trigger::Trace;

use super::board::{Board, Fate, Job};
use super::group::Judged;
use super::hits::Hit;
use super::{Artifact, Triage};
use crate::baseline::{Baseline, Comparison, OnBaseline, Signal};
use crate::clock::Deadline;
use crate::console::note;
use crate::reduce::{Failure, SEARCH_RUNS};
use crate::suite;
use crate::target::Outcome;

/// The time to shrink one finding: the least when many wait, and the most.
const SHRINK_TIME: [Duration; 2] = [Duration::from_secs(25), Duration::from_secs(120)];
/// Runs in which a muted finding must show again. There are many, and a common bug has others.
const HIT_RUNS: u32 = 4;

pub struct Session<'a> {
    triage: &'a Triage<'a>,
    build: Build,
    board: Mutex<Board<'a>>,
    deadline: Deadline,
}

impl<'a> Session<'a> {
    pub fn new(triage: &'a Triage<'a>, build: &Build, board: Board<'a>) -> Self {
        Self {
            triage,
            build: build.clone(),
            board: Mutex::new(board),
            deadline: Deadline::after(triage.time),
        }
    }

    pub fn into_board(self) -> Board<'a> {
        (self.board.into_inner()).unwrap_or_else(PoisonError::into_inner)
    }

    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn work(&self) -> Result<()> {
        while !self.deadline.has_passed() {
            let job = self.board().next();
            match job {
                Some(Job::Judge(index, artifact)) => self.judge(index, &artifact)?,
                Some(Job::Shrink(index, judged)) => self.shrink(index, *judged)?,
                Some(Job::Compare(hit)) => self.compare(hit)?,
                Some(Job::Audit(hit)) => self.audit(hit)?,
                None => break,
            }
        }
        Ok(())
    }

    fn judge(&self, index: usize, artifact: &Artifact) -> Result<()> {
        let Some(failure) = self.replay(artifact, SEARCH_RUNS)? else {
            if !self.deadline.has_passed() {
                self.board().place_unreproduced(index);
            }
            return Ok(());
        };
        let judged = Judged::old(failure, artifact.hidden_by.clone());
        let Some(mut judged) = self.against_baseline(judged, SEARCH_RUNS * 2)? else {
            return Ok(());
        };
        // Bad luck in a second comparison must not undo the first.
        if let Some(commits) = &artifact.regressed_in
            && judged.signal == Signal::Backlog
            && matches!(judged.on_baseline, None | Some(OnBaseline::TooRare))
        {
            (judged.signal, judged.commits) = (Signal::Regression, Some(commits.clone()));
        }
        self.board().place(index, judged);
        Ok(())
    }

    fn compare(&self, hit: Hit) -> Result<()> {
        let artifact = Self::artifact_of(&hit)?;
        let Some(finding) = artifact.recorded.clone() else {
            return Ok(());
        };
        if self.board().has_regression_like(&artifact.case, &finding) {
            self.board().hits_compared += 1;
            return Ok(());
        }
        let failure = Failure::new(artifact.case.clone(), finding, 1);
        let judged = Judged::old(failure, Some(hit.bug.clone()));
        let Some(judged) = self.against_baseline(judged, HIT_RUNS)? else {
            return Ok(());
        };
        let mut board = self.board();
        board.hits_compared += usize::from(judged.on_baseline != Some(OnBaseline::CannotRun));
        if judged.signal == Signal::Backlog {
            board.unaudited.push(hit);
        } else {
            let index = board.push(artifact, Fate::Waiting);
            board.place(index, judged);
        }
        Ok(())
    }

    /// `None` if the time ran out.
    fn against_baseline(&self, mut judged: Judged, patience: u32) -> Result<Option<Judged>> {
        let is_in_lance = judged.signal != Signal::Harness;
        let Some(baseline) = self.triage.baseline.filter(|_| is_in_lance) else {
            return Ok(Some(judged));
        };
        let found = (&judged.failure.case, &judged.failure.finding);
        let comparison = baseline.compare(self.triage.target, found, patience, self.deadline)?;
        let Some(on_baseline) = comparison.on_baseline() else {
            return Ok(None);
        };
        judged.on_baseline = Some(on_baseline);
        if let Comparison::Differs(failure) = comparison {
            judged.signal = baseline.signal_of_difference(&self.build, &failure.finding);
            judged.failure = *failure;
            self.accept_if_filed(baseline, &mut judged)?;
        }
        if judged.signal == Signal::Regression {
            judged.commits = Some(baseline.commits_to(&self.build));
        }
        Ok(Some(judged))
    }

    /// A change may file the bug that it brings. That bug's own case then passes on the baseline too.
    fn accept_if_filed(&self, baseline: &Baseline, judged: &mut Judged) -> Result<()> {
        let trace = Trace::of(&judged.failure.case);
        let finding = judged.failure.finding.clone();
        let bugs = self.triage.suite.resembling(&trace, &finding);
        for entry in bugs.filter(|entry| entry.mutes() && baseline.predates(entry)) {
            let own = Finding {
                step: entry.case.ops.len(),
                ..finding.clone()
            };
            let target = self.triage.target;
            let own = baseline.compare(target, (&entry.case, &own), SEARCH_RUNS, self.deadline)?;
            if matches!(own, Comparison::Differs(_)) {
                (judged.signal, judged.commits) = (Signal::Backlog, None);
            }
        }
        Ok(())
    }

    fn shrink(&self, index: usize, mut judged: Judged) -> Result<()> {
        let turns = self.board().waiting() / self.triage.jobs + 1;
        let time = self.deadline.left().div_f64(turns as f64);
        let time = time.clamp(SHRINK_TIME[0], SHRINK_TIME[1]);
        let (target, failure) = (self.triage.target, judged.failure.clone());
        let differs = judged.signal != Signal::Backlog && judged.on_baseline.is_some();
        judged.failure = match self.triage.baseline.filter(|_| differs) {
            Some(baseline) => {
                let small = failure.shrunk_apart(target, baseline, time, self.deadline)?;
                let Some(small) = small else { return Ok(()) };
                judged.failure = small;
                self.accept_if_filed(baseline, &mut judged)?;
                judged.failure
            }
            None => failure.shrunk(target, time, self.deadline)?,
        };
        self.record(index, judged);
        Ok(())
    }

    fn audit(&self, hit: Hit) -> Result<()> {
        let artifact = Self::artifact_of(&hit)?;
        let Some(failure) = self.replay(&artifact, HIT_RUNS)? else {
            return Ok(());
        };
        let failure = failure.shrunk(self.triage.target, SHRINK_TIME[0], self.deadline)?;
        if !failure.is_minimal {
            return Ok(());
        }
        let is_known = self.is_known(&failure.case, &failure.finding);
        let judged = Judged::old(failure, Some(hit.bug));
        if !is_known {
            let Some(judged) = self.against_baseline(judged, SEARCH_RUNS)? else {
                return Ok(());
            };
            let index = (hit.item).unwrap_or_else(|| self.board().push(artifact, Fate::Waiting));
            self.record(index, judged);
        }
        self.board().hits_shrunk += 1;
        Ok(())
    }

    fn artifact_of(hit: &Hit) -> Result<Artifact> {
        Ok(Artifact {
            weight: 0,
            ..Artifact::read(&hit.path)?
        })
    }

    fn record(&self, index: usize, judged: Judged) {
        let title = suite::default_title(&judged.failure.case, &judged.failure.finding);
        let signal = judged.signal;
        if self.board().place_shrunk(index, judged) {
            match self.triage.baseline {
                Some(_) => note(format!("  {signal}: {title}")),
                None => note(format!("  new: {title}")),
            }
        }
    }

    /// Replays an artifact in fresh processes.
    fn replay(&self, artifact: &Artifact, runs: u32) -> Result<Option<Failure>> {
        let recorded = artifact.recorded.as_ref().map(|finding| &finding.symptom);
        let target = match recorded {
            Some(symptom) => &self.triage.target.expecting(symptom),
            None => self.triage.target,
        };
        let case = &artifact.case;
        // A known bug that comes first in one run says nothing about what the worker saw.
        let is_in_the_way = |finding: &Finding| {
            recorded.is_some_and(|symptom| !symptom.is_like(&finding.symptom))
                && self.is_known(case, finding)
        };
        for run in 1..=runs {
            match target.run_fresh(case, self.deadline)? {
                Outcome::Stopped => break,
                Outcome::Failed(finding) if !is_in_the_way(&finding) => {
                    return Ok(Some(Failure::new(case.clone(), *finding, run)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn is_known(&self, case: &Case, finding: &Finding) -> bool {
        let suite = self.triage.suite;
        suite
            .explaining(Status::Open, &Trace::of(case), finding)
            .is_some()
    }
}
