// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which release runs which op of a case, and which queries each asks about the other's work.
//!
//! A schedule is an ordinary case again, so either release can also run it alone.

use lance_fuzz_model::Settings;
use lance_fuzz_model::base::limits::MAX_OPS;
use lance_fuzz_model::ops::model::Model;
use lance_fuzz_model::ops::read::Lineage;
use lance_fuzz_model::ops::refs::probes;

use super::adapt;
use super::old_release::OldRelease;
use super::results::{Reason, SetAside};
use crate::prelude::*;

/// Of the case's own queries, at most this many are asked again in each phase of queries.
const MAX_QUERIES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    OldWrites,
    /// A reopen, and what our Lance asks about the older release's writes.
    FirstQueries,
    /// Our Lance runs the rest of the case.
    OurOps,
    /// A reopen, and what both releases ask about the result.
    LastQueries,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub op: Op,
    pub phase: Phase,
    /// The op's place in the case's file, from 1. `None` for one that was added.
    pub number: Option<usize>,
}

pub struct Schedule {
    pub settings: Settings,
    pub steps: Vec<Step>,
}

/// Whether the op leaves the dataset as it is.
pub fn only_reads(op: &Op) -> bool {
    op.kind().is_query() || matches!(op, Op::Checkout(_) | Op::SerializeCache(_))
}

/// Just after half of the case's writes.
pub fn default_split(case: &Case) -> usize {
    let writes = Vec::from_iter(case.ops.iter().positions(|op| !only_reads(op)));
    writes.get(writes.len() / 2).map_or(1, |index| index + 1)
}

impl Schedule {
    /// The older release gets the writes among the first `split` ops. Also returns the op at which
    /// its part had to end earlier, if there is one.
    pub fn new(case: &Case, split: usize, old: &OldRelease) -> (Self, Option<SetAside>) {
        let own = (1..).zip(&case.ops).filter_map(|(number, op)| {
            let (op, phase, number) = (adapt::op(op)?, Phase::OurOps, Some(number));
            Some(Step { op, phase, number })
        });
        let (own, settings, steps) = (own.collect_vec(), adapt::settings(case), Vec::new());
        let mut schedule = Self { settings, steps };
        let mut end = own.partition_point(|step| step.number <= Some(split));
        let writes = own[..end].iter().filter(|step| !only_reads(&step.op));
        schedule.extend(writes, Phase::OldWrites);
        let obstacles = old.obstacles(&schedule.start(), &schedule.to_case().ops);
        let mut steps = schedule.steps.iter().zip(obstacles).enumerate();
        let cut = steps.find_map(|(index, (step, obstacle))| {
            let obstacle = obstacle.filter(|_| adapt::simplified(&step.op).is_none());
            Some((index, step.clone(), adapt::barrier(&step.op).or(obstacle)?))
        });
        let cut = cut.map(|(index, last, cause)| {
            end = own.partition_point(|step| step.number < last.number);
            schedule.steps.truncate(index);
            last.set_aside(Reason::EndsFirstPart, cause)
        });
        let (before, after) = own.split_at(end);
        schedule.add_queries(before.iter().rev().chain(after), Phase::FirstQueries);
        schedule.extend(after, Phase::OurOps);
        schedule.add_queries(own.iter().rev(), Phase::LastQueries);
        (schedule, cut)
    }

    /// The model before the first step.
    pub fn start(&self) -> Model {
        Model::new(&self.settings)
    }

    pub fn to_case(&self) -> Case {
        Case {
            bug: None,
            settings: self.settings.clone(),
            ops: self.steps.iter().map(|step| step.op.clone()).collect(),
        }
    }

    /// The number of steps that the older release runs first.
    pub fn old_writes(&self) -> usize {
        self.steps
            .partition_point(|step| step.phase == Phase::OldWrites)
    }

    /// Removes the step that failed, and those that needed it. A reopen only shows what a write did,
    /// so for one of those the last write is removed.
    pub fn remove(&mut self, failed: usize) -> Step {
        let mut earlier = self.steps.iter().take(failed);
        let index = match self.steps.get(failed) {
            Some(step) if step.op != Op::REOPEN => failed,
            _ => earlier.rposition(|step| !only_reads(&step.op)).unwrap_or(0),
        };
        let step = self.steps.remove(index);
        self.drop_invalid_steps();
        step
    }

    /// Gives a step a form that an older release is likelier to take, if it has one.
    pub fn simplify(&mut self, index: usize) -> Option<Step> {
        self.steps[index].op = adapt::simplified(&self.steps[index].op)?;
        let step = self.steps[index].clone();
        self.drop_invalid_steps();
        Some(step)
    }

    fn extend<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>, phase: Phase) {
        for Step { op, number, .. } in steps.into_iter().cloned() {
            self.steps.push(Step { op, phase, number });
        }
        self.drop_invalid_steps();
    }

    /// Also drops the older release's requests that must be refused, which leave nothing behind.
    fn drop_invalid_steps(&mut self) {
        let mut model = self.start();
        self.steps.retain(|Step { op, phase, .. }| {
            (*phase == Phase::OurOps || may_succeed(&model, op)) && model.assume(op).is_ok()
        });
    }

    /// Adds a reopen, a query for each index, and the first of the case's queries that still fit.
    fn add_queries<'a>(&mut self, own: impl Iterator<Item = &'a Step>, phase: Phase) {
        let Some(model) = self.to_case().states().pop() else {
            return;
        };
        let (back, filter, number) = (model.clock, None, None);
        let has_lineage = model.table.has_stable_row_ids;
        let lineage = has_lineage.then_some(Op::Lineage(Lineage { back, filter }));
        let added = itertools::chain!([Op::REOPEN], lineage, probes(&model, &model.table));
        let mut steps = added.map(|op| Step { op, phase, number }).collect_vec();
        let max = steps.len() + MAX_QUERIES;
        for step in own.filter(|step| step.op.kind().is_query()) {
            let is_new = steps.len() < max && steps.iter().all(|other| other.op != step.op);
            if is_new && adapt::barrier(&step.op).is_none() && may_succeed(&model, &step.op) {
                steps.push(step.clone());
            }
        }
        self.extend(&steps, phase);
        // The longest cases lose their last ops to make room.
        while self.steps.len() > MAX_OPS {
            let is_ours = |step: &Step| step.phase == Phase::OurOps;
            let last = self.steps.iter().rposition(is_ours);
            self.steps.remove(last.unwrap_or(self.steps.len() - 1));
            self.drop_invalid_steps();
        }
    }
}

fn may_succeed(model: &Model, op: &Op) -> bool {
    let expectation = model.settled(op).expect(op);
    expectation.is_ok_and(|expectation| expectation.success.is_some())
}
