// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Every version of every line. A line is `main`, a branch, or the main line of a clone.
//!
//! The model does not know Lance's version numbers, so it cannot always tell what a cleanup removes.
//! It knows what must be kept. The rest no op may name again, and the driver checks it by number.

mod audit;
mod cleanup;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use self::audit::{Held, audited, probes};
use crate::expect::{Misfit, Model, fits};
use crate::mark::Tick;
use crate::op::history::At;
use crate::op::{Family, Op};
use crate::table::Table;
use crate::types::Name;

/// The line that a case starts on, and its dataset.
pub const MAIN: &str = "main";

#[derive(Debug, Clone)]
pub struct History {
    lines: BTreeMap<Name, Line>,
    current: Name,
    /// By dataset and name.
    tags: BTreeMap<(Name, Name), Version>,
    visited: Option<Version>,
    /// Shallow clones whose files a cleanup may have taken. Their folders are still there.
    abandoned: BTreeSet<Name>,
    /// The last tick of each line that is gone. Work that was staged on it is lost to a namesake.
    ended: BTreeMap<Name, Tick>,
    is_aged: bool,
}

#[derive(Debug, Clone)]
pub struct Line {
    /// The name of its dataset's main line.
    pub dataset: Name,
    /// The version whose files a branch or a shallow clone shares.
    pub origin: Option<Version>,
    /// Oldest first.
    commits: Vec<Commit>,
    /// The newest commit that [`History::protects`] no longer.
    exposed: Option<Tick>,
}

#[derive(Debug, Clone)]
struct Commit {
    table: Arc<Table>,
    /// No cleanup can have selected it.
    is_kept: bool,
}

#[derive(Debug, Clone)]
pub struct Version {
    pub line: Name,
    pub table: Arc<Table>,
}

impl Version {
    fn is(&self, other: &Self) -> bool {
        self.line == other.line && self.table.tick == other.table.tick
    }
}

/// Where Lance finds a line.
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

/// Takes the table as it was last read, and ends a visit unless the op is a query of the table.
pub fn settle(model: &mut Model, op: &Op) {
    let (history, kind) = (&mut model.history, op.kind());
    let stays = kind.is_query() && *op != Op::Reopen && kind.family() != Family::MemWal;
    if history.visited.is_none() {
        let latest = history.here_mut().commits.last_mut();
        if let Some(latest) = latest.filter(|it| it.table.tick == model.table.tick) {
            latest.table = model.table.clone();
        }
    } else if let Some(latest) = history.here().back(0).filter(|_| !stays) {
        model.table = latest.clone();
        history.visited = None;
    }
}

impl Default for History {
    fn default() -> Self {
        let main = Line {
            dataset: MAIN.into(),
            origin: None,
            commits: Vec::new(),
            exposed: None,
        };
        Self {
            lines: [(MAIN.into(), main)].into(),
            current: MAIN.into(),
            tags: BTreeMap::new(),
            visited: None,
            abandoned: BTreeSet::new(),
            ended: BTreeMap::new(),
            is_aged: false,
        }
    }
}

impl Line {
    /// Each version that must be there, with how many commits it lies back.
    pub fn kept(&self) -> impl Iterator<Item = (u32, &Arc<Table>)> {
        let commits = (0..).zip(self.commits.iter().rev());
        commits.filter_map(|(back, it)| it.is_kept.then_some((back, &it.table)))
    }

    pub fn back(&self, back: u32) -> Option<&Arc<Table>> {
        self.kept().find(|it| it.0 == back).map(|it| it.1)
    }
}

impl History {
    /// The line that writes go to.
    pub fn current(&self) -> &Name {
        &self.current
    }

    /// The same, if it is a branch or a clone.
    pub fn line(&self) -> Option<&Name> {
        Some(&self.current).filter(|it| ***it != *MAIN)
    }

    /// The line that reads go to.
    pub fn viewed(&self) -> &Name {
        self.visited.as_ref().map_or(&self.current, |it| &it.line)
    }

    pub fn lines(&self) -> &BTreeMap<Name, Line> {
        &self.lines
    }

    pub fn here(&self) -> &Line {
        &self.lines[&self.current]
    }

    /// The lines of the current dataset.
    pub fn relatives(&self) -> impl Iterator<Item = (&Name, &Line)> {
        let lines = self.lines.iter();
        lines.filter(|(_, line)| line.dataset == self.here().dataset)
    }

    /// The branches of the current dataset, each with the version that it started from.
    pub fn branches(&self) -> impl Iterator<Item = (&Name, &Version)> {
        let branches = self.relatives().filter(|(name, it)| **name != it.dataset);
        branches.filter_map(|(name, line)| Some((name, line.origin.as_ref()?)))
    }

    /// The tags of the current dataset.
    pub fn tags(&self) -> impl Iterator<Item = (&Name, &Version)> {
        let own = self.tags.iter().filter(|it| it.0.0 == self.here().dataset);
        own.map(|((_, name), version)| (name, version))
    }

    pub fn tag(&self, name: &Name) -> Option<&Version> {
        self.tags.get(&(self.here().dataset.clone(), name.clone()))
    }

    pub fn visited(&self) -> Option<&Version> {
        self.visited.as_ref()
    }

    /// Whether the case has made a tag, a branch or a clone that is still there.
    pub fn has_refs(&self) -> bool {
        self.lines.len() > 1 || !self.tags.is_empty()
    }

    /// Whether a dataset lies where a clone of this name would.
    pub fn has_dataset(&self, name: &Name) -> bool {
        self.abandoned.contains(name) || self.lines.values().any(|it| it.dataset == *name)
    }

    pub fn place_of(&self, line: &Name) -> Place {
        let dataset = &self.lines[line].dataset;
        Place {
            branch: (line != dataset).then(|| line.clone()),
            ..Place::of_dataset(dataset)
        }
    }

    pub fn place(&self) -> Place {
        self.place_of(&self.current)
    }

    /// The version, or none if it is named by a tag that does not exist.
    pub fn find(&self, at: &At) -> Result<Option<Version>, Misfit> {
        let (name, back) = match at {
            At::Tag(name) => return Ok(self.tag(name).cloned()),
            At::Latest => (&self.current, 0),
            At::Back(back) => (&self.current, *back),
            At::Line(name, back) => (name, *back),
        };
        fits!(*at != At::Back(0), "Back counts from 1");
        let line = self.relatives().find(|it| it.0 == name);
        let (_, line) = line.ok_or_else(|| Misfit(format!("this dataset has no line {name}")))?;
        let table = line.back(back).ok_or_else(|| {
            Misfit(format!(
                "{name} has no version {back} commits back that is sure to be kept"
            ))
        })?;
        Ok(Some(Version {
            line: name.clone(),
            table: table.clone(),
        }))
    }

    /// Takes note of a new latest version.
    pub fn committed(&mut self, table: &Arc<Table>) {
        self.here_mut().commits.push(Commit {
            table: table.clone(),
            is_kept: true,
        });
        self.clean_automatically();
    }

    pub(crate) fn visit(&mut self, version: Version) {
        self.visited = Some(version);
    }

    pub(crate) fn switch(&mut self, line: &Name) {
        self.current = line.clone();
    }

    pub(crate) fn set_tag(&mut self, name: &Name, version: Option<Version>) {
        let key = (self.here().dataset.clone(), name.clone());
        match version {
            Some(version) => self.tags.insert(key, version),
            None => self.tags.remove(&key),
        };
        self.abandon_clones();
    }

    /// Starts a line with the version. Unless its files are copied, it shares them.
    pub(crate) fn fork(&mut self, name: &Name, dataset: &Name, from: Version, is_copied: bool) {
        let line = Line {
            dataset: dataset.clone(),
            commits: vec![Commit {
                table: from.table.clone(),
                is_kept: true,
            }],
            origin: (!is_copied).then_some(from),
            exposed: self.ended.get(name).copied(),
        };
        self.lines.insert(name.clone(), line);
    }

    pub(crate) fn drop_branch(&mut self, name: &Name) {
        self.end_lines(|other, _| other == name);
        self.abandon_clones();
    }

    fn end_lines(&mut self, ends: impl Fn(&Name, &Line) -> bool) {
        for (name, line) in self.lines.extract_if(.., |name, line| ends(name, line)) {
            let last = line.back(0).map(|it| it.tick).max(line.exposed);
            self.ended.insert(name, last.unwrap_or_default());
        }
    }

    fn here_mut(&mut self) -> &mut Line {
        let line = self.lines.get_mut(&self.current);
        line.expect("the current line is never removed")
    }
}
