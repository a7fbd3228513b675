// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of inverted indices and text searches.

use super::Summary;
use crate::op::index::CreateIndex;
use crate::op::text::{Match, Search};
use crate::table::Table;

impl Summary {
    pub(super) fn text_index(&mut self, _: &CreateIndex) {}

    pub(super) fn text_match(&mut self, op: &Match, _: &Table) {
        self.on(&op.column, ["searched"]);
        self.note("all words", op.all);
    }

    pub(super) fn search(&mut self, _: &Search, _: &Table) {
        // PLACEHOLDER
    }
}
