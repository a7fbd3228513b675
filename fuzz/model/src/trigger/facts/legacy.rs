// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of a legacy copy, which include those of its reads.

use super::Summary;
use crate::op::OpKind;
use crate::op::legacy::Legacy;
use crate::table::Table;

impl Summary {
    pub(super) fn legacy(&mut self, op: &Legacy, table: &Table) {
        self.note("several files", op.file_rows.is_some());
        self.note("several groups", op.group_rows.is_some());
        self.note("compacts the copy", op.compact);
        self.note("deletes from the copy", op.delete.is_some());
        if let Some(delete) = &op.delete {
            self.predicate("filter", delete);
            self.filter_on(delete, table);
        }
        self.scan(&op.scan, table);
        self.note("takes from the copy", op.take.is_some());
        self.imply(&OpKind::Take.to_string(), op.take.is_some());
        op.take.iter().for_each(|it| self.take(it, table));
    }
}
