// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a cleanup must keep, and what it may remove (`lance/src/dataset/cleanup.rs`).

use itertools::Itertools;

use super::{Commit, History, Line, Version};
use crate::expect::{Misfit, fits};
use crate::mark::Tick;
use crate::op::history::{AutoCleanup, Cleanup, Select};
use crate::table::Table;

/// An op that leaves this as it was may have committed nothing, as an idle compaction does.
fn differ(one: &Table, other: &Table) -> bool {
    one.schema != other.schema
        || one.indices != other.indices
        || one.rows.len() != other.rows.len()
        || !one.rows.iter().sorted().eq(other.rows.iter().sorted())
}

impl Line {
    fn position(&self, back: u32) -> Result<usize, Misfit> {
        fits!(
            self.back(back).is_some(),
            "no version {back} commits back is sure to be kept"
        );
        Ok(self.commits.len() - 1 - back as usize)
    }

    /// Whether two commits are surely different versions in Lance.
    fn are_apart(&self, one: usize, other: usize) -> bool {
        let between = &self.commits[one.min(other)..=one.max(other)];
        let mut pairs = between.iter().tuple_windows();
        pairs.any(|(older, newer)| differ(&older.table, &newer.table))
    }

    /// The first commit that a policy of the form "all before" leaves alone.
    fn boundary(&self, select: &Select) -> Result<Option<usize>, Misfit> {
        Ok(match select {
            Select::All => Some(self.position(0)?),
            Select::Before(back) | Select::OlderThan(back) => Some(self.position(*back)?),
            Select::Only(_) | Select::Retain(_) => None,
        })
    }

    /// The commits that the policy may select.
    fn selected(&self, select: &Select) -> Result<Vec<usize>, Misfit> {
        let older = 0..self
            .boundary(select)?
            .map_or_else(|| self.position(0), Ok)?;
        let Select::Only(backs) = select else {
            return Ok(older.collect());
        };
        fits!(!backs.is_empty(), "Only names at least one version");
        let named: Vec<_> = backs.iter().map(|it| self.position(*it)).try_collect()?;
        let is_named = |at: &usize| named.iter().any(|it| !self.are_apart(*at, *it));
        Ok(older.filter(is_named).collect())
    }

    fn expose(&mut self, at: usize) {
        self.exposed = self.exposed.max(Some(self.commits[at].table.tick));
    }
}

impl History {
    /// Whether no cleanup can have removed this version of the current line, a later one, or files
    /// that were written since and not committed.
    pub fn protects(&self, tick: Tick) -> bool {
        self.here().exposed < Some(tick)
    }

    pub(crate) fn age(&mut self) {
        self.is_aged = true;
    }

    /// Whether the policy surely selects a tagged version that is not the latest.
    pub(crate) fn selects_a_tag(&self, select: &Select) -> Result<bool, Misfit> {
        let line = self.here();
        let Some(boundary) = line.boundary(select)? else {
            return Ok(false);
        };
        let is_tagged = |commit: &Commit| {
            let mut tagged = self.tags().map(|it| it.1);
            tagged.any(|it| it.line == self.current && it.table.tick == commit.table.tick)
        };
        Ok((0..boundary).any(|at| is_tagged(&line.commits[at]) && line.are_apart(at, boundary)))
    }

    pub(crate) fn clean(&mut self, op: &Cleanup) -> Result<(), Misfit> {
        let takes_strays = op.unverified || self.is_aged;
        let line = self.here_mut();
        let (latest, boundary) = (line.position(0)?, line.boundary(&op.select)?);
        line.expose(boundary.filter(|_| !takes_strays).unwrap_or(latest));
        for at in line.selected(&op.select)? {
            line.commits[at].is_kept = false;
        }
        self.abandon_clones();
        Ok(())
    }

    /// After a commit. Which commits clean depends on their numbers, so each may have.
    /// A cascade cleans a branch by that branch's own settings, and so removes nothing more.
    pub(super) fn clean_automatically(&mut self) {
        let is_aged = self.is_aged;
        let line = self.here_mut();
        let [older @ .., latest] = &mut line.commits[..] else {
            return;
        };
        let settings = AutoCleanup::of(&latest.table.config);
        if settings.removes_versions() {
            older.iter_mut().for_each(|it| it.is_kept = false);
        }
        if settings.removes_versions() || (settings.interval.is_some() && is_aged) {
            line.expose(line.commits.len().saturating_sub(2));
            self.abandon_clones();
        }
    }

    fn holds(&self, version: &Version) -> bool {
        let mut kept = self
            .lines
            .get(&version.line)
            .into_iter()
            .flat_map(Line::kept);
        kept.any(|(_, table)| table.tick == version.table.tick)
            || self.tags.values().any(|tagged| tagged.is(version))
    }

    /// A dataset does not know its shallow clones, and so keeps no file for them (Lance's issue
    /// 7514, cited at `validate_dataset_root_for_drop`). A clone is safe while its origin is held.
    pub(super) fn abandon_clones(&mut self) {
        loop {
            let mut clones = self.lines.iter().filter(|(name, it)| **name == it.dataset);
            let unsafe_clone =
                clones.find(|(_, line)| line.origin.as_ref().is_some_and(|it| !self.holds(it)));
            let Some(name) = unsafe_clone.map(|it| it.0.clone()) else {
                return;
            };
            self.end_lines(|_, line| line.dataset == name);
            self.tags.retain(|(dataset, _), _| *dataset != name);
            self.abandoned.insert(name);
        }
    }
}
