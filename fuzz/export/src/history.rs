// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer asserts about other versions, branches and files, in any language.

use lance_fuzz_model::check::history::Refs;
use lance_fuzz_model::expect::{Misfit, Model};
use lance_fuzz_model::history::{self, History, Place};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::history::{At, AutoCleanup};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::types::Name;

use crate::plan::{self, Outcome, Step, TableCheck};

#[derive(Clone, Default)]
pub struct Audit {
    /// The step starts by going back from a visit to the latest version.
    pub ends_visit: bool,
    /// The step asserts the lists of versions and files around a cleanup.
    pub checks_lists: bool,
    /// The settings by which the step's commit cleans, if that is asserted.
    pub automatic: Option<AutoCleanup>,
    pub refs: Option<Refs>,
    /// The variables of the versions that must be listed.
    pub kept: Vec<String>,
    pub readings: Vec<Reading>,
}

/// A version that is opened anew, and read.
#[derive(Clone)]
pub struct Reading {
    pub place: Place,
    pub version: Reference,
    /// Only its checks of the table are run.
    pub whole: Step,
    pub probes: Vec<Step>,
}

/// Lance's three ways to name a version. Numbers are held by variables.
#[derive(Clone)]
pub enum Reference {
    Latest,
    Number(String),
    Tag(Name),
    Line(Option<Name>, Option<String>),
}

impl Reference {
    pub fn of(history: &History, at: &At) -> Result<Self, Misfit> {
        let number = || Ok(history.find(at)?.map(|it| plan::version(it.table.tick)));
        Ok(match at {
            At::Latest => Self::Latest,
            At::Back(_) => Self::Number(number()?.unwrap_or_default()),
            At::Tag(name) => Self::Tag(name.clone()),
            At::Line(line, back) => {
                let table = history.lines()[line].back(*back).filter(|_| *back > 0);
                let number = table.map(|it| plan::version(it.tick));
                Self::Line(history.place_of(line).branch, number)
            }
        })
    }
}

/// The version of the current line so many commits back.
pub fn back(step: &Step, commits: u32) -> Result<Reference, Misfit> {
    let at = if commits == 0 {
        At::Latest
    } else {
        At::Back(commits)
    };
    Reference::of(&step.model.history, &at)
}

fn lists_refs(op: &Op, history: &History) -> bool {
    match op {
        Op::Tag(_) | Op::DropTag(_) | Op::Branch(_) | Op::DropBranch(_) | Op::Clone(_) => true,
        Op::Cleanup(_) | Op::Reopen => history.has_refs(),
        _ => false,
    }
}

impl Audit {
    /// `symptom` is that of a filed case. Only its last step asserts anything.
    pub fn of(
        step: &Step,
        (earlier, after): (&Model, &Model),
        symptom: Option<&Symptom>,
        is_last: bool,
    ) -> Result<Self, Misfit> {
        let has_left =
            earlier.history.visited().is_some() && step.model.history.visited().is_none();
        let mut audit = Self {
            ends_visit: has_left && step.op != Op::Reopen,
            ..Self::default()
        };
        if matches!(step.outcome, Outcome::MustBeRefused(_)) || (symptom.is_some() && !is_last) {
            return Ok(audit);
        }
        let is_about_lists = symptom.map(|it| matches!(it, Symptom::WrongHistory(_)));
        if is_about_lists != Some(false) {
            audit.list(step, after);
        }
        // An error may come from the listing, or from the reading.
        if is_about_lists != Some(false) || matches!(symptom, Some(Symptom::Error(_))) {
            audit.refs = lists_refs(&step.op, &after.history).then(|| Refs::of(&after.history));
        }
        if is_about_lists != Some(true) {
            audit.read(step, after)?;
        }
        Ok(audit)
    }

    fn list(&mut self, step: &Step, after: &Model) {
        let (history, settings) = (&after.history, AutoCleanup::of(&after.table.config));
        // They would be read while the fault is armed.
        self.checks_lists = step.fault().is_none();
        let commits = after.clock > step.model.clock;
        self.automatic =
            Some(settings).filter(|it| commits && it.interval.is_some() && self.checks_lists);
        if step.op == Op::Reopen && (history.has_refs() || !history.protects(1)) {
            let older = history.here().kept().skip(1);
            self.kept = older.map(|(_, it)| plan::version(it.tick)).collect();
        }
    }

    fn read(&mut self, step: &Step, after: &Model) -> Result<(), Misfit> {
        for held in history::audited(after, &step.op) {
            let model = Model {
                table: held.version.table.clone(),
                ..Model::new(&after.settings)
            };
            let mut whole = Step::query(step.number, Op::Reopen, &model)?;
            whole.checks = vec![TableCheck::Rows];
            let probes = held.probes.into_iter();
            let probes = probes.map(|op| Step::query(step.number, op, &model));
            self.readings.push(Reading {
                place: after.history.place_of(&held.version.line),
                version: Reference::of(&after.history, &held.at)?,
                whole,
                probes: probes.collect::<Result<_, _>>()?,
            });
        }
        Ok(())
    }
}
