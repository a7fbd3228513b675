// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's picture of one version of a dataset.

use crate::case::FileVersion;
use crate::expect::Misfit;
use crate::op::index::CreateIndex;
use crate::types::{Field, Name, check_distinct};
use crate::value::{Row, Value};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Empty until the table is created.
    pub schema: Vec<Field>,
    /// A multiset: Lance promises no order across writes.
    pub rows: Vec<Row>,
    pub indices: Vec<Index>,
    pub version: FileVersion,
    /// A compaction may have left the indices to catch up later.
    pub has_deferred_remap: bool,
}

/// An index is known by the request that built it.
pub type Index = CreateIndex;

/// Finds a column in a schema.
pub fn locate<'a>(schema: &'a [Field], name: &Name) -> Result<(usize, &'a Field), Misfit> {
    let found = schema.iter().enumerate().find(|(_, it)| it.name == *name);
    found.ok_or_else(|| Misfit(format!("there is no column {name} at this step")))
}

impl Table {
    pub fn exists(&self) -> bool {
        !self.schema.is_empty()
    }

    pub fn field(&self, name: &Name) -> Result<&Field, Misfit> {
        Ok(locate(&self.schema, name)?.1)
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

    /// The cells of a column, or none if there is no such column.
    pub fn cells(&self, name: &Name) -> impl Iterator<Item = &Value> + use<'_> {
        let position = locate(&self.schema, name)
            .ok()
            .map(|(position, _)| position);
        self.rows.iter().filter_map(move |row| row.get(position?))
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
