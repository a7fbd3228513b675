// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The older release reads the table that we left, and answers what we were asked about it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use lance_fuzz_export::plan::TableCheck;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::handover::Record;
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::release;
use lance_fuzz_model::table::Table;

use super::{Attempt, Crossing};
use crate::releases::control::Control;
use crate::releases::course::Part;
use crate::releases::older::{CHECKS, Ending, Job, Ran};
use crate::releases::report::{Aside, Direction, Reason, Verdict};

/// How Lance refuses a feature flag, a file version or an index version that it does not know.
const TOO_NEW: [&str; 3] = [
    "cannot be read by this version of lance",
    "please upgrade",
    "newer version of lance",
];

impl Crossing<'_> {
    pub(super) fn read_back(&mut self, records: &[Record], folder: &Path) -> Attempt {
        let (older, legs) = (self.sides.older, &self.course.legs);
        let (model, versions) = self.last_state(records)?;
        let ops_at = |places: &[usize]| -> Vec<Op> {
            places.iter().map(|at| legs[*at].op.clone()).collect()
        };
        let is_answered = |at: &usize| legs[*at].part == Part::End && records[*at].effect.is_some();
        let answered: Vec<_> = (0..legs.len()).filter(is_answered).collect();
        let obstacles = older.obstacles(model.clone(), &ops_at(&answered));
        let (mut asked, mut asides) = (Vec::new(), Vec::new());
        for (at, obstacle) in answered.into_iter().zip(obstacles) {
            match obstacle {
                Some(cause) => asides.push(Aside::new(&legs[at], Reason::OldLacksApi, cause)),
                None => asked.push(at),
            }
        }
        let mut steps = Vec::new();
        if asked.first().is_some_and(|at| legs[*at].op == Op::Reopen) {
            let job = Job {
                model: model.clone(),
                versions,
                ops: &ops_at(&asked),
                // It may pass over an index that is too new for it.
                checks: &[TableCheck::Rows, TableCheck::Metadata],
            };
            steps = older.run(job, folder)?;
            if steps[0].ending != Ending::Passed {
                steps.truncate(1);
            }
        }
        let verdict =
            self.judge_reading(asked.into_iter().zip(steps), &model.table, &mut asides)?;
        if verdict.is_some() {
            self.asides.extend(asides);
        }
        Ok(verdict)
    }

    /// The model as the target left it, and the numbers of its commits.
    fn last_state(&self, records: &[Record]) -> Result<(Model, BTreeMap<Tick, u64>)> {
        let (mut model, mut versions) = (Model::new(&self.course.settings), BTreeMap::new());
        for (leg, record) in self.course.legs.iter().zip(records) {
            let major = match leg.part {
                Part::First => self.sides.older.major(),
                _ => self.sides.major,
            };
            release::as_in(major, || model.follow(&leg.op, record))?;
            versions.entry(model.clock).or_insert(record.version);
        }
        Ok((model, versions))
    }

    fn judge_reading(
        &mut self,
        steps: impl Iterator<Item = (usize, Ran)>,
        table: &Table,
        asides: &mut Vec<Aside>,
    ) -> Attempt {
        let mut failed = Vec::new();
        for (at, ran) in steps {
            let (leg, words) = (&self.course.legs[at], ran.words.to_lowercase());
            match ran.ending {
                Ending::Passed => self.counts.read_back += 1,
                Ending::Refused => asides.push(Aside::new(leg, Reason::OldRefuses, ran.words)),
                Ending::Error if TOO_NEW.iter().any(|it| words.contains(it)) => {
                    asides.push(Aside::new(leg, Reason::TooNew, ran.words));
                }
                Ending::Broken => return Ok(Some(Verdict::HarnessFault(ran.words))),
                _ => match ran.ignored.iter().find(|it| needs(&leg.op, it, table)) {
                    Some(name) => {
                        let words = format!("it ignores index {name}, whose format is newer");
                        asides.push(Aside::new(leg, Reason::TooNew, words));
                    }
                    None => failed.push((at, ran)),
                },
            }
        }
        let wanted: Vec<_> = failed.iter().map(|it| it.0).collect();
        let control = Control::run(self.sides.older, &self.course, &wanted, CHECKS)?;
        for (at, ran) in failed {
            let leg = &self.course.legs[at];
            // A call that works on the release's own data is not missing, whatever the exception.
            if ran.ending == Ending::LacksApi && !control.passes(at) {
                asides.push(Aside::new(leg, Reason::OldLacksApi, ran.words));
            } else if let Some(words) = control.failure(at) {
                asides.push(Aside::new(leg, Reason::OldAlone, words));
            } else {
                let difference = self.difference(at, Direction::Downgrade, ran.words, &control);
                return Ok(self.suspect(at, difference));
            }
        }
        Ok(Some(Verdict::Crossed))
    }
}

/// Whether the query means something else without the index, whose tokenizer or metric it takes.
/// A filter must be right either way.
fn needs(op: &Op, name: &str, table: &Table) -> bool {
    let Some(index) = table.index(&name.into()) else {
        return false;
    };
    match op {
        Op::Prewarm(op) => op.name == index.name,
        Op::DescribeIndex(op) => op.name == index.name,
        Op::Similar(op) => index.kind == IndexKind::MinHashLsh && op.column == index.column,
        Op::Duplicates(op) => index.kind.is_vector() && op.column == index.column,
        Op::Search(_) => index.kind == IndexKind::Inverted,
        Op::Match(op) => index.kind == IndexKind::Inverted && op.column == index.column,
        Op::Nearest(op) => index.kind.is_vector() && op.column == index.column,
        _ => false,
    }
}
