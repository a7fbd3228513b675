// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Triage's bookkeeping: which artifact to work on next, and which bug each belongs to. No I/O.
//!
//! Shrinking is the costly part, so an artifact that a known bug or a shrunk case already explains
//! is placed without it.

use std::collections::BTreeMap;

use lance_fuzz_model::Case;
use lance_fuzz_model::bug::{Signature, Status};
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::Trace;

use super::Artifact;
use crate::reduce::Failure;
use crate::suite::Suite;

/// How many hits on each known bug are shrunk, to see whether its trigger hides another bug.
const AUDITS_PER_BUG: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    Waiting,
    Known(String),
    /// A key of [`Board::groups`].
    Group(usize),
    Unreproduced,
}

/// One new bug, as its smallest case.
pub struct Group {
    pub failure: Failure,
    pub signature: Signature,
    pub hidden_by: Option<String>,
}

impl Group {
    fn explains(&self, case: &Case, finding: &Finding) -> bool {
        self.signature.symptom == finding.symptom
            && (finding.kind == Kind::HarnessFault
                || self.signature.explains(&Trace::of(case), finding))
    }
}

pub struct Board<'a> {
    suite: &'a Suite,
    pub artifacts: &'a [Artifact],
    /// One for each artifact.
    pub fates: Vec<Fate>,
    /// Keyed by the artifact that was shrunk.
    pub groups: BTreeMap<usize, Group>,
    pub audited: usize,
    queue: Vec<usize>,
    audits: Vec<usize>,
    attempts: BTreeMap<Option<&'a Symptom>, usize>,
}

impl<'a> Board<'a> {
    pub fn new(suite: &'a Suite, artifacts: &'a [Artifact]) -> Self {
        let mut board = Self {
            suite,
            artifacts,
            fates: vec![Fate::Waiting; artifacts.len()],
            groups: BTreeMap::new(),
            audited: 0,
            queue: Vec::new(),
            audits: Vec::new(),
            attempts: BTreeMap::new(),
        };
        for (index, artifact) in artifacts.iter().enumerate() {
            let located = artifact.located();
            if !located.is_some_and(|finding| board.place(index, &artifact.case, finding)) {
                board.queue.push(index);
            }
        }
        board
    }

    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// The shortest artifact of the symptom that has had the fewest turns, so that one common bug
    /// cannot use up the time of the rare ones.
    pub fn next(&mut self) -> Option<usize> {
        let artifacts = self.artifacts;
        let symptom = |index: usize| artifacts[index].recorded.as_ref().map(|it| &it.symptom);
        let (position, _) = self.queue.iter().enumerate().min_by_key(|(_, index)| {
            let turns = self.attempts.get(&symptom(**index));
            (turns, artifacts[**index].case.ops.len())
        })?;
        let index = self.queue.remove(position);
        *self.attempts.entry(symptom(index)).or_default() += 1;
        Some(index)
    }

    /// A hit on a known bug that is worth shrinking, and that bug's name.
    pub fn next_audit(&mut self) -> Option<(usize, String)> {
        // Every bug's first sample comes before any bug's second.
        let has_twin = |position: usize| {
            let fate = &self.fates[self.audits[position]];
            self.audits[position + 1..]
                .iter()
                .any(|it| self.fates[*it] == *fate)
        };
        let position = (0..self.audits.len()).find(|it| has_twin(*it));
        let position = position.or(self.audits.len().checked_sub(1))?;
        let index = self.audits.remove(position);
        match &self.fates[index] {
            Fate::Known(name) => Some((index, name.clone())),
            _ => None,
        }
    }

    /// Assigns an artifact to a known bug or a group that explains this finding, if there is one.
    pub fn place(&mut self, index: usize, case: &Case, finding: &Finding) -> bool {
        let Some(fate) = self.explanation(case, finding) else {
            return false;
        };
        let peers = self.audits.iter().filter(|it| self.fates[**it] == fate);
        if matches!(fate, Fate::Known(_)) && peers.count() < AUDITS_PER_BUG {
            self.audits.push(index);
        }
        self.fates[index] = fate;
        true
    }

    /// Assigns an artifact by its shrunk case. Returns whether that is a bug not seen before.
    pub fn place_shrunk(
        &mut self,
        index: usize,
        failure: Failure,
        hidden_by: Option<String>,
    ) -> bool {
        if let Some(fate) = self.explanation(&failure.case, &failure.finding) {
            self.fates[index] = fate;
            return false;
        }
        let group = Group {
            signature: Signature::of(&failure.case, &failure.finding),
            failure,
            hidden_by,
        };
        self.absorb(index, &group);
        self.fates[index] = Fate::Group(index);
        self.groups.insert(index, group);
        true
    }

    /// Gives a new group the groups and the artifacts that it explains.
    fn absorb(&mut self, key: usize, group: &Group) {
        self.groups
            .retain(|_, it| !group.explains(&it.failure.case, &it.failure.finding));
        for (artifact, fate) in self.artifacts.iter().zip(&mut self.fates) {
            let is_explained = match fate {
                Fate::Group(old) => !self.groups.contains_key(old),
                Fate::Known(_) => false,
                Fate::Waiting | Fate::Unreproduced => artifact
                    .located()
                    .is_some_and(|finding| group.explains(&artifact.case, finding)),
            };
            if is_explained {
                *fate = Fate::Group(key);
            }
        }
        self.queue
            .retain(|index| self.fates[*index] == Fate::Waiting);
    }

    fn explanation(&self, case: &Case, finding: &Finding) -> Option<Fate> {
        if let Some(entry) = self
            .suite
            .explaining(Status::Open, &Trace::of(case), finding)
        {
            return Some(Fate::Known(entry.name.clone()));
        }
        let mut groups = self.groups.iter();
        let (key, _) = groups.find(|(_, group)| group.explains(case, finding))?;
        Some(Fate::Group(*key))
    }
}
