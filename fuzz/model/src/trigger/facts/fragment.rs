// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of writes that are made fragment by fragment.

use super::{Summary, traits};
use crate::op::fragment::{Flaw, FragmentAddColumn, FragmentDelete, Patch, Via};
use crate::op::write::Append;
use crate::table::Table;

impl Summary {
    pub(super) fn patch(&mut self, op: &Patch, via: Via, table: &Table) {
        self.imply("rewrites a column", via != Via::Overlay);
        self.on(&op.on, ["looked up"]);
        for (at, column) in op.columns.iter().enumerate() {
            let cells = op.rows.iter().filter_map(|row| row.get(at + 1));
            self.on(column, ["patched"]);
            self.on(column, traits("source", cells));
        }
        let positions = table.positions(&op.columns).unwrap_or_default();
        self.note("several columns", positions.len() > 1);
        self.note("reordered columns", !positions.is_sorted());
        self.note("several batches", op.batch_rows.is_some());
        self.note("every fragment", op.everywhere);
        self.note("sparse", op.sparse);
        self.own_version(op.version);
        if let Some((flaw, column)) = op.flaw.as_ref().zip(op.columns.first()) {
            self.on(column, [flaw_fact(flaw)]);
        }
    }

    /// It is no mere set-up, since the shrinker tries a plain append in its place.
    pub(super) fn fragment_append(&mut self, op: &Append, table: &Table) {
        self.append(op, table);
        self.is_setup = false;
        self.note("one fragment", op.file_rows.is_none());
    }

    pub(super) fn fragment_delete(&mut self, op: &FragmentDelete) {
        self.note("by offset", op.by_offset);
    }

    pub(super) fn fragment_add_column(&mut self, op: &FragmentAddColumn, table: &Table) {
        self.add_column(&op.whole(), table);
        self.note("renumbered fields", op.renumbered);
    }
}

fn flaw_fact(flaw: &Flaw) -> &'static str {
    match flaw {
        Flaw::Type(_) => "staged as another type",
        Flaw::Nullable => "staged as nullable",
        Flaw::NullableSchema => "named as nullable",
        Flaw::Required => "staged as required",
        Flaw::Metadata(_) => "staged with other metadata",
        Flaw::Reversed => "staged in reverse",
        Flaw::WideBlob => "staged as a wide blob",
        Flaw::Short => "staged short",
        Flaw::Long => "staged long",
        Flaw::Falling => "staged at falling addresses",
    }
}
