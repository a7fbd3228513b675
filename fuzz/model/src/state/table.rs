// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's picture of one version of a dataset.

use crate::base::prelude::*;
use crate::base::rows::{Rows, Shared};
use crate::base::types::check_distinct;
use crate::eval::Context;
use crate::eval::predicate::Predicate;
use crate::state::index::{Drifts, Index};
use crate::state::lineage;
use crate::state::lineage::{CommitNumber, RowLineage};
use crate::state::wal::Spec;

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Empty until the table is created.
    pub schema: Vec<Field>,
    pub metadata: Metadata,
    /// A multiset: Lance promises no order across writes.
    pub rows: Rows,
    /// One for each row.
    pub lineage: Shared<RowLineage>,
    pub indices: Vec<Index>,
    /// What a write uses unless it names another.
    pub version: FileVersion,
    /// A write has named a file version of its own.
    pub has_mixed_versions: bool,
    /// A compaction may have left the indices to catch up later.
    pub has_deferred_remap: bool,
    /// This version or an earlier one was reclustered, which changes how Lance records moves.
    pub was_reclustered: bool,
    pub drifts: Drifts,
    pub has_stable_row_ids: bool,
    /// No field id is ever used again.
    pub has_fixed_field_ids: bool,
    /// The manifest's config.
    pub config: Metadata,
    /// The manifest's metadata, where `metadata` is the schema's.
    pub table_metadata: Metadata,
    /// As they were last read back. A new field's is not here until then.
    pub field_ids: Vec<i32>,

    pub has_mem_wal: bool,
    pub wal_spec: Spec,
    /// When this version was committed.
    pub commit: CommitNumber,
    /// The version that was the latest until then.
    pub earlier: Option<Arc<Self>>,
    /// The release whose meanings hold, which is that of the model.
    pub release: Major,
}

impl Table {
    pub fn exists(&self) -> bool {
        !self.schema.is_empty()
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            schema: &self.schema,
            release: self.release,
        }
    }

    /// The oldest version that any of its data files may have.
    pub fn oldest_version(&self) -> FileVersion {
        match self.has_mixed_versions {
            true => FileVersion::V2_0,
            false => self.version,
        }
    }

    /// What an overwrite keeps.
    pub fn emptied(&self) -> Self {
        Self {
            version: self.version,
            release: self.release,
            has_stable_row_ids: self.has_stable_row_ids,
            has_fixed_field_ids: self.has_fixed_field_ids,
            config: self.config.clone(),
            table_metadata: self.table_metadata.clone(),
            ..Self::default()
        }
    }

    pub fn insert(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.rows.append(rows.into_iter().collect());
        match self.rows.len().checked_sub(self.lineage.len()) {
            Some(added) => self.lineage.append(vec![RowLineage::NEW; added]),
            // A view through the MemWAL takes rows out of its copy, and leaves their lineage.
            None => self.lineage.truncate(self.rows.len()),
        }
    }

    pub fn retain(&mut self, mut stays: impl FnMut(&mut Row, &mut RowLineage) -> bool) {
        let rows = std::mem::take(&mut self.rows).into_iter();
        let mut rows: Vec<_> = rows.zip(std::mem::take(&mut self.lineage)).collect();
        rows.retain_mut(|(row, lineage)| stays(row, lineage));
        let (rows, lineage): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        (self.rows, self.lineage) = (rows.into(), lineage.into());
    }

    /// Takes the same rows in another order.
    pub fn reorder(&mut self, rows: Vec<Row>) {
        if !self.rows.iter().eq(&rows) {
            self.lineage = lineage::follow(self.rows.iter().zip(&self.lineage), &rows);
            self.rows = rows.into();
        }
    }

    /// Whether the columns and their cells are known to be the same, without a look at any cell.
    pub fn shares_cells_with(&self, other: &Self) -> bool {
        self.rows.is_shared_with(&other.rows) && self.schema == other.schema
    }

    /// This version, then those before it.
    pub fn ancestry(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |table| table.earlier.as_ref())
    }

    /// A column or a nested field. The latter has only the last part of its name.
    pub fn field(&self, name: &Name) -> Result<&Field, InvalidOp> {
        Ok(resolve(&self.schema, name)?.field)
    }

    pub fn positions(&self, names: &[Name]) -> Result<Vec<usize>, InvalidOp> {
        check_distinct(names)?;
        let position = |name| locate(&self.schema, name).map(|(at, _)| at);
        names.iter().map(position).collect()
    }

    /// The positions that a read returns. No names means every column.
    pub fn projection(&self, names: &[Name]) -> Result<Vec<usize>, InvalidOp> {
        match names {
            [] => Ok((0..self.schema.len()).collect()),
            _ => self.positions(names),
        }
    }

    pub fn names(&self) -> Vec<Name> {
        self.schema.iter().map(|field| field.name.clone()).collect()
    }

    /// The cells of a column or a nested field, or none if there is no such thing.
    pub fn cells(&self, name: &Name) -> impl Iterator<Item = &Value> + use<'_> {
        let place = resolve(&self.schema, name).ok();
        (self.rows.iter()).filter_map(move |row| Some(place.as_ref()?.get(row)))
    }

    pub fn primary_key(&self) -> Vec<Name> {
        let mut fields = paths(&self.schema);
        fields.retain(|field| field.is_marked(PRIMARY_KEY));
        fields.into_iter().map(|field| field.name).collect()
    }

    pub fn has_blobs(&self) -> bool {
        (self.schema.iter()).any(|field| field.ty.has_blob())
    }

    pub fn index(&self, name: &Name) -> Option<&Index> {
        self.indices.iter().find(|index| index.name == *name)
    }

    pub fn indices_on<'a>(&'a self, column: &'a Name) -> impl Iterator<Item = &'a Index> {
        (self.indices.iter()).filter(move |index| index.column == *column)
    }
}

pub fn passing<'a>(
    table: &'a Table,
    filter: Option<&'a Predicate>,
) -> impl Iterator<Item = &'a Row> {
    let passes = move |row: &&Row| filter.is_none_or(|filter| filter.keeps(table.context(), row));
    table.rows.iter().filter(passes)
}
