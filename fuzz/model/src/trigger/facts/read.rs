// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of reads.

use super::Summary;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use crate::table::Table;

impl Summary {
    pub(super) fn scan(&mut self, op: &Scan, _: &Table) {
        self.note("limit", op.limit.is_some());
        self.note("offset", op.offset.is_some());
        self.note("projection", !op.columns.is_empty());
    }

    pub(super) fn count(&mut self, _: &Count, _: &Table) {}

    pub(super) fn take(&mut self, op: &Take, _: &Table) {
        self.note("projection", !op.columns.is_empty());
    }

    pub(super) fn sql(&mut self, _: &Sql, _: &Table) {
        // PLACEHOLDER
    }

    pub(super) fn partition(&mut self, _: &Partition, _: &Table) {
        // PLACEHOLDER
    }

    pub(super) fn paging(&mut self, _: &Paging, _: &Table) {
        // PLACEHOLDER
    }
}
