// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of schema changes.

use std::collections::BTreeMap;
use std::iter::successors;

use super::Summary;
use crate::op::schema::{AddColumn, AddData, AlterColumn, DropColumn, Owner, Source};
use crate::table::Table;
use crate::trigger::Facts;
use crate::types::{Class, Name, Type};

impl Summary {
    pub(super) fn add_column(&mut self, op: &AddColumn, table: &Table) {
        let fact = if op.sql.is_some() {
            "computed"
        } else {
            "added"
        };
        self.field(&op.name, fact, table);
        self.note("several batches", op.batch_rows.is_some());
        op.sql.iter().for_each(|definition| self.expr(definition));
    }

    pub(super) fn drop_column(&mut self, op: &DropColumn, table: &Table) {
        self.field(&op.name, "dropped", table);
    }

    pub(super) fn add_data(&mut self, op: &AddData, table: &Table) {
        self.field(&op.name, "filled", table);
        self.on(&op.on, ["looked up"]);
        self.note("several batches", op.batch_rows.is_some());
        self.note("several source batches", op.source_rows.is_some());
        // A UDF is the plainest source.
        self.imply("from a UDF", op.from == Source::Udf);
        self.note("from a join", op.from == Source::Join);
        self.note(
            "from a stream",
            !matches!(op.from, Source::Udf | Source::Join),
        );
        self.note(
            "miscounted stream",
            matches!(op.from, Source::ShortStream | Source::LongStream),
        );
    }

    pub(super) fn alter_column(&mut self, op: &AlterColumn, table: &Table) {
        let changes = [
            op.rename.as_ref().map(|_| "renamed"),
            op.cast.as_ref().map(|_| "cast"),
            op.required
                .map(|it| if it { "made required" } else { "made nullable" }),
        ];
        for change in changes.into_iter().flatten() {
            self.field(&op.name, change, table);
        }
        if let Some(ty) = &op.cast {
            self.imply(&format!("casts to {}", ty.class()), true);
        }
        let old = Owner::of(&table.schema, &op.name).ok();
        let old = old.and_then(|it| it.find()).map(|(_, field)| field);
        let has_metadata = old.is_some_and(|it| !it.meta.is_empty());
        self.note("casts with metadata", op.cast.is_some() && has_metadata);
        let is_date = |ty: &Type| *ty.plain() == Type::Date32;
        self.note(
            "casts to Date32",
            op.cast.as_ref().is_some_and(|it| it.any(&is_date)),
        );
        let is_reserved = |name: &str| AlterColumn::RESERVED.contains(&name);
        self.note("system name", op.rename.as_deref().is_some_and(is_reserved));
    }

    /// What happens to a column, or to a field and so to the column that it is in.
    fn field(&mut self, name: &Name, change: &str, table: &Table) {
        self.on(name, [change]);
        let owner = Owner::of(&table.schema, name).ok();
        let Some(owner) = owner.filter(|_| name.is_nested()) else {
            return;
        };
        self.on(&name.root(), [format!("has a field {change}")]);
        self.note("in a list", !owner.lists.is_empty());
        self.note(
            "in a fixed-size list",
            owner.lists.contains(&Class::FixedSizeList),
        );
        self.note("in a packed struct", owner.is_packed());
        let is_large = |ty: &Type| matches!(ty, Type::LargeList(_));
        let mut ancestors = owner.ancestors.iter();
        self.note(
            "in a large list",
            ancestors.any(|it| successors(Some(&it.ty), |ty| ty.item()).any(is_large)),
        );
    }

    /// Files the facts of a step up to a rename under the new name, so that one variable of a
    /// trigger stands for the column on both sides of it.
    pub fn follow(&mut self, op: &AlterColumn) {
        for step in [&mut self.all, &mut self.own] {
            let mut columns = BTreeMap::<String, Facts>::new();
            for (name, facts) in std::mem::take(&mut step.columns) {
                let name = op.renamed(&Name(name));
                columns.entry(name.0).or_default().extend(facts);
            }
            step.columns = columns;
        }
    }
}
