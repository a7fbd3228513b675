// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::metadata::*;
use crate::table::Table;

impl Summary {
    pub(super) fn set_metadata(&mut self, _: &SetMetadata, _: &Table) {}

    pub(super) fn upgrade(&mut self, _: &Upgrade, _: &Table) {}
}
