// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add, change and remove columns and nested fields.
//!
//! A dotted name leads through structs, and through a list by the word `item`, as in Lance.

pub mod cast;
mod owner;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

pub use self::owner::{Owner, field_names};
use crate::expect::Misfit;
use crate::expr::Expr;
use crate::is_default;
use crate::table::locate;
use crate::types::{Field, Name, Type};
use crate::value::Row;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddColumn {
    /// Dotted only without `sql`.
    pub name: Name,
    #[serde(rename = "type")]
    #[arbitrary(default)]
    pub ty: Type,
    /// With none, the column is all NULL and no data is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sql: Option<Expr>,
    /// Rows that Lance reads at a time to compute it.
    #[arbitrary(with = read_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
}

impl AddColumn {
    /// The column that Lance is given when there is no `sql`.
    pub fn declared(&self, schema: &[Field]) -> Result<Field, Misfit> {
        let owner = Owner::of(schema, &self.name)?;
        Ok(owner.around(Field::new(&owner.leaf, self.ty.clone())))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropColumn {
    pub name: Name,
}

/// A new column whose values are looked up by another's, and are NULL where the lookup has none.
/// So it means the same from every source, in whatever order Lance keeps the rows.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddData {
    /// A column, or a field of a column that is a struct.
    pub name: Name,
    #[serde(rename = "type")]
    #[arbitrary(default)]
    pub ty: Type,
    #[arbitrary(with = super::seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    #[arbitrary(default)]
    pub from: Source,
    pub on: Name,
    /// Each has a value of `on`, then the new value.
    #[arbitrary(default)]
    pub rows: Vec<Row>,
    /// Rows that Lance reads at a time. A join has no such option.
    #[arbitrary(with = read_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// Rows in each batch of the stream, or of the join's right side.
    #[arbitrary(with = super::small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub source_rows: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Udf,
    Stream,
    /// It lacks the first row's value.
    ShortStream,
    /// It ends with a value too many.
    LongStream,
    Join,
}

impl AddData {
    /// The columns of `rows`.
    pub fn lookup(&self, schema: &[Field]) -> Result<[Field; 2], Misfit> {
        let key = Field::new(&self.on, locate(schema, &self.on)?.1.ty.clone());
        let value = Field {
            required: self.required,
            ..Field::new(&Owner::of(schema, &self.name)?.leaf, self.ty.clone())
        };
        Ok([key, value])
    }

    /// The column that a stream or a UDF gives. A struct in it is NULL where the table's is.
    pub fn declared(&self, schema: &[Field]) -> Result<Field, Misfit> {
        let [_, value] = self.lookup(schema)?;
        Ok(Owner::of(schema, &self.name)?.around(value))
    }

    /// The columns that a UDF reads.
    pub fn inputs(&self) -> Vec<Name> {
        let parent = self.name.is_nested().then(|| self.name.root());
        [self.on.clone()].into_iter().chain(parent).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AlterColumn {
    pub name: Name,
    /// The new last part of the name.
    #[arbitrary(with = sometimes)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub rename: Option<Name>,
    #[arbitrary(with = sometimes)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: Option<bool>,
    #[arbitrary(with = sometimes)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub cast: Option<Type>,
}

impl AlterColumn {
    /// Lance keeps these for the columns that it computes.
    pub const RESERVED: [&str; 2] = ["_rowid", "_rowaddr"];

    /// What a field is called after the op.
    pub fn renamed(&self, name: &Name) -> Name {
        let Some(new) = self.rename.as_ref().filter(|_| name.is_within(&self.name)) else {
            return name.clone();
        };
        let parent = &self.name[..self.name.rfind('.').map_or(0, |dot| dot + 1)];
        Name(format!("{parent}{}{}", new.0, &name[self.name.len()..]))
    }
}

/// A hole two times in five.
fn sometimes<T: Default>(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<T>> {
    Ok(u.ratio(2, 5)?.then(T::default))
}

/// Mostly so small that a delete empties whole batches, the first one too.
fn read_size(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let size = match u.ratio(1, 16)? {
        true => *u.choose(&[0, u32::MAX])?,
        false => *u.choose(&[1, 1, 1, 2, 2, 3, 8])?,
    };
    Ok(u.ratio(2, 3)?.then_some(size))
}
