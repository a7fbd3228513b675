// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, checkouts and restores, and the numbers that Lance gives to the model's versions.

mod audit;
mod auto_cleanup;
mod branch;
mod cleanup;
mod listing;

use std::collections::BTreeMap;

use lance::dataset::refs::Ref;
use lance_fuzz_model::ops::refs::{Checkout, DropTag, Restore, Tag};
use lance_fuzz_model::state::history::{At, History};

pub use self::audit::{audit_kept, audited, reopen};
use self::auto_cleanup::{BeforeCommit, prepare_check};
pub use self::auto_cleanup::{auto_cleanup, check_auto_cleanup};
pub use self::branch::{branch, clone_table, drop_branch, switch};
pub use self::cleanup::{advance_clock, cleanup};
use crate::prelude::*;

/// What the driver has read back about versions.
#[derive(Clone, Default)]
pub struct State {
    /// The last number that each commit had as its branch's latest. A refused op may raise it.
    numbers: BTreeMap<(Name, CommitNumber), u64>,
    /// The handle on the current branch's latest version, during a checkout of another.
    latest: Option<Dataset>,
    /// The versions before this op, if its commit may clean up.
    before_commit: Option<BeforeCommit>,
    /// An op has made, removed or cleaned up something, or has tried to.
    needs_audit: bool,
}

/// The handle that the op will start from, which is not that of a checkout that the op ends.
pub fn handle_for(harness: &Harness, op: &Op) -> Option<Dataset> {
    let has_checkout = |model: &Model| model.history.checked_out().is_some();
    let ends_checkout = has_checkout(&harness.model) && !has_checkout(&harness.model.settled(op));
    let latest = harness.refs.latest.as_ref().filter(|_| ends_checkout);
    latest.or(harness.dataset.as_ref()).cloned()
}

/// Makes the handle follow the model, which is about to become `settled`.
pub fn settle(harness: &mut Harness, settled: &Model) -> Verdict {
    harness.refs.before_commit = None;
    if settled.history.checked_out().is_some() {
        return Ok(());
    }
    let latest = harness.refs.latest.take();
    if harness.model.history.checked_out().is_some() && latest.is_some() {
        harness.dataset = latest;
    }
    let commit = (settled.history.current().clone(), settled.table.commit);
    harness.refs.numbers.insert(commit, harness.version());
    prepare_check(harness, &settled.table.config)
}

/// The table is gone, and so is its config for cleanups.
pub fn forget_table(harness: &mut Harness) {
    harness.refs = State::default();
}

/// Takes the number of the model's latest version, which another release wrote.
pub fn inherit(harness: &mut Harness, number: u64) {
    let model = &harness.model;
    let commit = (model.history.current().clone(), model.table.commit);
    harness.refs.numbers.insert(commit, number);
    harness.refs.needs_audit = true;
}

impl State {
    fn number(&self, branch: &Name, commit: Option<CommitNumber>) -> Verdict<u64> {
        let number = commit.and_then(|commit| self.numbers.get(&(branch.clone(), commit)).copied());
        number.ok_or_else(|| Mismatch::harness("a version has no number"))
    }

    /// Lance's number for the version of a branch that is `back` commits before its latest.
    fn number_back(&self, history: &History, branch: &Name, back: u32) -> Verdict<u64> {
        let versions = history.all_branches().get(branch);
        let table = versions.and_then(|versions| versions.back(back));
        self.number(branch, table.map(|table| table.commit))
    }
}

/// The number by which the current handle finds its own version, or an earlier one of its branch.
pub fn number_of(harness: &Harness, commit: CommitNumber) -> Verdict<u64> {
    let Model { table, history, .. } = &harness.model;
    match commit == table.commit {
        true => Ok(harness.version()),
        false => harness.refs.number(history.viewed(), Some(commit)),
    }
}

/// Each form of [`At`] has its own form of [`Ref`].
fn reference_in(harness: &Harness, history: &History, at: &At) -> Verdict<Ref> {
    let number = |branch, back: &u32| harness.refs.number_back(history, branch, *back);
    Ok(match at {
        At::Latest => Ref::VersionNumber(harness.version()),
        At::Back(back) => Ref::VersionNumber(number(history.current(), back)?),
        At::Tag(name) => Ref::Tag(name.0.clone()),
        At::Branch(name, back) => {
            let number = (*back > 0).then(|| number(name, back));
            let branch = history.place_of(name).branch;
            Ref::Version(branch.map(|name| name.0), number.transpose()?)
        }
    })
}

fn reference(harness: &Harness, at: &At) -> Verdict<Ref> {
    reference_in(harness, &harness.model.history, at)
}

fn check_out(harness: &mut Harness, dataset: &Dataset, version: Ref) -> Result<Dataset> {
    harness.call(dataset.checkout_version(version))
}

pub fn tag(harness: &mut Harness, op: &Tag) -> Result<()> {
    let version = reference(harness, &op.at)?;
    harness.change(async |dataset| match op.update {
        true => dataset.tags().update(&op.name, version).await,
        false => dataset.tags().create(&op.name, version).await,
    })
}

pub fn drop_tag(harness: &mut Harness, op: &DropTag) -> Result<()> {
    harness.change(async |dataset| dataset.tags().delete(&op.name).await)
}

pub fn checkout(harness: &mut Harness, op: &Checkout) -> Result<()> {
    let (latest, version) = (harness.handle()?, reference(harness, &op.at)?);
    harness.dataset = Some(check_out(harness, &latest, version)?);
    harness.refs.latest = Some(latest);
    Ok(())
}

pub fn restore(harness: &mut Harness, op: &Restore) -> Result<()> {
    let at = op.at();
    if let Some(version) = harness.model.history.find(&at)? {
        prepare_check(harness, &version.table.config)?;
    }
    let (latest, version) = (harness.handle()?, reference(harness, &at)?);
    let mut older = check_out(harness, &latest, version)?;
    harness.call(older.restore())?;
    harness.dataset = Some(older);
    Ok(())
}
