// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Triage's bookkeeping: what to work on next, and which bug each artifact belongs to. No I/O.
//!
//! Shrinking is the costly part, so an artifact that a known bug or a shrunk case already explains
//! is placed without it. With a baseline, only a regression explains one that is not compared yet.

use lance_fuzz_model::format::bug::Status;

use super::hits::{Hit, Queue};
use super::{Artifact, Candidate, Triage};
use crate::baseline::Signal::{Backlog, Regression};
use crate::out::PENDING;
use crate::prelude::*;

#[derive(Debug, Clone)]
pub enum Stage {
    Waiting,
    /// An open bug explains it.
    Known(String),
    Unshrunk(Box<Candidate>),
    /// A key of [`Worklist::groups`].
    Grouped(usize),
    Unreproduced,
}

pub struct Item {
    pub artifact: Artifact,
    pub stage: Stage,
    /// A thread has taken the job for its stage.
    is_taken: bool,
}

pub enum Job {
    /// Replay an artifact, and compare it with the baseline.
    Replay(usize, Box<Artifact>),
    Shrink(usize, Box<Candidate>),
    /// Compare a muted finding with the baseline.
    CompareHit(Hit),
    /// Shrink a muted finding, to see whether it still looks like the known bug.
    ShrinkHit(Hit),
}

pub struct Worklist<'a> {
    pub triage: &'a Triage,
    pub items: Vec<Item>,
    /// The distinct bugs, each as its smallest case.
    pub groups: BTreeMap<usize, Candidate>,
    pub hits_to_compare: Queue,
    pub hits_to_shrink: Queue,
    /// How many replays (`true`) and shrinks each symptom has had.
    turns: BTreeMap<(bool, Option<Symptom>), usize>,
}

impl<'a> Worklist<'a> {
    pub fn new(triage: &'a Triage, artifacts: Vec<Artifact>, hits: &[Hit]) -> Self {
        let mut list = Self {
            triage,
            items: Vec::new(),
            groups: triage.memory.bugs.iter().cloned().enumerate().collect(),
            hits_to_compare: Queue::default(),
            hits_to_shrink: Queue::default(),
            turns: BTreeMap::new(),
        };
        for artifact in artifacts {
            let needs_replay = triage.baseline.is_some() || artifact.regressed_in.is_some();
            let recorded = artifact.located().filter(|_| !needs_replay).cloned();
            let failure = recorded.map(|finding| Failure::new(&artifact.case, finding, 1));
            let index = list.push(artifact);
            list.items[index].is_taken = false;
            if let Some(failure) = failure {
                list.place_if_explained(index, &Candidate::new(failure, None));
            }
        }
        let queue = match triage.baseline {
            Some(_) => &mut list.hits_to_compare,
            None => &mut list.hits_to_shrink,
        };
        hits.iter().for_each(|hit| queue.push(hit.clone()));
        list
    }

    /// Adds an artifact that the caller goes on to place, and returns its index.
    pub fn push(&mut self, artifact: Artifact) -> usize {
        self.items.push(Item {
            artifact,
            stage: Stage::Waiting,
            is_taken: true,
        });
        self.items.len() - 1
    }

    /// How many artifacts wait to be replayed or shrunk.
    pub fn waiting(&self) -> usize {
        let has_job = |item: &&Item| matches!(item.stage, Stage::Waiting | Stage::Unshrunk(_));
        let items = self.items.iter().filter(has_job);
        items.filter(|item| !item.is_taken).count()
    }

    /// The verdict comes first: with a baseline, everything is compared before backlog is shrunk.
    pub fn next(&mut self) -> Option<Job> {
        let is_urgent = |bug: &Candidate| self.triage.baseline.is_none() || bug.is(Regression);
        self.take(|stage| matches!(stage, Stage::Unshrunk(bug) if is_urgent(bug)))
            .or_else(|| self.take(|stage| matches!(stage, Stage::Waiting)))
            .or_else(|| self.hits_to_compare.pop().map(Job::CompareHit))
            .or_else(|| self.take(|stage| matches!(stage, Stage::Unshrunk(_))))
            .or_else(|| self.hits_to_shrink.pop().map(Job::ShrinkHit))
    }

    /// Takes the shortest artifact of the symptom that has had the fewest turns at its stage, so
    /// that one common bug cannot use up the time of the rare ones.
    fn take(&mut self, is_due: impl Fn(&Stage) -> bool) -> Option<Job> {
        let key = |item: &Item| {
            (
                matches!(item.stage, Stage::Waiting),
                item.artifact.symptom(),
            )
        };
        let items = self.items.iter_mut().enumerate();
        let (index, item) = items
            .filter(|(_, item)| !item.is_taken && is_due(&item.stage))
            .min_by_key(|(_, item)| (self.turns.get(&key(item)), item.artifact.case.ops.len()))?;
        *self.turns.entry(key(item)).or_default() += 1;
        item.is_taken = true;
        Some(match &item.stage {
            Stage::Unshrunk(candidate) => Job::Shrink(index, candidate.clone()),
            _ => Job::Replay(index, Box::new(item.artifact.clone())),
        })
    }

    /// Assigns an artifact to the bug that explains it, or else queues it for shrinking.
    pub fn place(&mut self, index: usize, candidate: Candidate) {
        if !self.place_if_explained(index, &candidate) {
            self.items[index].stage = Stage::Unshrunk(Box::new(candidate));
            self.items[index].is_taken = false;
        }
    }

    pub fn place_unreproduced(&mut self, index: usize) {
        let (item, suite) = (&mut self.items[index], &self.triage.suite);
        let (case, seen) = (&item.artifact.case, item.artifact.located());
        let known = seen.and_then(|seen| suite.known(case, seen));
        if let Stage::Waiting = item.stage {
            item.stage = known.map_or(Stage::Unreproduced, |bug| Stage::Known(bug.name.clone()));
        }
    }

    pub fn place_if_explained(&mut self, index: usize, candidate: &Candidate) -> bool {
        let Failure { case, finding, .. } = &candidate.failure;
        let item = &mut self.items[index];
        // If a known bug had already broken the state, the later step only noticed that.
        let (suite, probe) = (
            &self.triage.suite,
            candidate.cause.blame.as_ref().map(|blame| &blame.probe),
        );
        let known = suite
            .known(case, finding)
            .or_else(|| suite.known(&probe?.case, &probe?.finding));
        // No known bug explains a failure that the baseline lacks.
        if let Some(bug) = known.filter(|_| candidate.is(Backlog)) {
            item.stage = Stage::Known(bug.name.clone());
            if !candidate.is_shrunk {
                let path = item.artifact.path_in(&self.triage.out.join(PENDING));
                let hit = Hit::new(bug.name.clone(), finding.kind, path, Some(index));
                self.hits_to_shrink.push(hit);
            }
            return true;
        }
        let group = self.groups.iter().find(|(_, bug)| bug.includes(candidate));
        if let Some((key, _)) = group {
            item.stage = Stage::Grouped(*key);
        }
        group.is_some()
    }

    /// Assigns an artifact by its shrunk case. Returns whether that is a bug not seen before.
    pub fn place_shrunk(&mut self, index: usize, mut bug: Candidate) -> bool {
        if self.place_if_explained(index, &bug) {
            return false;
        }
        // The new group takes over the groups and the artifacts that it explains.
        let (key, mut is_new) = (self.next_key(), true);
        self.groups.retain(|_, other| {
            // An earlier night's regression keeps its own case and its own commits.
            let is_merged = (other.is_new || !bug.is(Regression)) && bug.includes(other);
            is_new &= !is_merged || other.is_new;
            !is_merged
        });
        let needs_no_comparison = self.triage.baseline.is_none() || bug.is(Regression);
        for item in &mut self.items {
            let (artifact, seen) = (&item.artifact, item.artifact.located());
            let matches = || seen.is_some_and(|seen| bug.explains(&artifact.case, seen));
            let is_settled = needs_no_comparison && artifact.regressed_in.is_none();
            let is_explained = match &item.stage {
                Stage::Grouped(old) => !self.groups.contains_key(old),
                Stage::Known(_) => false,
                Stage::Unshrunk(other) => bug.includes(other),
                Stage::Waiting => is_settled && matches(),
                Stage::Unreproduced => matches(),
            };
            if is_explained {
                item.stage = Stage::Grouped(key);
            }
        }
        bug.is_new = is_new;
        self.add_group(key, index, bug);
        is_new
    }

    /// With no time left to shrink them, the remaining failures are grouped by symptom alone.
    pub fn group_the_unshrunk(&mut self) {
        let items = self.items.iter().enumerate();
        let left = items.filter_map(|(index, item)| match &item.stage {
            Stage::Unshrunk(bug) => Some((index, (**bug).clone())),
            _ => None,
        });
        for (index, bug) in left.sorted_by_key(|(_, bug)| bug.failure.case.ops.len()) {
            // A regression must not hide behind one of an earlier night, which may be fixed first.
            let found = self.groups.iter().find(|(_, group)| {
                group.is(bug.comparison.signal)
                    && group.has_symptom_of(&bug.failure.finding)
                    && (group.is_new || !bug.is(Regression))
            });
            match found {
                Some((key, _)) => self.items[index].stage = Stage::Grouped(*key),
                None => self.add_group(self.next_key(), index, bug),
            }
        }
    }

    fn next_key(&self) -> usize {
        self.groups.last_key_value().map_or(0, |(key, _)| key + 1)
    }

    fn add_group(&mut self, key: usize, index: usize, mut bug: Candidate) {
        let (Failure { case, finding, .. }, suite) = (&bug.failure, &self.triage.suite);
        // A bug with this very case is no lookalike: it is the bug, and `add` would not file it twice.
        for entry in suite.matching(case, finding) {
            if entry.bug.status == Status::Open && entry.case.digest() != case.digest() {
                bug.lookalikes.push(entry.name.clone());
            }
        }
        if let Some(entry) = suite.known(case, finding) {
            bug.hidden_by = Some(entry.name.clone());
        }
        self.groups.insert(key, bug);
        self.items[index].stage = Stage::Grouped(key);
    }
}
