// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of searches for near duplicates.

use super::Summary;
use crate::op::alike::{Duplicates, Similar};

impl Summary {
    pub(super) fn similar(&mut self, op: &Similar) {
        self.on(&op.column, ["searched by MinHash"]);
        self.note("top-k", op.limit.is_some());
    }

    pub(super) fn duplicates(&mut self, op: &Duplicates) {
        self.on(&op.column, ["paired"]);
        self.note("spills", op.spill);
    }
}
