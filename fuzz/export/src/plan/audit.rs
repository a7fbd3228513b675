// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer asserts about other versions, branches and files, in any language.

use std::sync::Arc;

use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::ops::OpKind;
use lance_fuzz_model::ops::model::Model;
use lance_fuzz_model::ops::refs::check::Refs;
use lance_fuzz_model::state::history::{At, History, Place};

use crate::prelude::*;

#[derive(Clone, Default)]
pub struct Audit {
    /// The step starts by going back from a checked-out version to the latest.
    pub ends_checkout: bool,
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
    pub table: Arc<Table>,
    /// Queries through its indices.
    pub probes: Vec<Step>,
}

/// Lance's ways to name a version. Each number is given as the variable that holds it.
#[derive(Clone)]
pub enum Reference {
    Latest,
    Number(String),
    Tag(Name),
    Branch(Option<Name>, Option<String>),
}

impl Reference {
    pub fn of(history: &History, at: &At) -> Result<Self> {
        Ok(match at {
            At::Latest => Self::Latest,
            At::Back(_) => {
                let number = history.find(at)?.map(|found| version(found.table.commit));
                Self::Number(number.unwrap_or_default())
            }
            At::Tag(name) => Self::Tag(name.clone()),
            At::Branch(branch, back) => {
                let table = history.all_branches()[branch].back(*back);
                let number = table.map(|table| version(table.commit));
                let branch = history.place_of(branch).branch;
                Self::Branch(branch, number.filter(|_| *back > 0))
            }
        })
    }

    /// `latest` is the code for the handle's own version, and `text` makes a string literal.
    pub fn spell(&self, latest: &str, text: fn(&str) -> String) -> String {
        match self {
            Self::Latest => latest.to_owned(),
            Self::Number(number) => number.clone(),
            Self::Tag(name) => text(name),
            Self::Branch(branch, number) => {
                let branch = text(branch.as_deref().unwrap_or("main"));
                format!("({branch}, {})", number.as_deref().unwrap_or("None"))
            }
        }
    }
}

/// The version of the current branch so many commits back.
pub fn back(commits: u32) -> At {
    match commits {
        0 => At::Latest,
        _ => At::Back(commits),
    }
}

/// Whether the op could spoil the lists of tags and branches. The closing reopen always checks them.
fn affects_refs(kind: OpKind, history: &History) -> bool {
    use OpKind::{Branch, Cleanup, CloneTable, DropBranch, DropTag, Reopen, Tag};
    matches!(kind, Tag | DropTag | Branch | DropBranch | CloneTable)
        || (matches!(kind, Cleanup | Reopen) && history.has_refs())
}

impl Audit {
    /// `symptom` is that of a filed case. Only its last step asserts anything.
    pub fn of(
        step: &Step,
        (earlier, after): (&Model, &Model),
        symptom: Option<&Symptom>,
        is_last: bool,
    ) -> Result<Self> {
        let has_left =
            earlier.history.checked_out().is_some() && step.model.history.checked_out().is_none();
        let mut audit = Self {
            ends_checkout: has_left && step.op != Op::REOPEN,
            ..Self::default()
        };
        if step.must_be_refused() || (symptom.is_some() && !is_last) {
            return Ok(audit);
        }
        let is_about_lists = symptom.map(|symptom| matches!(symptom, Symptom::WrongHistory(_)));
        if is_about_lists != Some(false) {
            audit.list(step, after);
        }
        // An error may come from the listing, or from the reading.
        if is_about_lists != Some(false) || matches!(symptom, Some(Symptom::Error(_))) {
            let history = &after.history;
            audit.refs = affects_refs(step.op.kind(), history).then(|| Refs::of(history));
        }
        if is_about_lists != Some(true) {
            audit.readings = readings(step, after)?;
        }
        Ok(audit)
    }

    fn list(&mut self, step: &Step, after: &Model) {
        let (history, settings) = (&after.history, AutoCleanup::of(&after.table.config));
        // Under a fault, the lists would be read while it is armed.
        self.checks_lists = step.fault().is_none();
        let cleans = after.clock > step.model.clock && settings.interval.is_some();
        self.automatic = (cleans && self.checks_lists).then_some(settings);
        if step.op == Op::REOPEN && (history.has_refs() || !history.protects(1)) {
            let older = history.here().kept().skip(1);
            self.kept = older.map(|(_, table)| version(table.commit)).collect();
        }
    }
}

fn readings(step: &Step, after: &Model) -> Result<Vec<Reading>> {
    try_map(audited(after, &step.op), |audited| {
        let model = Model {
            table: audited.version.table.clone(),
            ..Model::new(&after.settings)
        };
        Ok(Reading {
            place: after.history.place_of(&audited.version.branch),
            version: Reference::of(&after.history, &audited.at)?,
            probes: try_map(audited.probes, |op| Step::query(step.number, op, &model))?,
            table: model.table,
        })
    })
}
