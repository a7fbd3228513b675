// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds tags, visits, restores, branches, clones and cleanups.

use std::collections::BTreeSet;

use rand::Rng as _;
use rand::seq::IteratorRandom;

use super::{Binder, unused_name};
use crate::history::History;
use crate::op::Op;
use crate::op::history::{
    At, Branch, Cleanup, CloneTable, DropBranch, DropTag, Restore, Select, Switch, Tag, Visit,
};
use crate::swarm::one_of;
use crate::types::Name;

/// Lance allows these, for tags and for branches.
const ODD_NAMES: [&str; 6] = ["v1.0", "a-b_c", "größe", "7", "data", "x.json"];
const BAD_NAMES: [&str; 5] = ["a b", "a..b", "a.lock", "a//b", "/a"];
/// What follows a slash in a branch's name. Some are also folders of the branch before it.
const LAST_PARTS: [&str; 6] = ["x", "x", "y", "x/y", "data", "_indices"];

impl Binder<'_> {
    fn history(&self) -> &History {
        &self.model.history
    }

    fn ref_name(&mut self, prefix: &str, is_taken: fn(&History, &Name) -> bool) -> Name {
        let odd = Name::from(one_of(self.rng, &ODD_NAMES));
        match self.swarm.has("odd refs", 0.25) && !is_taken(self.history(), &odd) {
            true => odd,
            false => unused_name(prefix, |name| is_taken(self.history(), name)),
        }
    }

    fn new_tag(&mut self) -> Name {
        self.ref_name("t", |history, name| history.tag(name).is_some())
    }

    fn old_tag(&mut self) -> Option<Name> {
        let tags = self.model.history.tags();
        tags.choose(self.rng).map(|it| it.0.clone())
    }

    fn new_branch(&mut self) -> Name {
        let is_taken = |history: &History, name: &Name| history.lines().contains_key(name);
        let plain = self.ref_name("b", is_taken);
        if !(self.swarm.has("nested branches", 0.2) && self.chance(0.6)) {
            return plain;
        }
        let first = self.old_branch().unwrap_or_else(|| plain.clone());
        let nested = Name(format!("{}/{}", first.0, one_of(self.rng, &LAST_PARTS)));
        match is_taken(self.history(), &nested) {
            true => plain,
            false => nested,
        }
    }

    fn old_branch(&mut self) -> Option<Name> {
        let branches = self.model.history.branches();
        branches.choose(self.rng).map(|it| it.0.clone())
    }

    /// A name that is in use, or that is not allowed.
    fn bad_name(&mut self, taken: Option<Name>) -> Name {
        let taken = taken.filter(|_| self.chance(0.5));
        taken.unwrap_or_else(|| one_of(self.rng, &BAD_NAMES).into())
    }

    /// How far back an older version of the current line lies, or 0 if none is kept.
    fn some_back(&mut self) -> u32 {
        let older = self.model.history.here().kept().skip(1);
        older.choose(self.rng).map_or(0, |it| it.0)
    }

    /// A version, named in this form if there is such a one.
    fn version_like(&mut self, form: &At) -> At {
        let found = match form {
            At::Latest => None,
            At::Back(_) => Some(self.some_back()).filter(|it| *it > 0).map(At::Back),
            At::Tag(_) if self.wants_bad_request() => Some(At::Tag(self.new_tag())),
            At::Tag(_) => self.old_tag().map(At::Tag),
            At::Line(..) => {
                let line = self.model.history.relatives().choose(self.rng);
                line.and_then(|(name, line)| {
                    let (back, _) = line.kept().choose(self.rng)?;
                    Some(At::Line(name.clone(), back))
                })
            }
        };
        found.unwrap_or_default()
    }

    pub(super) fn tag(&mut self, op: Tag) -> Op {
        let old = self.old_tag();
        let update = op.update && old.is_some();
        let name = match (self.wants_bad_request(), old.clone().filter(|_| update)) {
            (true, None) => self.bad_name(old),
            (false, Some(old)) => old,
            _ => self.new_tag(),
        };
        let at = self.version_like(&op.at);
        Op::Tag(Tag { name, at, update })
    }

    pub(super) fn drop_tag(&mut self) -> Op {
        let name = match (self.wants_bad_request(), self.old_tag()) {
            (true, _) => self.new_tag(),
            (false, Some(name)) => name,
            (false, None) => return self.tag(Tag::default()),
        };
        Op::DropTag(DropTag { name })
    }

    pub(super) fn restore(&mut self) -> Op {
        let history = &self.model.history;
        let own = history.tags().filter(|it| it.1.line == *history.current());
        let tag = own.choose(self.rng).map(|it| it.0.clone());
        let tag = match self.wants_bad_request() {
            true => Some(self.new_tag()),
            false => tag.filter(|_| self.chance(0.6)),
        };
        Op::Restore(Restore {
            back: tag.is_none().then(|| self.some_back()),
            tag: tag.unwrap_or_default(),
        })
    }

    pub(super) fn visit(&mut self) -> Op {
        let hole = Name::default();
        let form = one_of(self.rng, &[At::Tag(hole.clone()), At::Line(hole, 0)]);
        let at = match self.version_like(&form) {
            At::Latest => self.version_like(&At::Back(0)),
            at => at,
        };
        Op::Visit(Visit { at })
    }

    pub(super) fn branch(&mut self, op: Branch) -> Op {
        let old = self.old_branch();
        let name = match self.wants_bad_request() {
            true => self.bad_name(old.or_else(|| Some(crate::history::MAIN.into()))),
            false => self.new_branch(),
        };
        let from = self.version_like(&op.from);
        Op::Branch(Branch { name, from, ..op })
    }

    pub(super) fn drop_branch(&mut self, op: DropBranch) -> Op {
        let history = &self.model.history;
        let others = history.branches().filter(|it| it.0 != history.current());
        let other = others.choose(self.rng).map(|it| it.0.clone());
        let name = match (self.wants_bad_request(), other) {
            (true, _) => self.new_branch(),
            (false, Some(name)) => name,
            (false, None) => return self.switch(),
        };
        Op::DropBranch(DropBranch { name, ..op })
    }

    pub(super) fn clone_table(&mut self, op: CloneTable) -> Op {
        let name = match self.wants_bad_request() {
            true => self.history().here().dataset.clone(),
            false => unused_name("copy", |name| self.history().has_dataset(name)),
        };
        let from = self.version_like(&op.from);
        Op::Clone(CloneTable { name, from, ..op })
    }

    pub(super) fn switch(&mut self) -> Op {
        let history = &self.model.history;
        let others = history.lines().keys().filter(|it| *it != history.current());
        match others.choose(self.rng).cloned() {
            Some(to) => Op::Switch(Switch { to }),
            None => self.branch(Branch {
                switch: true,
                ..Branch::default()
            }),
        }
    }

    pub(super) fn cleanup(&mut self, op: Cleanup) -> Op {
        let select = match op.select {
            Select::Before(_) => Select::Before(self.some_back()),
            Select::OlderThan(_) => Select::OlderThan(self.some_back()),
            Select::Only(_) => {
                let count = self.rng.random_range(1..=3);
                let backs: BTreeSet<_> = (0..count).map(|_| self.some_back()).collect();
                Select::Only(backs.into_iter().collect())
            }
            select => select,
        };
        Op::Cleanup(Cleanup { select, ..op })
    }
}
