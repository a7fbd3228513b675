// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Branches and clones. In one case, no two lines have the same name.

use super::names::{check_clone_name, is_branch_name, names_reserved_folder};
use super::{changing, with_version};
use crate::expect::{Expectation, Misfit, Model, fits, refusal};
use crate::op::history::{Branch, CloneTable, DropBranch, Switch};
use crate::release;
use crate::types::Name;

fn has_branch(model: &Model, name: &Name) -> bool {
    model.history.branches().any(|it| it.0 == name)
}

pub fn branch(model: &Model, op: &Branch) -> Result<Expectation, Misfit> {
    let (history, name) = (&model.history, &op.name);
    let (is_allowed, exists) = (is_branch_name(name)?, has_branch(model, name));
    let is_taken = history.lines().contains_key(name) || history.has_dataset(name);
    fits!(
        !is_taken || exists || !is_allowed,
        "a clone, or a branch of another dataset, has the name {name}"
    );
    let expectation = with_version(model, &op.from, |version| {
        changing(model, |next| {
            next.fork(name, &history.here().dataset, version, false);
            if op.switch {
                next.switch(name);
            }
            Ok(())
        })
    })?;
    Ok(expectation
        .may_refuse(
            names_reserved_folder(name) && release::has_refusals_of_15(),
            refusal::RESERVED_FOLDER,
        )
        .must_refuse(exists, refusal::BRANCH_EXISTS)
        .must_refuse(!is_allowed, refusal::BAD_REF_NAME))
}

pub fn drop_branch(model: &Model, op: &DropBranch) -> Result<Expectation, Misfit> {
    let (history, name) = (&model.history, &op.name);
    let (is_allowed, exists) = (is_branch_name(name)?, has_branch(model, name));
    fits!(
        !exists || name != history.current(),
        "a branch is dropped from another line"
    );
    let has_branches = history.branches().any(|(_, from)| from.line == *name);
    let has_tags = history.tags().any(|(_, version)| version.line == *name);
    let expectation = changing(model, |next| {
        if exists && !has_branches {
            next.drop_branch(name);
        }
        Ok(())
    })?;
    Ok(expectation
        .must_refuse(exists && has_tags, refusal::BRANCH_HAS_TAGS)
        .must_refuse(exists && has_branches, refusal::BRANCH_HAS_BRANCHES)
        .must_refuse(!exists && !op.force, refusal::NO_SUCH_BRANCH)
        .must_refuse(!is_allowed, refusal::BAD_REF_NAME))
}

pub fn clone_table(model: &Model, op: &CloneTable) -> Result<Expectation, Misfit> {
    let (history, name) = (&model.history, &op.name);
    check_clone_name(name)?;
    let exists = history.has_dataset(name);
    fits!(
        exists || !history.lines().contains_key(name),
        "a branch has the name {name}"
    );
    let expectation = with_version(model, &op.from, |version| {
        changing(model, |next| {
            next.fork(name, name, version, op.deep);
            if op.switch {
                next.switch(name);
            }
            Ok(())
        })
    })?;
    Ok(expectation.must_refuse(exists, refusal::CLONE_EXISTS))
}

pub fn switch(model: &Model, op: &Switch) -> Result<Expectation, Misfit> {
    fits!(
        model.history.lines().contains_key(&op.to),
        "there is no line {} at this step, or a cleanup of its source may have ruined it",
        op.to
    );
    changing(model, |history| {
        history.switch(&op.to);
        Ok(())
    })
}
