// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::history::*;
use crate::table::Table;

pub fn drop_tag(_: &DropTag, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn visit(_: &Visit, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn branch(_: &Branch, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn drop_branch(_: &DropBranch, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn clone_table(_: &CloneTable, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn switch(_: &Switch, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn age(_: &Age, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn cleanup(_: &Cleanup, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn auto_cleanup(_: &AutoCleanup, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn tag(_: &Tag, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn restore(_: &Restore, _: &Table) -> Vec<Op> {
    Vec::new()
}
