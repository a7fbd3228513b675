// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add rows.

use super::rows::*;
use super::{Bulk, Files, Layout, may_be_promoted};
use crate::ops::prelude::*;

/// Adds rows to the table.
#[options]
pub struct Append {
    /// The columns of `rows`, in any order. Those that are left out read NULL.
    #[field(required, hole)]
    pub columns: Vec<Name>,
    /// Each has a value for every one of `columns`.
    #[field(operand, hole)]
    pub rows: Vec<Row>,
    /// Lance is given the rows in batches of this many.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
    #[field(draw = file_rows)]
    pub max_rows_per_file: Option<u32>,
    /// Writes thousands of rows that are made from `rows`, in their place.
    #[field(hole)]
    pub bulk: Option<Bulk>,
    #[field(group)]
    pub layout: Layout,
    #[field(group)]
    pub files: Files,
    /// The version of the files that this op writes, if not the table's.
    #[field(draw = rare_version)]
    pub data_storage_version: Option<FileVersion>,
}

impl Operation for Append {
    const PROPERTIES: Properties = Properties::write(10, Some(Staging::Transaction));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        self.bound(binder).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        check_sizes(&[self.source_batch_size])?;
        let positions = table.positions(&self.columns)?;
        let fields = pick(&table.schema, &positions);
        let rows = rows_of(&fields, &self.rows, self.bulk.as_ref())?;
        let mut next = table.clone();
        let width = table.schema.len();
        next.insert(rows.iter().map(|row| widen(row, &positions, width)));
        let has_zero_size = self.files.has_zero_size(self.max_rows_per_file);
        Ok(writing_in(next, self.data_storage_version)
            .may_refuse(has_zero_size, errors::BAD_OPTION)
            .must_refuse(omits_required(table, &positions), errors::REQUIRED_MISSING))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("APPEND ({})", select_list(&self.columns)))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.is_setup = true;
        facts.imply(Fact::AddsFragment, true);
        facts.note(Fact::Bulk, self.bulk.is_some());
        self.layout.facts(facts);
        self.files.facts(self.max_rows_per_file, facts);
        facts.own_version(self.data_storage_version);
        facts.source(table, &self.columns, &self.rows, self.source_batch_size);
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        with_simpler_source(self.clone().into(), table)
    }
}

impl Append {
    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        let fields = binder.source(&mut self.columns, &mut self.rows, &[], 0.15);
        let is_new = self.rows.iter().all(Row::is_empty);
        binder.repair_rows(&fields, &mut self.rows);
        self.files.external_blob_mode = binder.external(&fields);
        let sizes = [&mut self.source_batch_size, &mut self.max_rows_per_file];
        binder.multiply(
            is_new,
            &fields,
            &self.rows,
            &mut self.bulk,
            sizes,
            &mut self.files,
        );
        self
    }
}

/// Writes fragments with `FragmentCreateBuilder`, and commits them as an append.
#[options]
pub struct FragmentAppend(pub Append);

impl Operation for FragmentAppend {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Transaction));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let mut append = self.0.bound(binder);
        append.files.external_blob_mode = None;
        Self(append).into()
    }

    /// A commit does not look into the files that it is handed, so naming every required column is
    /// the caller's duty.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let positions = table.positions(&self.columns)?;
        let columns = pick(&table.schema, &positions);
        let is_complete = !omits_required(table, &positions);
        ensure!(is_complete, "a fragment has every required column");
        let is_inline = self.files.external_blob_mode.is_none();
        ensure!(is_inline, "a fragment's blobs are given as bytes");
        let expectation = self.0.expect(model)?;
        let is_loosened = expectation.success.is_none();
        Ok(expectation
            .may_refuse(may_be_promoted(table, &columns), errors::STAGED_SCHEMA)
            .may_refuse(is_loosened, errors::FRAGMENT_NULLABILITY)
            .may_refuse(self.rows.is_empty(), errors::EMPTY_FRAGMENT))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CREATE FRAGMENTS and {}", self.0.describe(table)?))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        self.0.facts(table, facts);
        // The shrinker tries a plain append in its place, so it is no mere set-up.
        facts.is_setup = false;
        facts.note(Fact::OneFragment, self.max_rows_per_file.is_none());
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let simpler = with_simpler_source(self.clone().into(), table);
        [vec![self.0.clone().into()], simpler].concat()
    }
}
