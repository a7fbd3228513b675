// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::lineage::*;
use crate::table::Table;

impl Summary {
    pub(super) fn lineage(&mut self, _: &Lineage, _: &Table) {}

    pub(super) fn take_rows(&mut self, _: &TakeRows, _: &Table) {}

    pub(super) fn delta(&mut self, _: &Delta, _: &Table) {}

    pub(super) fn address(&mut self, _: &Address, _: &Table) {}
}
