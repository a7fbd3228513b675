// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the reads of row ids and versions.

use super::Binder;
use crate::op::Op;
use crate::op::lineage::{Address, Change, Delta, Lineage, System, TakeRows};
use crate::op::metadata::{Feature, Upgrade};

impl Binder<'_> {
    /// What a read becomes on a table that keeps no lineage.
    fn without_lineage(&mut self) -> Op {
        match self.model.table.indices.is_empty() && self.chance(0.3) {
            true => Op::Upgrade(Upgrade {
                to: Feature::StableRowIds,
            }),
            false => Op::Scan(self.plain_scan(None)),
        }
    }

    pub(super) fn lineage(&mut self, mut op: Lineage) -> Op {
        if !self.model.table.has_stable_row_ids {
            return self.without_lineage();
        }
        self.optional_filter(&mut op.filter);
        Op::Lineage(op)
    }

    pub(super) fn take_rows(&mut self, op: TakeRows) -> Op {
        let taken = self.take(op.by_position(Vec::new())).columns;
        let mut columns: Vec<_> = taken.iter().map(|it| it.root()).collect();
        columns.dedup();
        Op::TakeRows(TakeRows { columns, ..op })
    }

    pub(super) fn delta(&mut self, op: Delta) -> Op {
        match self.model.table.has_stable_row_ids {
            true => Op::Delta(Delta {
                rows: Change::Deleted,
                ..op
            }),
            false => self.without_lineage(),
        }
    }

    pub(super) fn address(&mut self, mut op: Address) -> Op {
        if !self.model.table.has_stable_row_ids {
            op.from = op.from.filter(|it| !it.needs_stable_ids());
            if op.column.needs_stable_ids() {
                op.column = System::RowAddress;
            }
        }
        if self.model.past(op.back).rows.is_empty() {
            return Op::Scan(self.plain_scan(op.filter));
        }
        self.optional_filter(&mut op.filter);
        Op::Address(op)
    }
}
