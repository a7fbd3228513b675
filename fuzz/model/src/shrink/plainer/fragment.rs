// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::fragment::*;
use crate::table::Table;

pub fn write_columns(_: &WriteColumns, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn update_columns(_: &UpdateColumns, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn overlay(_: &Overlay, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn fragment_append(_: &FragmentAppend, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn fragment_delete(_: &FragmentDelete, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn fragment_add_column(_: &FragmentAddColumn, _: &Table) -> Vec<Op> {
    Vec::new()
}
