// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which side runs which op of a case, and what each is asked about the other's work.
//!
//! A course is an ordinary case again, so either side can also run it alone.

use lance_fuzz_model::expect::Model;
use lance_fuzz_model::history::probes;
use lance_fuzz_model::limits::MAX_OPS;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::lineage::Lineage;
use lance_fuzz_model::{Case, Settings};

use super::older::Older;
use super::portable::{barrier, plainer, portable, portable_settings};

/// Of the case's own queries, at most this many are asked again at each hand-over.
const MOST_QUERIES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The older release's writes.
    First,
    /// A reopen, and what we ask about those writes.
    HandOver,
    Rest,
    /// A reopen, and what both sides ask about the result.
    End,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Leg {
    pub op: Op,
    pub part: Part,
    /// The op's place in the case's file, from 1. None for one that was added.
    pub number: Option<usize>,
}

pub struct Course {
    pub settings: Settings,
    pub legs: Vec<Leg>,
    /// The op before which the first part had to end, and why.
    pub cut: Option<(Leg, String)>,
}

/// Whether the op leaves the dataset as it is.
pub fn only_reads(op: &Op) -> bool {
    op.kind().is_query() || matches!(op, Op::Visit(_) | Op::SerializeCache(_))
}

/// Just after half of the case's writes.
pub fn default_split(case: &Case) -> usize {
    let numbered = (1..).zip(&case.ops);
    let writes: Vec<_> = numbered.filter(|(_, op)| !only_reads(op)).collect();
    writes.get(writes.len() / 2).map_or(1, |it| it.0)
}

impl Course {
    /// The older release gets the writes among the first `split` ops.
    pub fn new(case: &Case, split: usize, older: &Older) -> Self {
        let own = (1..).zip(&case.ops).filter_map(|(number, op)| {
            Some(Leg {
                op: portable(op)?,
                part: Part::Rest,
                number: Some(number),
            })
        });
        let own: Vec<_> = own.collect();
        let mut course = Self {
            settings: portable_settings(case),
            legs: Vec::new(),
            cut: None,
        };
        let mut end = own.partition_point(|it| it.number <= Some(split));
        let writes = own[..end].iter().filter(|it| !only_reads(&it.op));
        course.extend(writes, Part::First);
        let unspelt = older.obstacles(Model::new(&course.settings), &course.ops());
        let mut causes = course.legs.iter().zip(unspelt).enumerate();
        let cut = causes.find_map(|(at, (leg, obstacle))| {
            let obstacle = obstacle.filter(|_| plainer(&leg.op).is_none());
            Some((at, barrier(&leg.op).or(obstacle)?))
        });
        if let Some((at, cause)) = cut {
            let leg = course.legs[at].clone();
            end = own.partition_point(|it| it.number < leg.number);
            course.legs.truncate(at);
            course.cut = Some((leg, cause));
        }
        course.ask(own[..end].iter().rev().chain(&own[end..]), Part::HandOver);
        course.extend(&own[end..], Part::Rest);
        course.ask(own.iter().rev(), Part::End);
        course
    }

    pub fn ops(&self) -> Vec<Op> {
        self.legs.iter().map(|it| it.op.clone()).collect()
    }

    /// The first `length` legs.
    pub fn case(&self, length: usize) -> Case {
        Case {
            bug: None,
            settings: self.settings.clone(),
            ops: self.ops().into_iter().take(length).collect(),
        }
    }

    pub fn count(&self, part: Part) -> usize {
        self.legs.iter().filter(|it| it.part == part).count()
    }

    /// Removes the leg that failed, and those that needed it. A reopen only shows what a write did,
    /// so for one of those the last write goes.
    pub fn leave_out(&mut self, failed: usize) -> Leg {
        let is_query = self.legs.get(failed).is_some_and(|it| it.op != Op::Reopen);
        let mut earlier = self.legs.iter().take(failed).map(|it| &it.op);
        let at = match is_query {
            true => failed,
            false => earlier.rposition(|op| !only_reads(op)).unwrap_or(0),
        };
        let leg = self.legs.remove(at);
        self.fit();
        leg
    }

    /// Gives the leg a form that an older release is likelier to take, if it has one.
    pub fn simplify(&mut self, at: usize) -> Option<Leg> {
        self.legs[at].op = plainer(&self.legs[at].op)?;
        let leg = self.legs[at].clone();
        self.fit();
        Some(leg)
    }

    fn extend<'a>(&mut self, legs: impl IntoIterator<Item = &'a Leg>, part: Part) {
        let legs = legs.into_iter().map(|it| Leg { part, ..it.clone() });
        self.legs.extend(legs);
        self.fit();
    }

    /// Drops what makes no sense at its step, and the older release's requests that must be
    /// refused, which leave nothing to hand over.
    fn fit(&mut self) {
        let mut model = Model::new(&self.settings);
        self.legs.retain(|Leg { op, part, .. }| {
            (*part == Part::Rest || may_succeed(&model, op)) && model.assume(op).is_ok()
        });
    }

    /// Adds a reopen, a query for each index, and the first of the case's queries that still fit.
    fn ask<'a>(&mut self, own: impl Iterator<Item = &'a Leg>, part: Part) {
        let Some(model) = Model::states(&self.case(usize::MAX)).pop() else {
            return;
        };
        let lineage = model
            .table
            .has_stable_row_ids
            .then_some(Op::Lineage(Lineage {
                back: model.clock,
                filter: None,
            }));
        let added = [Op::Reopen].into_iter().chain(lineage);
        let added = added.chain(probes(&model, &model.table));
        let number = None;
        let mut legs: Vec<_> = added.map(|op| Leg { op, part, number }).collect();
        let most = legs.len() + MOST_QUERIES;
        for leg in own.filter(|it| it.op.kind().is_query() && barrier(&it.op).is_none()) {
            let is_new = legs.iter().all(|it| it.op != leg.op);
            if legs.len() < most && is_new && may_succeed(&model, &leg.op) {
                legs.push(leg.clone());
            }
        }
        self.extend(&legs, part);
        // The longest cases lose their last ops to make room.
        while self.legs.len() > MAX_OPS {
            let last = self.legs.iter().rposition(|it| it.part == Part::Rest);
            self.legs.remove(last.unwrap_or(self.legs.len() - 1));
            self.fit();
        }
    }
}

fn may_succeed(model: &Model, op: &Op) -> bool {
    let expectation = model.settled(op).expect(op);
    expectation.is_ok_and(|it| it.success.is_some())
}
