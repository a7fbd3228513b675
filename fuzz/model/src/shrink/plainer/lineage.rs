// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::lineage::*;
use crate::table::Table;

pub fn lineage(_: &Lineage, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn take_rows(_: &TakeRows, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn delta(_: &Delta, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn address(_: &Address, _: &Table) -> Vec<Op> {
    Vec::new()
}
