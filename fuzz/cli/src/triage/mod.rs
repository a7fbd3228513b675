// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Turns artifacts into a short list of distinct, minimal bugs, within a time budget.
//!
//! New findings come first. Time that is left goes to shrinking a few hits on known bugs: one that
//! no longer matches the bug's trigger once it is minimal was another bug all along.

mod artifact;
mod board;
mod conclude;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::Trace;

pub use self::artifact::Artifact;
use self::board::{Board, Fate};
use crate::clock::Deadline;
use crate::console::{counted, note};
use crate::out::Out;
use crate::parallel;
use crate::reduce::{Failure, SEARCH_RUNS};
use crate::report::{Fuzzing, Summary};
use crate::suite::{self, Suite};
use crate::target::{Outcome, Target};

/// The time to shrink one finding: the least when many wait, and the most.
const SHRINK_TIME: [Duration; 2] = [Duration::from_secs(25), Duration::from_secs(120)];
/// The share of the budget that may go to hits on known bugs.
const AUDIT_SHARE: f64 = 0.5;

pub struct Triage<'a> {
    pub target: &'a Target,
    pub suite: &'a Suite,
    pub jobs: usize,
    pub time: Duration,
}

struct Session<'a> {
    triage: &'a Triage<'a>,
    artifacts: &'a [Artifact],
    board: Mutex<Board<'a>>,
    deadline: Deadline,
    audit_deadline: Deadline,
}

impl Triage<'_> {
    /// Triages the artifacts, and writes the bugs and the report into `out`.
    pub fn report(
        &self,
        artifacts: &[Artifact],
        mut fuzzing: Fuzzing,
        out: &Out,
    ) -> Result<Summary> {
        let start = Instant::now();
        let session = Session {
            triage: self,
            artifacts,
            board: Mutex::new(Board::new(self.suite, artifacts)),
            deadline: Deadline::after(self.time),
            audit_deadline: Deadline::after(self.time.mul_f64(AUDIT_SHARE)),
        };
        if !artifacts.is_empty() && !session.deadline.has_passed() {
            let time = humantime::format_duration(self.time);
            let count = counted(artifacts.len(), "artifact");
            note(format!("Triaging {count}, for at most {time}"));
        }
        if let Err(error) = parallel::on_threads(self.jobs, |_| session.work()) {
            fuzzing.problems.push(format!("triage failed: {error:#}"));
        }
        conclude::conclude(&session.board(), self.suite, fuzzing, start.elapsed(), out)
    }
}

impl<'a> Session<'a> {
    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) -> Result<()> {
        while !self.deadline.has_passed() {
            let Some(index) = self.board().next() else {
                break;
            };
            self.examine(index)?;
        }
        while !self.audit_deadline.has_passed() {
            let Some((index, bug)) = self.board().next_audit() else {
                break;
            };
            self.audit(index, bug)?;
        }
        Ok(())
    }

    fn examine(&self, index: usize) -> Result<()> {
        let artifact = &self.artifacts[index];
        let Some(failure) = self.replay(artifact, self.deadline)? else {
            let fate = &mut self.board().fates[index];
            if !self.deadline.has_passed() && *fate == Fate::Waiting {
                *fate = Fate::Unreproduced;
            }
            return Ok(());
        };
        if self.board().place(index, &failure.case, &failure.finding) {
            return Ok(());
        }
        let turns = self.board().waiting() / self.triage.jobs + 1;
        let time = self.deadline.left().div_f64(turns as f64);
        let time = time.clamp(SHRINK_TIME[0], SHRINK_TIME[1]);
        let failure = failure.shrunk(self.triage.target, time, self.deadline)?;
        self.record(index, failure, artifact.hidden_by.clone());
        Ok(())
    }

    fn audit(&self, index: usize, bug: String) -> Result<()> {
        let Some(failure) = self.replay(&self.artifacts[index], self.audit_deadline)? else {
            return Ok(());
        };
        let failure = failure.shrunk(self.triage.target, SHRINK_TIME[0], self.audit_deadline)?;
        if failure.is_minimal {
            self.board().audited += 1;
            self.record(index, failure, Some(bug));
        }
        Ok(())
    }

    fn record(&self, index: usize, failure: Failure, hidden_by: Option<String>) {
        let title = suite::default_title(&failure.case, &failure.finding);
        if self.board().place_shrunk(index, failure, hidden_by) {
            note(format!("  new: {title}"));
        }
    }

    /// Replays an artifact in fresh processes.
    fn replay(&self, artifact: &Artifact, deadline: Deadline) -> Result<Option<Failure>> {
        let recorded = artifact.recorded.as_ref().map(|finding| &finding.symptom);
        let target = match recorded {
            Some(Symptom::Hang) => &self.triage.target.impatient(),
            _ => self.triage.target,
        };
        let case = &artifact.case;
        // A known bug that comes first in one run says nothing about what the worker saw.
        let is_in_the_way = |finding: &Finding| {
            recorded.is_some_and(|it| *it != finding.symptom) && self.is_known(case, finding)
        };
        for run in 1..=SEARCH_RUNS {
            match target.run_fresh(case, deadline)? {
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
