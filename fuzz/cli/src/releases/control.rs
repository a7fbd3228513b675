// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The older release alone on a course. What it gets wrong there is no fault of the upgrade.

use std::collections::BTreeMap;

use anyhow::Result;
use lance_fuzz_export::plan::TableCheck;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::op::Op;

use super::course::Course;
use super::older::{Ending, Job, Older, Ran};
use super::portable::plainer;

/// Each try does without one more write, or without its options.
const MOST_TRIES: usize = 8;

pub struct Control {
    /// By the place of their legs. One that the release could not get to is missing.
    pub steps: BTreeMap<usize, Ran>,
    /// How many of the writes before them it could not make as they are.
    pub writes_missed: usize,
}

impl Control {
    /// Runs the `wanted` legs, after as many of the course's earlier writes as the release can make.
    pub fn run(
        older: &Older,
        course: &Course,
        wanted: &[usize],
        checks: &[TableCheck],
    ) -> Result<Self> {
        let start = || Model::new(&course.settings);
        let is_needed = |(at, op): &(usize, Op)| {
            let is_step = !op.kind().is_query() || *op == Op::Reopen;
            wanted.contains(at) || (is_step && Some(at) < wanted.iter().max())
        };
        let mut legs: Vec<_> = (course.ops().into_iter().enumerate().filter(is_needed)).collect();
        let (as_written, mut steps, mut tries) = (legs.clone(), BTreeMap::new(), 0);
        while tries < MOST_TRIES {
            let mut model = start();
            legs.retain(|(_, op)| model.assume(op).is_ok());
            if !legs.iter().any(|(at, _)| wanted.contains(at)) {
                break;
            }
            let ops: Vec<_> = legs.iter().map(|it| it.1.clone()).collect();
            let obstacles = older.obstacles(start(), &ops);
            if let Some(at) = obstacles.iter().position(Option::is_some) {
                do_without(&mut legs, at);
                continue;
            }
            let job = Job {
                model: start(),
                versions: BTreeMap::new(),
                ops: &ops,
                checks,
            };
            let ran = older.run(job, older.scratch.subfolder()?.path())?;
            let last = ran.len() - 1;
            let is_stopped = match ran[last].ending {
                Ending::Passed => false,
                Ending::LacksApi if plainer(&ops[last]).is_some() => true,
                _ => ran.len() < ops.len(),
            };
            steps.extend(legs.iter().map(|it| it.0).zip(ran));
            if !is_stopped {
                break;
            }
            do_without(&mut legs, last);
            tries += 1;
        }
        let is_missed = |it: &&(usize, Op)| !it.1.kind().is_query() && !legs.contains(it);
        Ok(Self {
            steps,
            writes_missed: as_written.iter().filter(is_missed).count(),
        })
    }

    /// The release's words, if it fails at this leg by itself.
    pub fn failure(&self, at: usize) -> Option<String> {
        let ran = self.steps.get(&at).filter(|it| it.has_failed());
        ran.map(|it| it.words.clone())
    }

    pub fn passes(&self, at: usize) -> bool {
        (self.steps.get(&at)).is_some_and(|it| it.ending == Ending::Passed)
    }

    /// For a leg at which it does not fail.
    pub fn summary(&self, at: usize) -> String {
        match (self.steps.get(&at).map(|it| it.ending), self.writes_missed) {
            (Some(Ending::Passed), 0) => "passes".to_owned(),
            (Some(Ending::Passed), missed) => {
                format!("passes, but cannot make {missed} of the writes")
            }
            _ => "cannot run this step".to_owned(),
        }
    }
}

fn do_without(legs: &mut Vec<(usize, Op)>, at: usize) {
    match plainer(&legs[at].1) {
        Some(op) => legs[at].1 = op,
        None => drop(legs.remove(at)),
    }
}
