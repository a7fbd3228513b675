// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::history::*;
use crate::table::Table;

impl Summary {
    pub(super) fn drop_tag(&mut self, _: &DropTag, _: &Table) {}

    pub(super) fn visit(&mut self, _: &Visit, _: &Table) {}

    pub(super) fn branch(&mut self, _: &Branch, _: &Table) {}

    pub(super) fn drop_branch(&mut self, _: &DropBranch, _: &Table) {}

    pub(super) fn clone_table(&mut self, _: &CloneTable, _: &Table) {}

    pub(super) fn switch(&mut self, _: &Switch, _: &Table) {}

    pub(super) fn age(&mut self, _: &Age, _: &Table) {}

    pub(super) fn cleanup(&mut self, _: &Cleanup, _: &Table) {}

    pub(super) fn auto_cleanup(&mut self, _: &AutoCleanup, _: &Table) {}

    pub(super) fn tag(&mut self, _: &Tag, _: &Table) {}

    pub(super) fn restore(&mut self, _: &Restore, _: &Table) {}
}
