// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::commit::*;
use crate::table::Table;

impl Summary {
    pub(super) fn stage(&mut self, _: &Stage, _: &Table) {}

    pub(super) fn commit(&mut self, _: &Commit, _: &Table) {}

    pub(super) fn fault(&mut self, _: &Fault, _: &Table) {}

    pub(super) fn crowd(&mut self, _: &Crowd, _: &Table) {}
}
