// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of schema changes.

use super::Summary;
use crate::op::schema::{AddColumn, AddData, AlterColumn, DropColumn};
use crate::table::Table;

impl Summary {
    pub(super) fn add_column(&mut self, op: &AddColumn, _: &Table) {
        let fact = if op.sql.is_some() {
            "computed"
        } else {
            "added"
        };
        self.on(&op.name, [fact]);
        self.note("several batches", op.batch_rows.is_some());
        op.sql.iter().for_each(|definition| self.expr(definition));
    }

    pub(super) fn drop_column(&mut self, op: &DropColumn, _: &Table) {
        self.on(&op.name, ["dropped"]);
    }

    pub(super) fn add_data(&mut self, _: &AddData, _: &Table) {
        // PLACEHOLDER
    }

    pub(super) fn alter_column(&mut self, _: &AlterColumn, _: &Table) {
        // PLACEHOLDER
    }
}
