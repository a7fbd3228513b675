// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Binder;
use crate::op::Op;
use crate::op::lineage::*;

impl Binder<'_> {
    pub(super) fn lineage(&mut self, _: Lineage) -> Option<Op> {
        None
    }

    pub(super) fn take_rows(&mut self, _: TakeRows) -> Option<Op> {
        None
    }

    pub(super) fn delta(&mut self, _: Delta) -> Option<Op> {
        None
    }

    pub(super) fn address(&mut self, _: Address) -> Option<Op> {
        None
    }
}
