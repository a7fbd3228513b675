// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the reads of a legacy copy as those of a table that has its rows.

use std::sync::Arc;

use super::Binder;
use super::bulk::scaled;
use crate::op::Op;
use crate::op::legacy::Legacy;

impl Binder<'_> {
    pub(super) fn legacy(&mut self, mut op: Legacy) -> Op {
        let table = self.table();
        let copy = Legacy::copy(&table);
        if !copy.exists() || copy.rows.is_empty() {
            return Op::Scan(self.scan(op.scan));
        }
        let rows = copy.rows.len() as u32;
        (op.file_rows, op.group_rows) = (scaled(op.file_rows, rows), scaled(op.group_rows, rows));
        self.model.table = Arc::new(copy);
        self.optional_filter(&mut op.delete);
        self.model.table = Arc::new(op.left(&table));
        op.scan = self.scan(op.scan);
        op.scan.tuning.cache_bytes = None;
        op.take = op.take.map(|it| self.take(it));
        self.model.table = table;
        Op::Legacy(op)
    }
}
