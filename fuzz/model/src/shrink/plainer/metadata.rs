// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::metadata::*;
use crate::table::Table;

pub fn set_metadata(_: &SetMetadata, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn upgrade(_: &Upgrade, _: &Table) -> Vec<Op> {
    Vec::new()
}
