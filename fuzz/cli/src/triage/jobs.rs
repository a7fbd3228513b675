// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Carries out the worklist's jobs. Several threads do so at once.

use parking_lot::Mutex;

use super::hits::Hit;
use super::worklist::{Job, Worklist};
use super::{Artifact, Candidate, Triage};
use crate::baseline::{Baseline, OnBaseline, Signal};
use crate::clock::unless_stopped;
use crate::prelude::*;
use crate::reduce::SEARCH_RUNS;

/// The time to shrink one finding, when many wait and when few do.
const MIN_SHRINK_TIME: Duration = Duration::from_secs(25);
const MAX_SHRINK_TIME: Duration = Duration::from_secs(120);
/// Runs in which a muted finding must show again. There are many, and a common bug has others.
const HIT_RUNS: u32 = 4;

/// Works until no job is left, or until `end`. A job that is cut short leaves its artifact as it was.
pub fn work(triage: &Triage, list: &Mutex<Worklist<'_>>, end: Deadline) -> Result<()> {
    let worker = Worker { triage, list, end };
    while !end.has_passed() {
        let job = list.lock().next();
        unless_stopped(match job {
            Some(Job::Replay(index, artifact)) => worker.replay(index, &artifact),
            Some(Job::Shrink(index, candidate)) => worker.shrink(index, *candidate),
            Some(Job::CompareHit(hit)) => worker.compare_hit(hit),
            Some(Job::ShrinkHit(hit)) => worker.shrink_hit(hit),
            None => break,
        })?;
    }
    Ok(())
}

struct Worker<'a, 'b> {
    triage: &'a Triage,
    list: &'a Mutex<Worklist<'b>>,
    end: Deadline,
}

impl Worker<'_, '_> {
    fn replay(&self, index: usize, artifact: &Artifact) -> Result<()> {
        let Some(failure) = self.reproduce(artifact, SEARCH_RUNS)? else {
            self.list.lock().place_unreproduced(index);
            return Ok(());
        };
        let mut bug = Candidate::new(failure, artifact.hidden_by.clone());
        self.compare(&mut bug, SEARCH_RUNS * 2)?;
        // Bad luck in a second comparison must not undo the first.
        let is_undecided = matches!(bug.comparison.on_baseline, None | Some(OnBaseline::TooRare));
        if artifact.regressed_in.is_some() && bug.is(Signal::Backlog) && is_undecided {
            bug.comparison.signal = Signal::Regression;
            bug.comparison.commits.clone_from(&artifact.regressed_in);
        }
        self.list.lock().place(index, bug);
        Ok(())
    }

    fn shrink(&self, index: usize, mut bug: Candidate) -> Result<()> {
        let turns = self.list.lock().waiting() / rayon::current_num_threads() + 1;
        let time = self.end.left().div_f64(turns as f64);
        let time = time.clamp(MIN_SHRINK_TIME, MAX_SHRINK_TIME);
        let target = &self.triage.target;
        let differs = !bug.is(Signal::Backlog) && bug.comparison.on_baseline.is_some();
        if let Some(baseline) = self.triage.baseline.as_ref().filter(|_| differs) {
            // The rest of the time is for comparing the smaller case.
            let (old, left) = (Some(&baseline.target), self.end.left());
            let end = self.end.within(left.mul_f64(0.75));
            bug.failure = bug.failure.shrunk(target, old, time, end)?;
            if !self.differs(baseline, bug.failure.clone())? {
                return Ok(());
            }
            self.excuse_if_filed(baseline, &mut bug)?;
        } else {
            bug.failure = bug.failure.shrunk(target, None, time, self.end)?;
        }
        self.record(index, bug)
    }

    fn compare_hit(&self, hit: Hit) -> Result<()> {
        let artifact = read_hit(&hit)?;
        let Some(finding) = &artifact.recorded else {
            return Ok(());
        };
        let is_reported = self.list.lock().groups.values().any(|bug| {
            bug.is_new && bug.is(Signal::Regression) && bug.explains(&artifact.case, finding)
        });
        if is_reported {
            self.list.lock().hits_to_compare.checked += 1;
            return Ok(());
        }
        let failure = Failure::new(&artifact.case, finding.clone(), 1);
        let mut bug = Candidate::new(failure, Some(hit.bug.clone()));
        self.compare(&mut bug, HIT_RUNS)?;
        let mut list = self.list.lock();
        let is_compared = bug.comparison.on_baseline != Some(OnBaseline::CannotRun);
        list.hits_to_compare.checked += usize::from(is_compared);
        if bug.is(Signal::Backlog) {
            list.hits_to_shrink.push(hit);
        } else {
            let index = list.push(artifact);
            list.place(index, bug);
        }
        Ok(())
    }

    fn shrink_hit(&self, hit: Hit) -> Result<()> {
        let artifact = read_hit(&hit)?;
        let Some(failure) = self.reproduce(&artifact, HIT_RUNS)? else {
            return Ok(());
        };
        let small = failure.shrunk(&self.triage.target, None, MIN_SHRINK_TIME, self.end)?;
        let is_checked = small.is_minimal;
        let known = self.triage.suite.known(&small.case, &small.finding);
        if is_checked && known.is_none() {
            let mut bug = Candidate::new(small, Some(hit.bug));
            self.compare(&mut bug, SEARCH_RUNS)?;
            let index = hit.item.unwrap_or_else(|| self.list.lock().push(artifact));
            self.record(index, bug)?;
        }
        self.list.lock().hits_to_shrink.checked += usize::from(is_checked);
        Ok(())
    }

    /// Replays an artifact in fresh processes.
    fn reproduce(&self, artifact: &Artifact, runs: u32) -> Result<Option<Failure>> {
        let (Triage { target, suite, .. }, case) = (self.triage, &artifact.case);
        let Some(recorded) = &artifact.recorded else {
            return target.fresh(self.end).reproduce(case, runs);
        };
        // A known bug that comes first in one run says nothing about what the worker saw.
        let mut runner = target.expecting(&recorded.symptom).fresh(self.end);
        runner.reproduce_if(case, runs, |seen| {
            recorded.symptom.is_like(&seen.symptom) || suite.known(case, seen).is_none()
        })
    }

    /// Compares a failure in Lance with the baseline, if there is one.
    fn compare(&self, bug: &mut Candidate, patience: u32) -> Result<()> {
        let (target, baseline) = (&self.triage.target, self.triage.baseline.as_ref());
        if let Some(baseline) = baseline.filter(|_| !bug.is(Signal::Harness)) {
            bug.comparison = baseline.compare(target, &mut bug.failure, patience, self.end)?;
            if bug.comparison.differs() {
                self.excuse_if_filed(baseline, bug)?;
            }
        }
        Ok(())
    }

    fn differs(&self, baseline: &Baseline, mut failure: Failure) -> Result<bool> {
        let comparison = baseline.compare(&self.triage.target, &mut failure, SEARCH_RUNS, self.end);
        Ok(comparison?.differs())
    }

    /// A change may file the bug that it brings. That bug's own case then passes on the baseline too.
    fn excuse_if_filed(&self, baseline: &Baseline, bug: &mut Candidate) -> Result<()> {
        let Failure { case, finding, .. } = &bug.failure;
        let entries = self.triage.suite.matching(case, finding);
        for entry in entries.filter(|entry| entry.mutes() && baseline.predates(entry)) {
            let at_the_end = Finding {
                step: entry.case.ops.len(),
                ..finding.clone()
            };
            if self.differs(baseline, Failure::new(&entry.case, at_the_end, 1))? {
                (bug.comparison.signal, bug.comparison.commits) = (Signal::Backlog, None);
            }
        }
        Ok(())
    }

    fn record(&self, index: usize, mut bug: Candidate) -> Result<()> {
        let Triage {
            target,
            baseline,
            locator,
            ..
        } = self.triage;
        bug.is_shrunk = true;
        if self.list.lock().place_if_explained(index, &bug) {
            return Ok(());
        }
        let old = baseline.as_ref().filter(|_| bug.comparison.differs());
        bug.cause = locator.cause(target, &bug.failure, old.map(|old| &old.target), self.end)?;
        let (title, signal) = (bug.failure.title(), bug.comparison.signal);
        if self.list.lock().place_shrunk(index, bug) {
            match self.triage.baseline {
                Some(_) => note(format!("  {signal:?}: {title}")),
                None => note(format!("  new: {title}")),
            }
        }
        Ok(())
    }
}

fn read_hit(hit: &Hit) -> Result<Artifact> {
    let mut artifact = Artifact::read(&hit.path)?;
    artifact.weight = 0;
    Ok(artifact)
}
