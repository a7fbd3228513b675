// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of writes.

use std::collections::BTreeSet;

use super::{ADDS_FRAGMENT, Summary, traits};
use crate::case::FileVersion;
use crate::op::data::{Bulk, External, Files, Layout};
use crate::op::index::IndexKind;
use crate::op::write::{Append, BySource, Condition, Fill, Matched, MergeInsert, Update};
use crate::table::Table;
use crate::types::Name;
use crate::value::Row;

impl Summary {
    pub(super) fn fill(&mut self, op: &Fill) {
        let rows = op
            .bulk
            .as_ref()
            .map_or(op.rows.len(), |it| it.rows as usize);
        self.note(ADDS_FRAGMENT, splits(rows, op.file_rows));
        self.note("several batches", splits(rows, op.batch_rows));
        self.note("schema metadata", !op.meta.is_empty());
        self.layout(op.layout);
        self.files(op.bulk.as_ref(), op.file_rows, &op.files);
    }

    fn layout(&mut self, layout: Layout) {
        self.note("junk beneath NULLs", layout.junk);
        self.note("sliced arrays", layout.sliced);
    }

    fn files(&mut self, bulk: Option<&Bulk>, file_rows: Option<u32>, files: &Files) {
        self.note("bulk", bulk.is_some());
        self.note("no rows per file", file_rows == Some(0));
        self.note(
            "small pages",
            files.cache_bytes.or(files.page_bytes).is_some(),
        );
        self.note("small files", files.file_bytes.is_some());
        self.note("external blobs", files.external.is_some());
        self.note("ingested blobs", files.external == Some(External::Ingest));
    }

    pub(super) fn own_version(&mut self, version: Option<FileVersion>) {
        if let Some(version) = version {
            self.note("mixes file versions", true);
            self.note(&format!("writes file {version}"), true);
        }
    }

    pub(super) fn append(&mut self, op: &Append, table: &Table) {
        self.layout(op.layout);
        self.files(op.bulk.as_ref(), op.file_rows, &op.files);
        self.own_version(op.version);
        self.is_setup = true;
        self.imply(ADDS_FRAGMENT, true);
        self.source(table, &op.columns, &op.rows, op.batch_rows);
    }

    pub(super) fn source(
        &mut self,
        table: &Table,
        columns: &[Name],
        rows: &[Row],
        batch_rows: Option<u32>,
    ) {
        let positions = table.positions(columns).unwrap_or_default();
        self.note("partial schema", positions.len() < table.schema.len());
        self.note("reordered columns", !positions.is_sorted());
        self.note("several batches", splits(rows.len(), batch_rows));
        for (at, column) in columns.iter().enumerate() {
            let facts = traits("source", rows.iter().filter_map(|row| row.get(at)));
            if !facts.is_empty() {
                self.on(column, facts);
            }
        }
        for field in table.schema.iter().filter(|it| !columns.contains(&it.name)) {
            self.on(&field.name, ["left out", "source NULL"]);
        }
    }

    pub(super) fn update(&mut self, op: &Update, _: &Table) {
        self.imply(ADDS_FRAGMENT, true);
        self.own_version(op.version);
        self.note("several assignments", op.set.len() > 1);
        for (column, value) in &op.set {
            self.on(column, ["assigned"]);
            self.expr(value);
        }
    }

    pub(super) fn merge_insert(&mut self, op: &MergeInsert, table: &Table) {
        self.imply(ADDS_FRAGMENT, true);
        self.source(table, &op.columns, &op.rows, op.batch_rows);
        op.on.iter().for_each(|key| self.on(key, ["key"]));
        self.layout(op.layout);
        self.own_version(op.version);
        self.note("by the primary key", op.by_primary_key);
        self.note("inserts", op.insert);
        self.note("first seen", op.first_seen);
        self.note(
            "updates",
            matches!(op.matched, Matched::Update | Matched::UpdateIf(_)),
        );
        self.note("deletes matched", op.matched == Matched::Delete);
        self.note("fails on a match", op.matched == Matched::Fail);
        self.note("deletes by source", op.by_source != BySource::Keep);
        let is_exact = |kind| matches!(kind, IndexKind::BTree | IndexKind::Bitmap);
        let is_indexed = op
            .on
            .iter()
            .all(|key| table.indices_on(key).any(|it| is_exact(it.kind)));
        self.note(
            "uses the index",
            is_indexed && !op.ignore_index && op.by_source == BySource::Keep,
        );
        self.note("ignores the index", op.ignore_index);
        let at = |key| op.columns.iter().position(|it| it == key);
        let keys = op
            .rows
            .iter()
            .map(|row| op.on.iter().filter_map(|it| row.get(at(it)?)).collect());
        self.note(
            "repeats a key",
            keys.collect::<BTreeSet<Vec<_>>>().len() < op.rows.len(),
        );
        match &op.matched {
            Matched::UpdateIf(Condition::Source(test)) => self.predicate("source condition", test),
            Matched::UpdateIf(Condition::Target(test)) => self.predicate("target condition", test),
            Matched::UpdateIf(Condition::Greater(it) | Condition::Differs(it)) => {
                self.on(it, ["compared"])
            }
            _ => {}
        }
        self.note("conditional", matches!(op.matched, Matched::UpdateIf(_)));
        if let BySource::DeleteIf(test) = &op.by_source {
            self.predicate("delete condition", test);
        }
    }
}

fn splits(rows: usize, size: Option<u32>) -> bool {
    size.is_some_and(|size| rows > size as usize)
}
