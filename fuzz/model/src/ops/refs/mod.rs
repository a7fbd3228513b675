// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on whole versions of the table: tags, time travel, branches, clones and cleanup.
//!
//! Version numbers are Lance's choice, so a case names a version by [`At`].

mod audit;
mod branch;
pub mod check;
mod cleanup;
pub mod errors;
mod list_files;
mod names;
mod version;

pub use self::audit::{AuditedVersion, audited, probes};
pub use self::branch::*;
pub use self::cleanup::*;
pub use self::list_files::ListFiles;
use self::names::is_tag_name;
pub use self::version::*;
use crate::ops::prelude::*;
pub use crate::state::history::AutoCleanup;
use crate::state::history::{At, History, Version};

/// The outcome of an op that changes the history and commits nothing.
fn changing(model: &Model, change: impl FnOnce(&mut History)) -> Expectation {
    let mut history = model.history.clone();
    change(&mut history);
    with_history(model, history)
}

/// Later ops see the version that this history has checked out or switched to.
fn with_history(model: &Model, history: History) -> Expectation {
    let checked_out = history.checked_out().map(|version| &version.table);
    let has_switched = history.current() != model.history.current();
    let switched = history.here().back(0).filter(|_| has_switched);
    Expectation::of(Effect {
        view: checked_out.or(switched).cloned(),
        history: Some(history),
        ..Effect::default()
    })
}

/// Whether a version of the current branch is tagged.
fn has_tags(history: &History) -> bool {
    (history.tags()).any(|(_, version)| version.branch == *history.current())
}

/// An op on a version, which is refused if that is named by a tag that does not exist.
fn with_version(
    model: &Model,
    at: &At,
    expect: impl FnOnce(Version) -> Result<Expectation, InvalidOp>,
) -> Result<Expectation, InvalidOp> {
    if let At::Tag(name) = at {
        ensure!(is_tag_name(name)?, "no tag can have the name {name}");
    }
    match model.history.find(at)? {
        Some(version) => expect(version),
        None => Ok(Expectation::unchanged().must_refuse(true, errors::NO_SUCH_TAG)),
    }
}

impl Binder<'_> {
    /// How far back an older version of the current branch lies, or 0 if none is kept.
    fn some_back(&mut self) -> u32 {
        let older = self.model.history.here().kept().skip(1);
        older.choose(self.rng).map_or(0, |(back, _)| back)
    }

    /// A version, named in this form if there is such a one.
    fn version_like(&mut self, form: &At) -> At {
        let found = match form {
            At::Latest => None,
            At::Back(_) => Some(At::Back(self.some_back())).filter(|at| *at != At::Back(0)),
            At::Tag(_) if self.wants_bad_request() => Some(At::Tag(self.new_tag())),
            At::Tag(_) => self.old_tag().map(At::Tag),
            At::Branch(..) => {
                let relative = self.model.history.dataset_branches().choose(self.rng);
                relative.and_then(|(name, branch)| {
                    let (back, _) = branch.kept().choose(self.rng)?;
                    Some(At::Branch(name.clone(), back))
                })
            }
        };
        found.unwrap_or_default()
    }
}

impl StepFacts {
    /// Notes where any op runs, and what it meets that earlier ops on versions have left.
    pub(crate) fn among_versions(&mut self, op: &Op, model: &Model, after: &Table) {
        let (history, place) = (&model.history, model.history.place());
        self.imply(Fact::OnBranch, place.branch.is_some());
        self.imply(Fact::OnClone, place.clone.is_some());
        self.imply(Fact::OnOlderVersion, history.checked_out().is_some());
        if let Op::Branch(op) = op {
            self.note(Fact::NameInUse, has_branch(model, &op.name));
        }
        let cleans = AutoCleanup::of(&after.config).interval.is_some();
        let may_meet_tag = cleans && has_tags(history) && op.kind() != OpKind::Cleanup;
        self.imply(Fact::MayCleanAutomaticallyPastTag, may_meet_tag);
        if let Some(origin) = &history.here().origin
            && self.own.has.contains(&Fact::Op(OpKind::Compact))
        {
            for index in &model.table.indices {
                if origin.table.index(&index.name).is_some() {
                    self.on(&index.column, [Fact::InheritedIndex]);
                }
            }
        }
    }

    fn version_at(&mut self, at: &At) {
        let is_older = matches!(at, At::Back(_) | At::Branch(_, 1..));
        self.note(Fact::OlderVersion, is_older);
        self.note(Fact::ByTag, matches!(at, At::Tag(_)));
        self.note(Fact::ByBranch, matches!(at, At::Branch(..)));
    }
}

fn commits_back(commits: u32) -> String {
    match commits {
        0 => "the latest version".to_owned(),
        1 => "the version 1 commit back".to_owned(),
        _ => format!("the version {commits} commits back"),
    }
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => write!(f, "this version"),
            Self::Back(commits) => write!(f, "{}", commits_back(*commits)),
            Self::Tag(name) => write!(f, "the version tagged {name}"),
            Self::Branch(name, commits) => write!(f, "{} on {name}", commits_back(*commits)),
        }
    }
}

/// The latest version, and those nearer to it.
fn nearer(at: &At) -> Vec<At> {
    let others = match at {
        At::Latest => vec![],
        At::Back(back) => (1..*back).map(At::Back).collect(),
        At::Tag(_) => (1..=3).map(At::Back).collect(),
        At::Branch(name, back) => {
            let on_branch = (0..*back).map(|back| At::Branch(name.clone(), back));
            on_branch.chain([At::Back(*back)]).collect()
        }
    };
    [vec![At::Latest], others].concat()
}
