// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Binder;
use crate::op::Op;
use crate::op::fragment::*;

impl Binder<'_> {
    pub(super) fn write_columns(&mut self, _: WriteColumns) -> Option<Op> {
        None
    }

    pub(super) fn update_columns(&mut self, _: UpdateColumns) -> Option<Op> {
        None
    }

    pub(super) fn overlay(&mut self, _: Overlay) -> Option<Op> {
        None
    }

    pub(super) fn fragment_append(&mut self, _: FragmentAppend) -> Option<Op> {
        None
    }

    pub(super) fn fragment_delete(&mut self, _: FragmentDelete) -> Option<Op> {
        None
    }

    pub(super) fn fragment_add_column(&mut self, _: FragmentAddColumn) -> Option<Op> {
        None
    }
}
