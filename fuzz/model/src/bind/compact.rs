// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds compactions.

use super::Binder;
use super::bulk::scaled;
use crate::op::compact::Compact;

impl Binder<'_> {
    pub(super) fn compact(&mut self, mut op: Compact) -> Compact {
        let rows = self.model.table.rows.len() as u32;
        op.target_rows = scaled(op.target_rows, rows);
        op.batch_rows = scaled(op.batch_rows, rows);
        op
    }
}
