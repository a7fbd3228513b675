// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Branches and clones. In one case, no two of them have the same name.

use super::names::{check_clone_name, is_branch_name, names_reserved_folder};
use super::{changing, nearer, with_version};
use crate::ops::prelude::*;
use crate::state::history::{At, MAIN};

/// Starts a branch from a version.
#[options]
pub struct Branch {
    #[field(required)]
    pub name: Name,
    /// The version that it starts from.
    #[field(operand)]
    pub from: At,
    /// Later ops run on the new branch, with the handle that Lance returns.
    pub switch: bool,
}

impl Operation for Branch {
    const PROPERTIES: Properties = Properties::write(2, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let old = binder.old_branch();
        let name = match binder.wants_bad_request() {
            true => binder.bad_name(old.or_else(|| Some(MAIN.into()))),
            false => binder.new_branch(),
        };
        let from = binder.version_like(&self.from);
        Self { name, from, ..self }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (history, name) = (&model.history, &self.name);
        let (is_allowed, exists) = (is_branch_name(name)?, has_branch(model, name));
        let is_taken = history.all_branches().contains_key(name) || history.has_dataset(name);
        ensure!(
            !is_taken || exists || !is_allowed,
            "a clone, or a branch of another dataset, has the name {name}"
        );
        let expectation = with_version(model, &self.from, |version| {
            Ok(changing(model, |next| {
                next.fork(name, &history.here().dataset, version, false);
                if self.switch {
                    next.switch(name);
                }
            }))
        })?;
        let is_reserved = names_reserved_folder(name) && model.settings.release.has_errors_of_15();
        Ok(expectation
            .may_refuse(is_reserved, errors::RESERVED_FOLDER)
            .must_refuse(exists, errors::BRANCH_EXISTS)
            .must_refuse(!is_allowed, errors::BAD_REF_NAME))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CREATE BRANCH {} from {}", self.name, self.from))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.ref_name(&self.name);
        facts.version_at(&self.from);
        facts.note(Fact::ChangesBranch, self.switch);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let plain = (!self.name.is_plain()).then(|| "b9".into());
        vary!(self, from = nearer(&self.from), name = plain)
    }
}

/// Removes a branch and its files.
#[options]
pub struct DropBranch {
    #[field(required)]
    pub name: Name,
    /// Calls `force_delete_branch`, for which the branch need not exist.
    #[field(draw = seldom)]
    pub force: bool,
}

impl Operation for DropBranch {
    const PROPERTIES: Properties = Properties::write(1, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let history = &binder.model.history;
        let names = history.branches().map(|(name, _)| name);
        let others = names.filter(|name| *name != history.current());
        let other = others.choose(binder.rng).cloned();
        let name = match (binder.wants_bad_request(), other) {
            (true, _) => binder.new_branch(),
            (false, Some(name)) => name,
            (false, None) => return Switch::default().bind(binder),
        };
        Self { name, ..self }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (history, name) = (&model.history, &self.name);
        let (is_allowed, exists) = (is_branch_name(name)?, has_branch(model, name));
        let is_current = exists && name == history.current();
        ensure!(!is_current, "a branch is dropped from another branch");
        let has_branches = history.branches().any(|(_, from)| from.branch == *name);
        let has_tags = history.tags().any(|(_, version)| version.branch == *name);
        let expectation = changing(model, |next| {
            if exists && !has_branches {
                next.drop_branch(name);
            }
        });
        Ok(expectation
            .must_refuse(exists && has_tags, errors::BRANCH_HAS_TAGS)
            .must_refuse(exists && has_branches, errors::BRANCH_HAS_BRANCHES)
            .must_refuse(!exists && !self.force, errors::NO_SUCH_BRANCH)
            .must_refuse(!is_allowed, errors::BAD_REF_NAME))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DROP BRANCH {}", self.name))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.ref_name(&self.name);
        facts.note(Fact::Forced, self.force);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Clones a version into another dataset, with tags and branches of its own.
#[options]
pub struct CloneTable {
    /// A `Switch` to this name goes to the clone's main branch.
    #[field(required)]
    pub name: Name,
    /// The version that is cloned.
    #[field(operand)]
    pub from: At,
    /// The files are copied. If not, it is a shallow clone.
    pub deep: bool,
    /// Later ops run on the clone, with the handle that Lance returns.
    pub switch: bool,
}

impl Operation for CloneTable {
    const PROPERTIES: Properties = Properties::write(2, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let name = match binder.wants_bad_request() {
            true => binder.history().here().dataset.clone(),
            false => unused_name("copy", |name| binder.history().has_dataset(name)),
        };
        let from = binder.version_like(&self.from);
        Self { name, from, ..self }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (history, name) = (&model.history, &self.name);
        check_clone_name(name)?;
        let exists = history.has_dataset(name);
        let is_branch = !exists && history.all_branches().contains_key(name);
        ensure!(!is_branch, "a branch has the name {name}");
        let expectation = with_version(model, &self.from, |version| {
            Ok(changing(model, |next| {
                next.fork(name, name, version, self.deep);
                if self.switch {
                    next.switch(name);
                }
            }))
        })?;
        Ok(expectation.must_refuse(exists, errors::CLONE_EXISTS))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CLONE {} as {}", self.from, self.name))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.version_at(&self.from);
        facts.note(Fact::Deep, self.deep);
        facts.imply(Fact::Shallow, !self.deep);
        facts.note(Fact::ChangesBranch, self.switch);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, from = nearer(&self.from))
    }
}

/// Makes later ops run on another branch or clone. The caches stay.
#[options]
pub struct Switch {
    /// `main`, or the name of a branch or a clone.
    #[field(required)]
    pub to: Name,
}

impl Operation for Switch {
    const PROPERTIES: Properties = Properties::write(3, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let history = &binder.model.history;
        let names = history.all_branches().keys();
        let others = names.filter(|name| *name != history.current());
        if let Some(to) = others.choose(binder.rng).cloned() {
            return Self { to }.into();
        }
        let branch = Branch {
            switch: true,
            ..Branch::default()
        };
        branch.bind(binder)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let to = &self.to;
        ensure!(
            model.history.all_branches().contains_key(to),
            "there is no branch {to} at this step, or a cleanup of its source may have ruined it"
        );
        Ok(changing(model, |history| history.switch(to)))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("SWITCH to {}", self.to))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::ChangesBranch, true);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

pub fn has_branch(model: &Model, name: &Name) -> bool {
    model.history.branches().any(|(branch, _)| branch == name)
}
