// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Every version of every branch. `main` counts as a branch, and so does that of each clone.
//!
//! The model does not know Lance's version numbers, so it cannot always tell what is cleaned up.
//! It knows what must be kept. No op may name the rest again, and the driver checks it by number.

mod cleanup;

pub use self::cleanup::{AutoCleanup, Select};
use crate::base::prelude::*;
use crate::state::lineage::CommitNumber;
use crate::state::table::Table;

/// A version of the current dataset. Commits are counted in ops, however many versions each made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum At {
    /// The latest version of the current branch.
    #[default]
    Latest,
    /// So many commits before that.
    Back(u32),
    Tag(Name),
    /// So many commits before the latest version of this branch.
    Branch(Name, u32),
}

/// Only the form is drawn: a branch or a tag with no name is a hole, and so is `Back(0)`.
impl Arbitrary<'_> for At {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(match u.int_in_range(0..=7)? {
            0..=3 => Self::Latest,
            4..=5 => Self::Back(0),
            6 => Self::Tag(Name::default()),
            _ => Self::Branch(Name::default(), 0),
        })
    }
}

/// The branch that a case starts on, and its dataset.
pub const MAIN: &str = "main";

#[derive(Debug, Clone)]
pub struct History {
    all_branches: BTreeMap<Name, BranchState>,
    current: Name,
    /// By dataset and name.
    pub(crate) tags: BTreeMap<(Name, Name), Version>,
    checked_out: Option<Version>,
    /// Shallow clones whose files a cleanup may have taken. Their folders are still there.
    abandoned: BTreeSet<Name>,
    /// The last commit of each branch that is gone. What was staged on it cannot be committed to a
    /// new branch of the same name.
    ended: BTreeMap<Name, CommitNumber>,
    /// `AdvanceClock` has made the files old enough for any cleanup.
    is_aged: bool,
}

#[derive(Debug, Clone, Default)]
pub struct BranchState {
    /// The name of its dataset's main branch.
    pub dataset: Name,
    /// The version whose files a branch or a shallow clone shares.
    pub origin: Option<Version>,
    /// Oldest first.
    commits: Vec<Commit>,
    /// The newest commit that a cleanup may have touched. See [`History::protects`].
    exposed: Option<CommitNumber>,
    /// The same for files that no version named yet. See [`History::keeps_staged_files`].
    swept: Option<CommitNumber>,
}

#[derive(Debug, Clone)]
struct Commit {
    table: Arc<Table>,
    /// No cleanup can have selected it.
    is_kept: bool,
}

impl Commit {
    fn kept(table: &Arc<Table>) -> Self {
        let (table, is_kept) = (table.clone(), true);
        Self { table, is_kept }
    }
}

#[derive(Debug, Clone)]
pub struct Version {
    pub branch: Name,
    pub table: Arc<Table>,
}

impl Version {
    fn is(&self, other: &Self) -> bool {
        self.branch == other.branch && self.table.commit == other.table.commit
    }
}

/// Where Lance finds a branch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    /// `None` for the case's own dataset.
    pub clone: Option<Name>,
    pub branch: Option<Name>,
}

impl Place {
    pub fn of_dataset(name: &Name) -> Self {
        Self {
            clone: (**name != *MAIN).then(|| name.clone()),
            branch: None,
        }
    }

    /// What follows the URI of the case's own dataset, so that one folder holds them all.
    pub fn folder(&self) -> String {
        let clone = self.clone.as_ref();
        clone.map_or_else(String::new, |name| format!("/clones/{name}"))
    }
}

impl Default for History {
    fn default() -> Self {
        let main = BranchState {
            dataset: MAIN.into(),
            ..BranchState::default()
        };
        Self {
            all_branches: [(MAIN.into(), main)].into(),
            current: MAIN.into(),
            tags: BTreeMap::new(),
            checked_out: None,
            abandoned: BTreeSet::new(),
            ended: BTreeMap::new(),
            is_aged: false,
        }
    }
}

impl BranchState {
    /// Each version that must be there, with how many commits it lies back.
    pub fn kept(&self) -> impl Iterator<Item = (u32, &Arc<Table>)> {
        let commits = (0..).zip(self.commits.iter().rev());
        commits.filter_map(|(back, commit)| commit.is_kept.then_some((back, &commit.table)))
    }

    pub fn back(&self, back: u32) -> Option<&Arc<Table>> {
        (self.kept()).find_map(|(own, table)| (own == back).then_some(table))
    }
}

impl History {
    /// The branch that writes go to.
    pub fn current(&self) -> &Name {
        &self.current
    }

    /// The same, if it is a branch or a clone.
    pub fn branch(&self) -> Option<&Name> {
        Some(&self.current).filter(|name| ***name != *MAIN)
    }

    /// The branch that reads go to.
    pub fn viewed(&self) -> &Name {
        (self.checked_out()).map_or(&self.current, |version| &version.branch)
    }

    pub fn all_branches(&self) -> &BTreeMap<Name, BranchState> {
        &self.all_branches
    }

    pub fn here(&self) -> &BranchState {
        &self.all_branches[&self.current]
    }

    /// The branches of the current dataset.
    pub fn dataset_branches(&self) -> impl Iterator<Item = (&Name, &BranchState)> {
        let branches = self.all_branches.iter();
        branches.filter(|(_, branch)| branch.dataset == self.here().dataset)
    }

    /// The branches of the current dataset but its main one, each with the version it started from.
    pub fn branches(&self) -> impl Iterator<Item = (&Name, &Version)> {
        let branches = (self.dataset_branches()).filter(|(name, branch)| **name != branch.dataset);
        branches.filter_map(|(name, branch)| Some((name, branch.origin.as_ref()?)))
    }

    /// The tags of the current dataset.
    pub fn tags(&self) -> impl Iterator<Item = (&Name, &Version)> {
        let own = (self.tags.iter()).filter(|((dataset, _), _)| *dataset == self.here().dataset);
        own.map(|((_, name), version)| (name, version))
    }

    pub fn tag(&self, name: &Name) -> Option<&Version> {
        self.tags.get(&(self.here().dataset.clone(), name.clone()))
    }

    pub fn checked_out(&self) -> Option<&Version> {
        self.checked_out.as_ref()
    }

    /// Whether the case has made a tag, a branch or a clone that is still there.
    pub fn has_refs(&self) -> bool {
        self.all_branches.len() > 1 || !self.tags.is_empty()
    }

    /// Whether a dataset lies where a clone of this name would.
    pub fn has_dataset(&self, name: &Name) -> bool {
        let mut branches = self.all_branches.values();
        self.abandoned.contains(name) || branches.any(|branch| branch.dataset == *name)
    }

    pub fn place_of(&self, branch: &Name) -> Place {
        let dataset = &self.all_branches[branch].dataset;
        Place {
            branch: (branch != dataset).then(|| branch.clone()),
            ..Place::of_dataset(dataset)
        }
    }

    pub fn place(&self) -> Place {
        self.place_of(&self.current)
    }

    /// The version, or none if it is named by a tag that does not exist.
    pub fn find(&self, at: &At) -> Result<Option<Version>, InvalidOp> {
        let (name, back) = match at {
            At::Tag(name) => return Ok(self.tag(name).cloned()),
            At::Latest => (&self.current, 0),
            At::Back(back) => (&self.current, *back),
            At::Branch(name, back) => (name, *back),
        };
        ensure!(*at != At::Back(0), "Back counts from 1");
        let found = self.dataset_branches().find(|(own, _)| *own == name);
        let (_, found) = found.ok_or_else(|| invalid!("this dataset has no branch {name}"))?;
        let gone = || invalid!("{name} has no version {back} commits back that is sure to be kept");
        let (branch, table) = (name.clone(), found.back(back).ok_or_else(gone)?.clone());
        Ok(Some(Version { branch, table }))
    }

    /// Stores the table as it was last read. Unless the checkout is kept, the table becomes the
    /// latest version again.
    pub(crate) fn settle(&mut self, table: &mut Arc<Table>, keeps_checkout: bool) {
        if self.checked_out.is_none() {
            let latest = self.here_mut().commits.last_mut();
            if let Some(latest) = latest.filter(|latest| latest.table.commit == table.commit) {
                latest.table = table.clone();
            }
        } else if let Some(latest) = self.here().back(0).filter(|_| !keeps_checkout) {
            *table = latest.clone();
            self.checked_out = None;
        }
    }

    /// Takes note of a new latest version.
    pub fn committed(&mut self, table: &Arc<Table>) {
        self.here_mut().commits.push(Commit::kept(table));
        self.clean_automatically();
    }

    /// The history of a new table in the place of this one.
    pub(crate) fn restarted(&self) -> Self {
        Self {
            is_aged: self.is_aged,
            ..Self::default()
        }
    }

    pub(crate) fn check_out(&mut self, version: Version) {
        self.checked_out = Some(version);
    }

    pub(crate) fn switch(&mut self, branch: &Name) {
        self.current = branch.clone();
    }

    pub(crate) fn set_tag(&mut self, name: &Name, version: Option<Version>) {
        let key = (self.here().dataset.clone(), name.clone());
        match version {
            Some(version) => self.tags.insert(key, version),
            None => self.tags.remove(&key),
        };
        self.abandon_clones();
    }

    /// Starts a branch with the version. Unless its files are copied, it shares them.
    pub(crate) fn fork(&mut self, name: &Name, dataset: &Name, from: Version, is_copied: bool) {
        let branch = BranchState {
            dataset: dataset.clone(),
            commits: vec![Commit::kept(&from.table)],
            origin: (!is_copied).then_some(from),
            exposed: self.ended.get(name).copied(),
            swept: self.ended.get(name).copied(),
        };
        self.all_branches.insert(name.clone(), branch);
    }

    pub(crate) fn drop_branch(&mut self, name: &Name) {
        self.end_branches(|other, _| other == name);
        self.abandon_clones();
    }

    fn end_branches(&mut self, ends: impl Fn(&Name, &BranchState) -> bool) {
        for (name, branch) in (self.all_branches).extract_if(.., |name, branch| ends(name, branch))
        {
            let last = branch.back(0).map(|table| table.commit).max(branch.exposed);
            self.ended.insert(name, last.unwrap_or_default());
        }
    }

    fn here_mut(&mut self) -> &mut BranchState {
        let branch = self.all_branches.get_mut(&self.current);
        branch.expect("the current branch is never removed")
    }
}
