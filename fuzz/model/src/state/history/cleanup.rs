// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a cleanup must keep, and what it may remove (`lance/src/dataset/cleanup.rs`).

use super::{BranchState, History, Version};
use crate::base::draw::seldom;
use crate::base::prelude::*;
use crate::state::lineage::CommitNumber;
use crate::state::table::Table;

/// Which versions of the current branch a cleanup selects. A number counts commits back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Select {
    #[default]
    All,
    /// Those with a lower number than that version.
    Before(u32),
    /// Those with an earlier timestamp than that version.
    OlderThan(u32),
    Only(#[arbitrary(default)] Vec<u32>),
    /// All but so many of Lance's versions, of which one op may make several or none.
    Retain(#[arbitrary(with = retained)] u32),
}

fn retained(u: &mut Unstructured<'_>) -> arbitrary::Result<u32> {
    u.choose(&[1, 1, 2, 2, 2, 3, 3, 5, 8, 0]).copied()
}

/// Sets the `lance.auto_cleanup.` keys of the config, and removes those that are left out.
#[options(no_arbitrary)]
#[derive(Copy, Eq)]
pub struct AutoCleanup {
    /// A commit cleans if its number is a multiple of this. 0 is as 1.
    pub interval: Option<u32>,
    /// This many of the newest versions are kept.
    pub retain_versions: Option<u32>,
    /// Any age but 0 is more than a case lasts.
    pub older_than_days: Option<u32>,
    /// Branches that refer to old versions are cleaned too.
    pub referenced_branch: bool,
}

impl Arbitrary<'_> for AutoCleanup {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self {
            interval: *u.choose(&[Some(1), Some(1), Some(2), Some(3), Some(0), None])?,
            retain_versions: *u.choose(&[Some(1), Some(2), Some(3), Some(5), None])?,
            older_than_days: *u.choose(&[Some(0), Some(0), Some(0), Some(14), None])?,
            referenced_branch: seldom(u)?,
        })
    }
}

impl AutoCleanup {
    /// Each key with its value, or with none if it is removed.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Option<String>)> + use<> {
        let values = [
            self.interval.map(|interval| interval.to_string()),
            self.retain_versions.map(|count| count.to_string()),
            self.older_than_days.map(|days| format!("{days}d")),
            self.referenced_branch.then(|| true.to_string()),
        ];
        AUTO_KEYS.into_iter().zip(values)
    }

    /// A value that Lance cannot parse turns the cleanup off.
    pub fn of(config: &Metadata) -> Self {
        let [interval, retain, days, referenced] = AUTO_KEYS.map(|key| config.get(key));
        let number = |text: Option<&String>| text?.trim_end_matches('d').parse().ok();
        let settings = Self {
            interval: number(interval),
            retain_versions: number(retain),
            older_than_days: number(days),
            referenced_branch: referenced.is_some(),
        };
        let is_whole = (settings.entries()).all(|(key, value)| config.get(key) == value.as_ref());
        if is_whole { settings } else { Self::default() }
    }

    /// An interval needs a limit beside it (`WriteParams::auto_cleanup`).
    pub fn is_on(&self) -> bool {
        self.interval.is_some()
            && (self.retain_versions.is_some() || self.older_than_days.is_some())
    }

    /// Whether a version that the case made can be selected.
    pub fn removes_versions(&self) -> bool {
        self.is_on() && self.older_than_days.is_none_or(|days| days == 0)
    }

    /// How many of the latest versions a cleanup leaves, if it removes any.
    pub fn retained(&self) -> Option<u32> {
        Some(self.retain_versions.unwrap_or(1)).filter(|_| self.removes_versions())
    }
}

const AUTO_KEYS: [&str; 4] = [
    "lance.auto_cleanup.interval",
    "lance.auto_cleanup.retain_versions",
    "lance.auto_cleanup.older_than",
    "lance.auto_cleanup.referenced_branch",
];

/// If an op's tables do not differ, it may have committed nothing, as an idle compaction does.
fn differ(one: &Table, other: &Table) -> bool {
    one.schema != other.schema
        || one.indices != other.indices
        || one.rows.len() != other.rows.len()
        || !one.rows.iter().sorted().eq(other.rows.iter().sorted())
}

impl BranchState {
    fn position(&self, back: u32) -> Result<usize, InvalidOp> {
        let is_kept = self.back(back).is_some();
        ensure!(is_kept, "no version {back} commits back is sure to be kept");
        Ok(self.commits.len() - 1 - back as usize)
    }

    /// Whether two commits are surely different versions in Lance.
    fn are_apart(&self, one: usize, other: usize) -> bool {
        let between = &self.commits[one.min(other)..=one.max(other)];
        let mut pairs = between.iter().tuple_windows();
        pairs.any(|(older, newer)| differ(&older.table, &newer.table))
    }

    /// The first commit that a policy of the form "all before" leaves alone.
    fn boundary(&self, select: &Select) -> Result<Option<usize>, InvalidOp> {
        Ok(match select {
            Select::All => Some(self.position(0)?),
            Select::Before(back) | Select::OlderThan(back) => Some(self.position(*back)?),
            Select::Only(_) | Select::Retain(_) => None,
        })
    }

    /// The commits that the policy may select.
    fn selected(&self, select: &Select) -> Result<Vec<usize>, InvalidOp> {
        let older = 0..(self.boundary(select)?).map_or_else(|| self.position(0), Ok)?;
        let Select::Only(backs) = select else {
            return Ok(older.collect());
        };
        ensure!(!backs.is_empty(), "Only names at least one version");
        let named = backs.iter().map(|back| self.position(*back));
        let named: Vec<_> = named.try_collect()?;
        let is_named = |at: &usize| named.iter().any(|named| !self.are_apart(*at, *named));
        Ok(older.filter(is_named).collect())
    }

    fn expose(&mut self, at: usize) {
        self.exposed = self.exposed.max(Some(self.commits[at].table.commit));
    }
}

impl History {
    /// Whether no cleanup can have removed this version of the current branch, or a later one.
    pub fn protects(&self, commit: CommitNumber) -> bool {
        self.here().exposed < Some(commit)
    }

    /// Whether files that were written on this version and not committed are still there. Lance's
    /// docs leave that to whoever sets `delete_unverified`, or writes for over seven days.
    pub fn keeps_staged_files(&self, commit: CommitNumber) -> bool {
        self.here().swept < Some(commit)
    }

    /// Nothing is staged, so no cleanup so far can have removed the files of a later write.
    pub(crate) fn forget_sweeps(&mut self) {
        self.here_mut().swept = None;
    }

    /// A cleanup of every old version has run beside writers, so the latest may have been old to it.
    pub(crate) fn give_up_latest(&mut self) {
        if let Some(latest) = self.here_mut().commits.last_mut() {
            latest.is_kept = false;
        }
        self.abandon_clones();
    }

    pub(crate) fn advance_clock(&mut self) {
        self.is_aged = true;
    }

    /// Whether the policy surely selects a tagged version that is not the latest.
    pub(crate) fn selects_a_tag(&self, select: &Select) -> Result<bool, InvalidOp> {
        let branch = self.here();
        let Some(boundary) = branch.boundary(select)? else {
            return Ok(false);
        };
        let tagged = self.tags().filter(|(_, tag)| tag.branch == self.current);
        let tagged = tagged.map(|(_, tag)| tag.table.commit).collect_vec();
        let is_tagged = |at: usize| tagged.contains(&branch.commits[at].table.commit);
        Ok((0..boundary).any(|at| is_tagged(at) && branch.are_apart(at, boundary)))
    }

    pub(crate) fn clean(&mut self, select: &Select, unverified: bool) -> Result<(), InvalidOp> {
        let takes_uncommitted = unverified || self.is_aged;
        let branch = self.here_mut();
        let (latest, boundary) = (branch.position(0)?, branch.boundary(select)?);
        branch.expose(boundary.filter(|_| !takes_uncommitted).unwrap_or(latest));
        if takes_uncommitted {
            branch.swept = branch.exposed;
        }
        for at in branch.selected(select)? {
            branch.commits[at].is_kept = false;
        }
        self.abandon_clones();
        Ok(())
    }

    /// After a commit. Which commits clean depends on their numbers, so each may have.
    /// `referenced_branch` cleans a branch by that branch's own settings, so it removes no more.
    pub(super) fn clean_automatically(&mut self) {
        let is_aged = self.is_aged;
        let branch = self.here_mut();
        let [older @ .., latest] = &mut branch.commits[..] else {
            return;
        };
        let settings = AutoCleanup::of(&latest.table.config);
        if settings.removes_versions() {
            older.iter_mut().for_each(|commit| commit.is_kept = false);
        }
        if settings.removes_versions() || (settings.interval.is_some() && is_aged) {
            branch.expose(branch.commits.len().saturating_sub(2));
            if is_aged {
                branch.swept = branch.exposed;
            }
            self.abandon_clones();
        }
    }

    fn keeps(&self, version: &Version) -> bool {
        let branch = self.all_branches.get(&version.branch);
        let mut kept = branch.into_iter().flat_map(BranchState::kept);
        kept.any(|(_, table)| table.commit == version.table.commit)
            || self.tags.values().any(|tagged| tagged.is(version))
    }

    /// A dataset does not know its shallow clones, and so keeps no file for them (Lance's issue
    /// 7514, cited at `validate_dataset_root_for_drop`). A clone is safe while its origin is kept.
    pub(super) fn abandon_clones(&mut self) {
        while let Some(name) = self.endangered_clone() {
            self.end_branches(|_, branch| branch.dataset == name);
            self.tags.retain(|(dataset, _), _| *dataset != name);
            self.abandoned.insert(name);
        }
    }

    fn endangered_clone(&self) -> Option<Name> {
        self.all_branches.iter().find_map(|(name, branch)| {
            let origin = branch.origin.as_ref()?;
            (*name == branch.dataset && !self.keeps(origin)).then(|| name.clone())
        })
    }
}
