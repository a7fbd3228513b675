// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Binder;
use crate::op::Op;
use crate::op::commit::*;

impl Binder<'_> {
    pub(super) fn stage(&mut self, _: Stage) -> Option<Op> {
        None
    }

    pub(super) fn commit(&mut self, _: Commit) -> Option<Op> {
        None
    }

    pub(super) fn fault(&mut self, _: Fault) -> Option<Op> {
        None
    }

    pub(super) fn crowd(&mut self, _: Crowd) -> Option<Op> {
        None
    }
}
