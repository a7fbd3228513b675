// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that write a whole table.

use super::{Bulk, Files, Layout, has_required_null, rows_of, splits, writing};
use crate::ops::prelude::*;

/// In a schema's metadata, it makes each large blob an object with a life of its own.
const MANAGED_BLOBS: &str = "lance.blob.managed";
use crate::ops::schema::errors::NAME_RESERVED;

/// Creates the table. It is the first op of every case.
#[options]
pub struct Create(pub Fill);

/// Replaces the table's schema and rows, and drops its indices.
#[options]
pub struct Overwrite(pub Fill);

/// Removes every file of the dataset, and creates another at its URI, with the same session.
#[options]
pub struct Recreate(pub Fill);

/// A whole table's contents.
#[options]
pub struct Fill {
    #[field(required, hole)]
    pub schema: Vec<Field>,
    /// Each has a value for every column of `schema`.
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
    /// The schema's own metadata.
    #[field(hole)]
    pub metadata: Metadata,
}

impl Operation for Create {
    const PROPERTIES: Properties = Properties::write(0, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        match binder.model.table.exists() {
            true => Overwrite(self.0).bind(binder),
            false => Self(self.0.bound(binder)).into(),
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        self.written_over(&model.table)
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CREATE TABLE ({})", self.schema.iter().join(", ")))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.is_setup = true;
        self.0.facts(facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl Operation for Overwrite {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Transaction));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let mut fill = self.0.bound(binder);
        if fill.bulk.is_none() && binder.wants_bad_request() {
            fill.schema[0].name = one_of(binder.rng, &Name::OF_SYSTEM).into();
        }
        Self(fill).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        self.written_over(&model.table)
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let columns = self.schema.iter().join(", ");
        Ok(format!("OVERWRITE TABLE ({columns})"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        self.0.facts(facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl Operation for Recreate {
    const PROPERTIES: Properties = Properties::write(0, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        Self(self.0.bound(binder)).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let is_alone = model.history.branch().is_none()
            && model.wal.shards.is_empty()
            && model.concurrency.staged.is_empty();
        ensure!(
            is_alone,
            "a table is dropped from main, with no MemWAL writer and no staged op"
        );
        let mut expectation = self.written_over(&Model::new(&model.settings).table)?;
        ensure!(
            expectation.errors.is_empty(),
            "the new table is one that Lance may not refuse"
        );
        if let Some(effect) = &mut expectation.success {
            effect.history = Some(model.history.restarted());
            effect.view = Some(Model::new(&model.settings).table);
        }
        Ok(expectation)
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!(
            "DROP TABLE, then CREATE TABLE ({})",
            self.schema.iter().join(", ")
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        self.0.facts(facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![Overwrite(self.0.clone()).into()]
    }
}

impl Fill {
    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        if check_fields(&self.schema).is_err() {
            let table = binder.table();
            self.schema = match table.exists() && binder.chance(0.5) {
                true => table.schema.clone(),
                false => binder.draw_schema(),
            };
            self.rows = vec![Row::new(); binder.row_count()];
            self.metadata = binder.notes();
            if self.schema.iter().any(has_blob) && binder.chance(0.4) {
                self.metadata
                    .insert(MANAGED_BLOBS.to_owned(), "true".to_owned());
            }
            self.files.external_blob_mode = binder.external(&self.schema);
        }
        let is_new = self.rows.iter().all(Row::is_empty);
        binder.repair_rows(&self.schema, &mut self.rows);
        let sizes = [&mut self.source_batch_size, &mut self.max_rows_per_file];
        binder.multiply(
            is_new,
            &self.schema,
            &self.rows,
            &mut self.bulk,
            sizes,
            &mut self.files,
        );
        self
    }

    fn written_over(&self, table: &Table) -> Result<Expectation, InvalidOp> {
        if let Some(at) = self.schema.iter().position(|field| field.name.is_system()) {
            let mut renamed = self.clone();
            renamed.schema[at].name = "system".into();
            ensure!(self.bulk.is_none(), "bulk rows have no system column");
            return Ok(renamed
                .written_over(table)?
                .must_refuse(true, NAME_RESERVED));
        }
        check_fields(&self.schema)?;
        check_metadata(&self.metadata)?;
        check_primary_key(&self.schema)?;
        check_sizes(&[self.source_batch_size])?;
        let mut next = table.emptied();
        (next.schema, next.metadata) = (self.schema.clone(), self.metadata.clone());
        next.insert(rows_of(&self.schema, &self.rows, self.bulk.as_ref())?);
        // From 2.2 on, Lance stores a legacy blob column as a new one (`dataset/write.rs`).
        for field in &mut next.schema {
            if field.ty == Type::LegacyBlob && table.version >= FileVersion::V2_2 {
                field.ty = Type::Blob;
            }
        }
        // The schema comes from the batches here, and Arrow lets no batch contradict its own.
        ensure!(!has_required_null(&next), "a required column holds a NULL");
        let has_zero_size = self.files.has_zero_size(self.max_rows_per_file);
        Ok(writing(next).may_refuse(has_zero_size, errors::BAD_OPTION))
    }

    fn facts(&self, facts: &mut StepFacts) {
        let rows = (self.bulk.as_ref()).map_or(self.rows.len(), |bulk| bulk.rows as usize);
        facts.note(Fact::AddsFragment, splits(rows, self.max_rows_per_file));
        facts.note(Fact::SeveralBatches, splits(rows, self.source_batch_size));
        facts.note(Fact::SchemaMetadata, !self.metadata.is_empty());
        facts.note(Fact::Bulk, self.bulk.is_some());
        facts.note(
            Fact::SetsKey(MANAGED_BLOBS.to_owned()),
            self.metadata.contains_key(MANAGED_BLOBS),
        );
        facts.note(
            Fact::SystemName,
            self.schema.iter().any(|field| field.name.is_system()),
        );
        self.layout.facts(facts);
        self.files.facts(self.max_rows_per_file, facts);
    }
}

/// The rule of `Schema::verify_primary_key` in `lance-core`.
fn check_primary_key(schema: &[Field]) -> Result<(), InvalidOp> {
    let is_key = |field: &&Field| field.is_marked(PRIMARY_KEY);
    let declared = schema.iter().flat_map(Field::tree).filter(is_key).count();
    let is_sound = |field: &&Field| field.is_required() && field.ty.is_comparable();
    ensure!(
        paths(schema).iter().filter(is_key).filter(is_sound).count() == declared,
        "a primary key is a required field of a flat type, in no list and no nullable struct"
    );
    Ok(())
}

/// Overwrites the table with its own rows, in another file version.
#[options]
pub struct ChangeFileVersion {
    #[field(required)]
    pub data_storage_version: FileVersion,
}

impl Operation for ChangeFileVersion {
    const PROPERTIES: Properties = Properties::write(1, None);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    /// Like any overwrite, this drops the indices.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        ensure!(!table.has_blobs(), "scanned blobs cannot be written back");
        let mut next = table.emptied();
        (next.schema, next.metadata) = (table.schema.clone(), table.metadata.clone());
        next.version = self.data_storage_version;
        next.insert(table.rows.iter().cloned());
        Ok(writing(next))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let version = format!("file version {}", self.data_storage_version);
        Ok(format!("OVERWRITE with the same rows, in {version}"))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![Self::default().into()]
    }
}
