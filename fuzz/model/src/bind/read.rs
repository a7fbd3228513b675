// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds scans, counts and takes.

use rand::seq::SliceRandom;

use super::Binder;
use crate::op::read::{Count, Scan, Take};
use crate::predicate::Predicate;
use crate::types::Name;

impl Binder<'_> {
    fn projection(&mut self, columns: &mut Vec<Name>) {
        if self.model.table.positions(columns).is_err() {
            let mut names = self.model.table.names();
            names.shuffle(self.rng);
            names.truncate(columns.len());
            *columns = names;
        }
    }

    pub(super) fn scan(&mut self, mut op: Scan) -> Scan {
        self.projection(&mut op.columns);
        self.optional_filter(&mut op.filter);
        op
    }

    /// What a query becomes when the table has nothing for it to search.
    pub(super) fn plain_scan(&mut self, filter: Option<Predicate>) -> Scan {
        let hole = || Predicate::Eq(Name::default(), crate::value::Value::Null);
        self.scan(Scan {
            filter: Some(filter.unwrap_or_else(hole)),
            ..Scan::default()
        })
    }

    pub(super) fn count(&mut self, mut op: Count) -> Count {
        self.optional_filter(&mut op.filter);
        op
    }

    pub(super) fn take(&mut self, mut op: Take) -> Take {
        self.projection(&mut op.columns);
        op
    }

    pub(super) fn sql(&mut self, _: crate::op::read::Sql) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }

    pub(super) fn partition(&mut self, _: crate::op::read::Partition) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }

    pub(super) fn paging(&mut self, _: crate::op::read::Paging) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }
}
