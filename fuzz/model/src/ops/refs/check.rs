// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks on the lists of tags, branches, versions and files, by the numbers that Lance chose.

use std::fmt::Debug;

use crate::ops::prelude::*;
use crate::state::history::{AutoCleanup, History, MAIN, Version};

pub type Numbers = BTreeSet<u64>;

pub type Paths = BTreeSet<String>;

fn wrong(check: Check, what: &str, expected: impl Debug, actual: impl Debug) -> Mismatch {
    let (expected, actual) = (format!("{expected:?}"), format!("{actual:?}"));
    let symptom = Symptom::WrongHistory(what.to_owned());
    Mismatch::new(check, symptom, expected, actual)
}

/// `what` says how the two differ, and is the symptom.
pub fn same<T>(check: Check, what: &str, expected: T, actual: T) -> Result<(), Mismatch>
where
    T: PartialEq + Debug,
{
    match expected == actual {
        true => Ok(()),
        false => Err(wrong(check, what, expected, actual)),
    }
}

/// Each tag with its branch, and each branch with its parent. A clone's own branch is `main`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Refs {
    pub tags: BTreeMap<String, String>,
    pub branches: BTreeMap<String, String>,
}

impl Refs {
    /// In words, sorted.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let branches = (self.branches.iter()).map(|(name, of)| format!("branch {name} of {of}"));
        let tags = (self.tags.iter()).map(|(name, on)| format!("tag {name} on {on}"));
        branches.chain(tags).sorted()
    }

    /// Those of the current dataset.
    pub fn of(history: &History) -> Self {
        let names = |(name, version): (&Name, &Version)| {
            let branch = history.place_of(&version.branch).branch;
            let branch = branch.map_or(MAIN.to_owned(), |branch| branch.0);
            (name.0.clone(), branch)
        };
        Self {
            tags: history.tags().map(names).collect(),
            branches: history.branches().map(names).collect(),
        }
    }
}

/// The versions of one branch, before and after a cleanup.
#[derive(Debug, Clone, Default)]
pub struct CleanupVersions {
    pub before: Numbers,
    pub after: Numbers,
    pub tagged: Numbers,
    /// Branches start from these, which Lance keeps for as long as a branch uses their files.
    pub roots: Numbers,
}

impl CleanupVersions {
    /// The versions but the last `count`.
    pub fn all_but_last(versions: &Numbers, count: usize) -> Numbers {
        versions.iter().rev().skip(count).copied().collect()
    }

    /// Only versions among `allowed` are gone, and those among `due` are.
    fn check(&self, allowed: &Numbers, due: &Numbers) -> Result<(), Mismatch> {
        let kept = &self.before - &(allowed - &self.tagged);
        if !kept.is_subset(&self.after) {
            let what = "a version that must be kept is gone";
            return Err(wrong(Check::Cleanup, what, kept, &self.after));
        }
        let most = &self.before - &(&(due - &self.tagged) - &self.roots);
        if !self.after.is_subset(&most) {
            let what = "a selected version is still listed";
            return Err(wrong(Check::Cleanup, what, most, &self.after));
        }
        Ok(())
    }

    /// The selected versions that are tagged, but for the latest.
    pub fn tagged_among(&self, selected: &Numbers) -> Numbers {
        &(selected & &self.tagged) & &Self::all_but_last(&self.before, 1)
    }

    /// For a cleanup that succeeded, and whose policy selects these versions.
    pub fn by_request(&self, selected: &Numbers, skips_tagged: bool) -> Result<(), Mismatch> {
        let old = selected & &Self::all_but_last(&self.before, 1);
        if !skips_tagged {
            let what = "a tagged version is selected, and the cleanup not refused";
            let tagged = self.tagged_among(selected);
            same(Check::Cleanup, what, Numbers::new(), tagged)?;
        }
        self.check(&old, &old)
    }

    /// For an op that made the versions after `previous`, which are in `before` too. The commit that
    /// cleans still holds the version before it, which therefore may stay
    /// (`record_successful_commit`). A cleanup that meets a fault is only logged, so is not `due`.
    pub fn by_commit(
        &self,
        settings: &AutoCleanup,
        previous: u64,
        is_due: bool,
    ) -> Result<(), Mismatch> {
        let interval = u64::from(settings.interval.unwrap_or_default().max(1));
        let mut made = self.before.range(previous + 1..);
        let cleaning = made.rfind(|made| made.is_multiple_of(interval));
        let Some(cleaning) = cleaning.filter(|_| settings.removes_versions()) else {
            let what = match settings.is_on() {
                true => "a commit that must remove no version has removed one",
                false => "an interval with no limit beside it removes versions",
            };
            return same(Check::Cleanup, what, &self.before, &self.after);
        };
        let then = self.before.range(..=cleaning).copied().collect();
        let retained = settings.retain_versions.unwrap_or(1) as usize;
        let due = match is_due {
            true => Self::all_but_last(&then, retained.max(2)),
            false => Numbers::new(),
        };
        self.check(&Self::all_but_last(&then, retained), &due)
    }

    /// `named` has each version's own data files that were there, and `gone` the files removed.
    pub fn data_files(&self, named: &BTreeMap<u64, Paths>, gone: &Paths) -> Result<(), Mismatch> {
        let (mut needed, mut released) = (Paths::new(), Paths::new());
        for (number, files) in named {
            match self.after.contains(number) {
                true => needed.extend(files.clone()),
                false => released.extend(files.clone()),
            }
        }
        let none = |what, files| same(Check::Cleanup, what, Paths::new(), files);
        none("a listed version has lost a data file", &needed & gone)?;
        let left = &(&released - &needed) - gone;
        none("a removed version has left a data file", left)
    }
}
