// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::commit::*;
use crate::table::Table;

pub fn stage(_: &Stage, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn commit(_: &Commit, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn fault(_: &Fault, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn crowd(_: &Crowd, _: &Table) -> Vec<Op> {
    Vec::new()
}
