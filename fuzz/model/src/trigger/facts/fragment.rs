// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::fragment::*;
use crate::table::Table;

impl Summary {
    pub(super) fn write_columns(&mut self, _: &WriteColumns, _: &Table) {}

    pub(super) fn update_columns(&mut self, _: &UpdateColumns, _: &Table) {}

    pub(super) fn overlay(&mut self, _: &Overlay, _: &Table) {}

    pub(super) fn fragment_append(&mut self, _: &FragmentAppend, _: &Table) {}

    pub(super) fn fragment_delete(&mut self, _: &FragmentDelete, _: &Table) {}

    pub(super) fn fragment_add_column(&mut self, _: &FragmentAddColumn, _: &Table) {}
}
