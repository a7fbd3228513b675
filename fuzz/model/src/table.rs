// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's picture of one version of a dataset.

use std::sync::Arc;

use crate::case::FileVersion;
use crate::expect::Misfit;
use crate::mark::{Mark, Tick};
use crate::op::index::CreateIndex;
use crate::rows::{Rows, Shared};
use crate::types::{Class, Field, Metadata, Name, PRIMARY_KEY, Type, check_distinct};
use crate::value::{Row, Value};

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Empty until the table is created.
    pub schema: Vec<Field>,
    pub meta: Metadata,
    /// A multiset: Lance promises no order across writes.
    pub rows: Rows,
    /// One for each row.
    pub marks: Shared<Mark>,
    pub indices: Vec<Index>,
    /// What a write uses unless it names another.
    pub version: FileVersion,
    /// A write has named a file version of its own.
    pub has_mixed_versions: bool,
    /// A compaction may have left the indices to catch up later.
    pub has_deferred_remap: bool,
    /// This version or an earlier one was reclustered, which changes how Lance records moves.
    pub was_reclustered: bool,
    pub drifts: crate::full_text::history::Drifts,
    pub has_stable_row_ids: bool,
    /// No field id is ever used again.
    pub has_fixed_field_ids: bool,
    /// The manifest's config.
    pub config: Metadata,
    /// The manifest's metadata, where `meta` is the schema's.
    pub table_meta: Metadata,
    /// As they were last read back. A new field's is not here until then.
    pub field_ids: Vec<i32>,

    pub has_mem_wal: bool,
    pub wal_spec: crate::wal::Spec,
    /// When this version was committed.
    pub tick: Tick,
    /// The version that was the latest until then.
    pub earlier: Option<Arc<Self>>,
}

/// An index is known by the request that built it.
pub type Index = CreateIndex;

/// Finds a column in a schema.
pub fn locate<'a>(schema: &'a [Field], name: &Name) -> Result<(usize, &'a Field), Misfit> {
    let found = schema.iter().enumerate().find(|(_, it)| it.name == *name);
    found.ok_or_else(|| Misfit(format!("there is no column {name} at this step")))
}

/// A column, or a field that is reached from one through structs.
pub struct Place<'a> {
    /// Its position in the row, then in each struct on the way.
    pub positions: Vec<usize>,
    pub field: &'a Field,
}

/// Finds a column or, by a dotted name, a nested field.
pub fn resolve<'a>(schema: &'a [Field], name: &Name) -> Result<Place<'a>, Misfit> {
    let missing = || Misfit(format!("there is no column {name} at this step"));
    let (mut among, mut positions, mut found) = (schema, Vec::new(), None);
    for part in name.parts() {
        let at = among
            .iter()
            .position(|it| it.name.0 == part)
            .ok_or_else(missing)?;
        positions.push(at);
        found = Some(&among[at]);
        among = match &among[at].ty {
            Type::Struct(fields) => fields,
            _ => &[],
        };
    }
    Ok(Place {
        positions,
        field: found.ok_or_else(missing)?,
    })
}

impl Place<'_> {
    /// NULL if a struct on the way is.
    pub fn get<'r>(&self, row: &'r [Value]) -> &'r Value {
        let (mut items, mut cell) = (row, &Value::Null);
        for at in &self.positions {
            cell = items.get(*at).unwrap_or(&Value::Null);
            items = cell.items();
        }
        cell
    }
}

/// Every column and nested field under its dotted name, each before those in it.
pub fn paths(schema: &[Field]) -> Vec<Field> {
    let mut all = Vec::new();
    for field in schema {
        all.push(field.clone());
        if let Type::Struct(inner) = &field.ty {
            all.extend(paths(inner).into_iter().map(|it| Field {
                name: field.name.child(&it.name),
                required: field.required && it.required,
                ..it
            }));
        }
    }
    all
}

impl Table {
    pub fn exists(&self) -> bool {
        !self.schema.is_empty()
    }

    /// What an overwrite keeps.
    pub fn emptied(&self) -> Self {
        Self {
            version: self.version,
            has_stable_row_ids: self.has_stable_row_ids,
            has_fixed_field_ids: self.has_fixed_field_ids,
            config: self.config.clone(),
            table_meta: self.table_meta.clone(),
            ..Self::default()
        }
    }

    pub fn insert(&mut self, rows: impl IntoIterator<Item = Row>) {
        self.rows.append(rows.into_iter().collect());
        match self.rows.len().checked_sub(self.marks.len()) {
            Some(unmarked) => self.marks.append(vec![Mark::NEW; unmarked]),
            // A view through the MemWAL takes rows out of its copy, and leaves their marks.
            None => self.marks.truncate(self.rows.len()),
        }
    }

    pub fn retain(&mut self, mut stays: impl FnMut(&mut Row, &mut Mark) -> bool) {
        let rows = std::mem::take(&mut self.rows).into_iter();
        let mut marked: Vec<_> = rows.zip(std::mem::take(&mut self.marks)).collect();
        marked.retain_mut(|(row, mark)| stays(row, mark));
        let (rows, marks): (Vec<_>, Vec<_>) = marked.into_iter().unzip();
        (self.rows, self.marks) = (rows.into(), marks.into());
    }

    /// Takes the same rows in another order.
    pub fn reorder(&mut self, rows: Vec<Row>) {
        if !self.rows.iter().eq(&rows) {
            self.marks = crate::mark::follow(self.rows.iter().zip(&self.marks), &rows);
            self.rows = rows.into();
        }
    }

    /// Whether the columns and their cells are known to be the same, without a look at any cell.
    pub fn shares_cells_with(&self, other: &Self) -> bool {
        self.rows.is_shared_with(&other.rows) && self.schema == other.schema
    }

    /// This version, then those before it.
    pub fn ancestry(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |it| it.earlier.as_ref())
    }

    /// A column or a nested field. The latter has only the last part of its name.
    pub fn field(&self, name: &Name) -> Result<&Field, Misfit> {
        Ok(resolve(&self.schema, name)?.field)
    }

    pub fn positions(&self, names: &[Name]) -> Result<Vec<usize>, Misfit> {
        check_distinct(names)?;
        let position = |name| Ok(locate(&self.schema, name)?.0);
        names.iter().map(position).collect()
    }

    /// The positions that a read returns. No names means every column.
    pub fn projection(&self, names: &[Name]) -> Result<Vec<usize>, Misfit> {
        match names {
            [] => Ok((0..self.schema.len()).collect()),
            _ => self.positions(names),
        }
    }

    pub fn names(&self) -> Vec<Name> {
        self.schema.iter().map(|it| it.name.clone()).collect()
    }

    /// The cells of a column or a nested field, or none if there is no such thing.
    pub fn cells(&self, name: &Name) -> impl Iterator<Item = &Value> + use<'_> {
        let place = resolve(&self.schema, name).ok();
        self.rows
            .iter()
            .filter_map(move |row| Some(place.as_ref()?.get(row)))
    }

    pub fn primary_key(&self) -> Vec<Name> {
        let mut fields = paths(&self.schema);
        fields.retain(|it| it.is_marked(PRIMARY_KEY));
        fields.into_iter().map(|it| it.name).collect()
    }

    pub fn has_blobs(&self) -> bool {
        self.schema.iter().any(|it| it.ty.class() == Class::Blob)
    }

    pub fn index(&self, name: &Name) -> Option<&Index> {
        self.indices.iter().find(|index| index.name == *name)
    }

    pub fn indices_on<'a>(&'a self, column: &'a Name) -> impl Iterator<Item = &'a Index> {
        self.indices.iter().filter(move |it| it.column == *column)
    }

    /// Whether the test holds for a cell of any of the rows, which are in this table's layout.
    pub fn any_cell(&self, test: impl Fn(&Field, &Value) -> bool) -> bool {
        let in_row = |row: &Row| self.schema.iter().zip(row).any(|(it, cell)| test(it, cell));
        self.rows.iter().any(in_row)
    }
}

/// The items at the given positions.
pub fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|at| items[*at].clone()).collect()
}
