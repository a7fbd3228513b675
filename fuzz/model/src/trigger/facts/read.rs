// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of reads.

use itertools::Itertools;

use super::Summary;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take, Tuning};
use crate::table::Table;
use crate::types::Name;

impl Summary {
    pub(super) fn scan(&mut self, op: &Scan, _: &Table) {
        self.note("limit", op.limit.is_some());
        self.note("offset", op.offset.is_some());
        self.projection(&op.columns);
        self.tuning(&op.tuning);
    }

    pub(super) fn projection(&mut self, columns: &[Name]) {
        self.note("projection", !columns.is_empty());
        for column in columns.iter().filter(|it| it.is_nested()) {
            self.on(column, ["projected nested"]);
        }
    }

    fn tuning(&mut self, tuning: &Tuning) {
        let cache = tuning.cache_bytes.map(|size| ("cache_bytes", size));
        for (name, size) in tuning.sizes().into_iter().chain(cache) {
            self.note(name, true);
            self.note(&format!("{name} zero"), size == 0);
            self.note(&format!("{name} huge"), size >= Tuning::HUGE);
        }
        for (name, value) in tuning.switches() {
            self.note(&format!("{name} {value}"), true);
        }
        if let Some(style) = tuning.materialization {
            self.note(&format!("materialization {style:?}"), true);
        }
    }

    pub(super) fn count(&mut self, _: &Count, _: &Table) {}

    pub(super) fn take(&mut self, op: &Take, table: &Table) {
        self.projection(&op.columns);
        self.note("from a fragment", op.fragment.is_some());
        let positions = op.positions(table.rows.len());
        self.note("falling offsets", !positions.is_sorted());
        self.note("repeated offsets", !positions.iter().all_unique());
    }

    pub(super) fn sql(&mut self, op: &Sql, _: &Table) {
        self.note("through the scanner", op.scanner);
        self.note("through Dataset::sql", !op.scanner);
        self.note("limit", op.limit.is_some());
        self.note("offset", op.offset.is_some());
        self.note("order_by", !op.order.is_empty());
        self.note("aggregate", !op.aggregates.is_empty());
        self.note(
            "projection",
            !op.select.is_empty() && op.aggregates.is_empty(),
        );
        self.tuning(&op.tuning);
        let role = if op.aggregates.is_empty() {
            "selected"
        } else {
            "group key"
        };
        op.select.iter().for_each(|it| self.on(&it.column, [role]));
        for aggregate in &op.aggregates {
            let fact = format!("aggregate {}", aggregate.name());
            aggregate
                .term()
                .iter()
                .for_each(|it| self.on(&it.column, [&fact]));
        }
        for term in op.terms() {
            let has_capitals = term.column.chars().any(char::is_uppercase);
            self.on(&term.column, has_capitals.then_some("name with capitals"));
            self.calls("computed", &term.column, &term.calls);
            self.on(
                &term.column,
                term.column.is_nested().then_some("projected nested"),
            );
        }
        for key in &op.order {
            let is_returned =
                op.select.is_empty() || op.select.iter().any(|it| it.column == key.column);
            let facts = [
                Some("sort key"),
                key.descending.then_some("descending"),
                key.nulls_first.then_some("NULLs first"),
                key.column.is_nested().then_some("sort key nested"),
                (!is_returned).then_some("sort key not selected"),
            ];
            self.on(&key.column, facts.into_iter().flatten());
        }
    }

    pub(super) fn partition(&mut self, _: &Partition, _: &Table) {
        self.imply("filter NOT", true);
        self.imply("filter IS UNKNOWN", true);
    }

    pub(super) fn paging(&mut self, _: &Paging, _: &Table) {}
}
