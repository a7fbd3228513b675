// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of reads of row ids and versions.

use super::Summary;
use crate::op::OpKind;
use crate::op::lineage::{Address, Change, Delta, Lineage, TakeRows};
use crate::table::Table;

impl Summary {
    pub(super) fn lineage(&mut self, op: &Lineage) {
        self.note("earlier ids", op.back > 0);
    }

    pub(super) fn take_rows(&mut self, op: &TakeRows, table: &Table) {
        // Once the ids are addresses, this is a take by position, and meets its bugs.
        self.imply(&OpKind::Take.to_string(), true);
        self.take(&op.by_position(op.offsets.clone()), table);
        self.note("earlier ids", op.back > 0);
    }

    pub(super) fn delta(&mut self, op: &Delta) {
        self.note(&format!("{} rows", op.rows), true);
        self.note("ends earlier", op.back > 0);
        self.imply("filter", op.rows != Change::Deleted);
    }

    pub(super) fn address(&mut self, op: &Address) {
        self.note(&format!("tests {}", op.column), true);
        self.note(&format!("number test {:?}", op.test), true);
        self.note("earlier ids", op.back > 0);
        if op.filter.is_none() {
            self.imply("filter", true);
        }
    }
}
