// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of ops on versions.

use super::Summary;
use crate::expect::Model;
use crate::history::History;
use crate::op::history::{At, AutoCleanup, Branch, Cleanup, CloneTable, DropBranch, Select, Tag};
use crate::op::{Op, OpKind};
use crate::table::Table;
use crate::types::Name;

/// A `Switch` has this, and so has a branch or a clone on which the case goes on.
const CHANGES_LINE: &str = "changes line";

impl Summary {
    /// Where any op runs, which earlier steps imply, and whether a new branch's name is free.
    pub(super) fn among_versions(&mut self, op: &Op, history: &History) {
        let place = history.place();
        self.imply("on a branch", place.branch.is_some());
        self.imply("on a clone", place.clone.is_some());
        self.imply("during a visit", history.visited().is_some());
        if let Op::Branch(op) = op {
            self.note("name in use", history.branches().any(|it| *it.0 == op.name));
        }
    }

    /// What the op meets that earlier ops on versions have left.
    pub(super) fn legacies(&mut self, op: &Op, model: &Model, after: &Table) {
        let history = &model.history;
        let is_tagged = history.tags().any(|(_, it)| it.line == *history.current());
        let cleans = AutoCleanup::of(&after.config).interval.is_some();
        self.imply(
            "may clean automatically past a tag",
            is_tagged && cleans && !matches!(op, Op::Cleanup(_)),
        );
        if let Some(origin) = &history.here().origin
            && (self.own.has).contains(&OpKind::Compact.to_string())
        {
            for index in &model.table.indices {
                if origin.table.index(&index.name).is_some() {
                    self.on(&index.column, ["inherited index"]);
                }
            }
        }
    }

    pub(super) fn version_at(&mut self, at: &At) {
        self.note(
            "an older version",
            matches!(at, At::Back(_) | At::Line(_, 1..)),
        );
        self.note("by tag", matches!(at, At::Tag(_)));
        self.note("by line", matches!(at, At::Line(..)));
    }

    fn ref_name(&mut self, name: &Name) {
        let mut later_parts = name.split('/').skip(1);
        let is_folder = later_parts.any(|it| it == "data" || it.starts_with('_'));
        self.note("nested name", name.contains('/'));
        self.note("named as a folder", is_folder);
        self.note("dotted name", name.contains('.'));
        self.note("non-ASCII name", !name.is_ascii());
    }

    pub(super) fn tag(&mut self, op: &Tag) {
        self.ref_name(&op.name);
        self.version_at(&op.at);
        self.note("moves a tag", op.update);
    }

    pub(super) fn branch(&mut self, op: &Branch) {
        self.ref_name(&op.name);
        self.version_at(&op.from);
        self.note(CHANGES_LINE, op.switch);
    }

    pub(super) fn drop_branch(&mut self, op: &DropBranch) {
        self.ref_name(&op.name);
        self.note("forced", op.force);
    }

    pub(super) fn clone_table(&mut self, op: &CloneTable) {
        self.version_at(&op.from);
        self.note("deep", op.deep);
        self.imply("shallow", !op.deep);
        self.note(CHANGES_LINE, op.switch);
    }

    pub(super) fn switch(&mut self) {
        self.note(CHANGES_LINE, true);
    }

    pub(super) fn cleanup(&mut self, op: &Cleanup) {
        self.note("before a version", matches!(op.select, Select::Before(_)));
        self.note("before a time", matches!(op.select, Select::OlderThan(_)));
        self.note("listed versions", matches!(op.select, Select::Only(_)));
        self.note("retains versions", matches!(op.select, Select::Retain(_)));
        self.note("unverified files", op.unverified);
        self.note("skips tagged versions", op.skip_tagged);
        self.note("cascade", op.cascade);
        self.note("respelled URI", op.respelled);
    }

    pub(super) fn auto_cleanup(&mut self, op: &AutoCleanup) {
        self.note("an interval", op.interval.is_some());
        self.note("retains versions", op.retain.is_some());
        self.note("before a time", op.older_than_days.is_some());
        self.note("cascade", op.cascade);
    }
}
