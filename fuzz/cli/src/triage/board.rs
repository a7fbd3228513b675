// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Triage's bookkeeping: what to work on next, and which bug each artifact belongs to. No I/O.
//!
//! Shrinking is the costly part, so an artifact that a known bug or a shrunk case already explains
//! is placed without it. With a baseline, only a regression explains one that is not compared yet.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use lance_fuzz_model::Case;
use lance_fuzz_model::bug::{Signature, Status};
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::Trace;

use super::Artifact;
use super::group::{Group, Judged};
use super::hits::{Hit, Queue};
use crate::baseline::Signal;
use crate::reduce::Failure;
use crate::suite::Suite;

#[derive(Debug, Clone)]
pub enum Fate {
    Waiting,
    Known(String),
    Unshrunk(Box<Judged>),
    /// A key of [`Board::groups`].
    Group(usize),
    Unreproduced,
}

pub struct Item {
    pub artifact: Arc<Artifact>,
    pub fate: Fate,
}

pub enum Job {
    /// Replay an artifact, and compare it with the baseline.
    Judge(usize, Arc<Artifact>),
    Shrink(usize, Box<Judged>),
    /// Compare a muted finding with the baseline.
    Compare(Hit),
    /// Shrink a muted finding, to see whether it still looks like the known bug.
    Audit(Hit),
}

pub struct Board<'a> {
    suite: &'a Suite,
    has_baseline: bool,
    /// Where the artifacts' files are.
    pending: PathBuf,
    pub items: Vec<Item>,
    pub groups: BTreeMap<usize, Group>,
    unjudged: Vec<usize>,
    unshrunk: Vec<usize>,
    pub uncompared: Queue,
    pub unaudited: Queue,
    pub hits_compared: usize,
    pub hits_shrunk: usize,
    turns: BTreeMap<(bool, Option<Symptom>), usize>,
}

impl<'a> Board<'a> {
    pub fn new(suite: &'a Suite, has_baseline: bool, pending: PathBuf, old: &[Group]) -> Self {
        Self {
            suite,
            has_baseline,
            pending,
            items: Vec::new(),
            groups: old.iter().cloned().enumerate().collect(),
            unjudged: Vec::new(),
            unshrunk: Vec::new(),
            uncompared: Queue::default(),
            unaudited: Queue::default(),
            hits_compared: 0,
            hits_shrunk: 0,
            turns: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, artifact: Artifact) {
        let recorded = artifact.located().cloned();
        let failure = recorded.map(|finding| Failure::new(artifact.case.clone(), finding, 1));
        let needs_replay = self.has_baseline || artifact.regressed_in.is_some();
        let index = self.push(artifact, Fate::Waiting);
        let judged = failure.map(|failure| Judged::old(failure, None));
        if needs_replay || !judged.is_some_and(|judged| self.is_placed(index, &judged)) {
            self.unjudged.push(index);
        }
    }

    pub fn add_hit(&mut self, hit: Hit) {
        match self.has_baseline {
            true => self.uncompared.push(hit),
            false => self.unaudited.push(hit),
        }
    }

    pub fn push(&mut self, artifact: Artifact, fate: Fate) -> usize {
        let artifact = Arc::new(artifact);
        self.items.push(Item { artifact, fate });
        self.items.len() - 1
    }

    pub fn waiting(&self) -> usize {
        self.unjudged.len() + self.unshrunk.len()
    }

    /// The verdict comes first: with a baseline, all is compared before any backlog is shrunk.
    pub fn next(&mut self) -> Option<Job> {
        let has_baseline = self.has_baseline;
        self.next_to_shrink(|signal| !has_baseline || signal == Signal::Regression)
            .or_else(|| self.next_to_judge())
            .or_else(|| self.uncompared.pop().map(Job::Compare))
            .or_else(|| self.next_to_shrink(|_| true))
            .or_else(|| self.unaudited.pop().map(Job::Audit))
    }

    fn next_to_judge(&mut self) -> Option<Job> {
        let index = self.take_turn(false, self.unjudged.clone())?;
        self.unjudged.retain(|other| *other != index);
        Some(Job::Judge(index, self.items[index].artifact.clone()))
    }

    fn next_to_shrink(&mut self, is_due: impl Fn(Signal) -> bool) -> Option<Job> {
        let mut due = self.unshrunk.clone();
        due.retain(|index| {
            self.judged(*index)
                .is_some_and(|judged| is_due(judged.signal))
        });
        let index = self.take_turn(true, due)?;
        self.unshrunk.retain(|other| *other != index);
        Some(Job::Shrink(index, Box::new(self.judged(index)?.clone())))
    }

    fn judged(&self, index: usize) -> Option<&Judged> {
        match &self.items[index].fate {
            Fate::Unshrunk(judged) => Some(judged),
            _ => None,
        }
    }

    /// The shortest artifact of the symptom that has had the fewest turns at this stage, so that
    /// one common bug cannot use up the time of the rare ones.
    fn take_turn(&mut self, is_shrinking: bool, candidates: Vec<usize>) -> Option<usize> {
        let key = |index: usize| {
            let recorded = self.items[index].artifact.recorded.as_ref();
            (
                is_shrinking,
                recorded.map(|finding| finding.symptom.clone()),
            )
        };
        let index = candidates.into_iter().min_by_key(|index| {
            let ops = self.items[*index].artifact.case.ops.len();
            (self.turns.get(&key(*index)), ops)
        })?;
        *self.turns.entry(key(index)).or_default() += 1;
        Some(index)
    }

    /// Assigns an artifact to the bug that explains it, or else has it shrunk.
    pub fn place(&mut self, index: usize, judged: Judged) {
        if !self.is_placed(index, &judged) {
            self.items[index].fate = Fate::Unshrunk(Box::new(judged));
            self.unshrunk.push(index);
        }
    }

    pub fn place_unreproduced(&mut self, index: usize) {
        let artifact = self.items[index].artifact.clone();
        let bug = artifact
            .located()
            .and_then(|seen| self.known(&artifact.case, seen));
        if let fate @ Fate::Waiting = &mut self.items[index].fate {
            *fate = bug.map_or(Fate::Unreproduced, Fate::Known);
        }
    }

    fn is_placed(&mut self, index: usize, judged: &Judged) -> bool {
        let Some(fate) = self.explanation(judged) else {
            return false;
        };
        if let Fate::Known(bug) = &fate {
            let name = format!("{}.ron", self.items[index].artifact.digest);
            self.unaudited.push(Hit {
                bug: bug.clone(),
                kind: judged.failure.finding.kind,
                path: self.pending.join(name),
                item: Some(index),
            });
        }
        self.items[index].fate = fate;
        true
    }

    /// Assigns an artifact by its shrunk case. Returns whether that is a bug not seen before.
    pub fn place_shrunk(&mut self, index: usize, judged: Judged) -> bool {
        if let Some(fate) = self.explanation(&judged) {
            self.items[index].fate = fate;
            return false;
        }
        let signature = Signature::of(&judged.failure.case, &judged.failure.finding);
        let mut group = self.group(judged, Some(signature));
        let key = self.next_key();
        self.absorb(key, &mut group);
        self.items[index].fate = Fate::Group(key);
        let is_new = group.is_new;
        self.groups.insert(key, group);
        is_new
    }

    /// With no time to shrink them, the failures that are left are grouped by symptom alone.
    pub fn group_the_unshrunk(&mut self) {
        let mut left: Vec<_> = (0..self.items.len())
            .filter_map(|index| Some((index, self.judged(index)?.clone())))
            .collect();
        left.sort_by_key(|(_, judged)| judged.failure.case.ops.len());
        for (index, judged) in left {
            let is_alike = |group: &Group| {
                let symptom = &group.judged.failure.finding.symptom;
                group.judged.signal == judged.signal
                    && symptom.is_like(&judged.failure.finding.symptom)
            };
            // A regression must not hide behind one of an earlier night, which may be fixed first.
            let may_hold = |group: &Group| group.is_new || judged.signal != Signal::Regression;
            let mut groups = self.groups.iter();
            let found = groups.find(|(_, group)| is_alike(group) && may_hold(group));
            let key = found.map(|(key, _)| *key).unwrap_or_else(|| {
                let key = self.next_key();
                self.groups.insert(key, self.group(judged, None));
                key
            });
            self.items[index].fate = Fate::Group(key);
        }
    }

    /// Whether a regression that is already shrunk accounts for the finding.
    pub fn has_regression_like(&self, case: &Case, finding: &Finding) -> bool {
        self.groups.values().any(|group| {
            group.is_new
                && group.judged.signal == Signal::Regression
                && group.explains(case, finding)
        })
    }

    fn next_key(&self) -> usize {
        self.groups.last_key_value().map_or(0, |(key, _)| key + 1)
    }

    fn group(&self, mut judged: Judged, signature: Option<Signature>) -> Group {
        let Failure { case, finding, .. } = &judged.failure;
        let trace = Trace::of(case);
        let lookalikes = self.suite.resembling(&trace, finding);
        // A bug with this very case is no lookalike: it is the bug, and `add` would not file it twice.
        let lookalikes = lookalikes.filter(|entry| {
            entry.bug.status == Status::Open && entry.case.digest() != case.digest()
        });
        let lookalikes = lookalikes.map(|entry| entry.name.clone()).collect();
        judged.hidden_by = self.known(case, finding).or(judged.hidden_by);
        Group {
            judged,
            signature,
            is_new: true,
            lookalikes,
        }
    }

    /// Gives a new group the groups and the artifacts that it explains.
    fn absorb(&mut self, key: usize, group: &mut Group) {
        let signal = group.judged.signal;
        let mut is_new = true;
        self.groups.retain(|_, other| {
            // An earlier night's regression keeps its own case and its own commits.
            let is_absorbed =
                (other.is_new || signal != Signal::Regression) && group.holds(&other.judged);
            is_new &= !is_absorbed || other.is_new;
            !is_absorbed
        });
        let is_settled = !self.has_baseline || signal == Signal::Regression;
        for Item { artifact, fate } in &mut self.items {
            let looks_alike = || {
                let recorded = artifact.located();
                recorded.is_some_and(|finding| group.explains(&artifact.case, finding))
            };
            let is_explained = match fate {
                Fate::Group(old) => !self.groups.contains_key(old),
                Fate::Known(_) => false,
                Fate::Unshrunk(judged) => group.holds(judged),
                Fate::Waiting => is_settled && artifact.regressed_in.is_none() && looks_alike(),
                Fate::Unreproduced => looks_alike(),
            };
            if is_explained {
                *fate = Fate::Group(key);
            }
        }
        group.is_new = is_new;
        for queue in [&mut self.unjudged, &mut self.unshrunk] {
            queue.retain(|index| !matches!(self.items[*index].fate, Fate::Group(_)));
        }
    }

    fn known(&self, case: &Case, finding: &Finding) -> Option<String> {
        let entry = (self.suite).explaining(Status::Open, &Trace::of(case), finding)?;
        Some(entry.name.clone())
    }

    /// No known bug explains what the baseline lacks.
    fn explanation(&self, judged: &Judged) -> Option<Fate> {
        if judged.signal == Signal::Backlog
            && let Some(bug) = self.known(&judged.failure.case, &judged.failure.finding)
        {
            return Some(Fate::Known(bug));
        }
        let (key, _) = self.groups.iter().find(|(_, group)| group.holds(judged))?;
        Some(Fate::Group(*key))
    }
}
