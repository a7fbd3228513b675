// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment, and committed by hand.
//!
//! Each op states its effect on rows. The driver works out the fragments and the offsets.

mod flaw;

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

pub use self::flaw::{Flaw, wider_types};
use super::data::rare_version;
use super::schema::AddColumn;
use super::{Op, rare_size, seldom, small_size};
use crate::case::FileVersion;
use crate::expect::{Misfit, rows_of};
use crate::expr::Expr;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::table::{Table, pick};
use crate::types::{Field, Name, Type};
use crate::value::{Row, Value};

/// New values for some columns of the rows whose key is in a lookup. Other rows keep theirs.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub on: Name,
    /// In any order.
    #[arbitrary(default)]
    pub columns: Vec<Name>,
    /// Each has a value of `on`, then one for each of `columns`.
    #[arbitrary(default)]
    pub rows: Vec<Row>,
    /// Lance is given batches of this many rows.
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// Fragments that have none of the keys are written too. Not for an overlay.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub everywhere: bool,
    /// Each column is written apart, and a NULL leaves its cell as it is. Only for an overlay.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sparse: bool,
    /// Another file version than the table's. Only for a replacement.
    #[arbitrary(with = rare_version)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<FileVersion>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub flaw: Option<Flaw>,
}

/// The call that carries a [`Patch`] out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    /// `write_columns`, with every physical row of the fragment.
    Replacement,
    /// `update_columns`, with the lookup itself.
    Join,
    /// `write_overlay`, with the addresses of the rows that change.
    Overlay,
}

impl Via {
    pub fn op(self, patch: Patch) -> Op {
        match self {
            Self::Replacement => Op::WriteColumns(patch),
            Self::Join => Op::UpdateColumns(patch),
            Self::Overlay => Op::Overlay(patch),
        }
    }
}

/// A patch against one table.
pub struct Lookup {
    /// Where the key is in the table's rows, then where each written column is.
    pub positions: Vec<usize>,
    /// Those columns as Lance is given them, which a flaw makes differ from the table's.
    pub fields: Vec<Field>,
    /// The op's rows, with values as the table has them.
    pub rows: Vec<Row>,
    by_key: BTreeMap<Value, usize>,
}

impl Patch {
    /// The columns of `rows`.
    pub fn names(&self) -> Vec<Name> {
        let names = [&self.on].into_iter().chain(&self.columns);
        names.cloned().collect()
    }

    pub fn lookup(&self, table: &Table) -> Result<Lookup, Misfit> {
        let positions = table.positions(&self.names())?;
        let mut fields = pick(&table.schema, &positions);
        if let Some((flaw, first)) = self.flaw.as_ref().zip(fields.get_mut(1)) {
            flaw.loosen(first);
        }
        let rows = rows_of(&fields, &self.rows, None)?;
        if let Some((flaw, first)) = self.flaw.as_ref().zip(fields.get_mut(1)) {
            flaw.redeclare(first)?;
        }
        // Arrow would refuse a NULL in a required column before Lance could.
        for (at, field) in fields.iter_mut().enumerate() {
            field.required &= rows.iter().all(|row| !row[at].is_null());
        }
        Ok(Lookup {
            by_key: rows.iter().map(|row| row[0].clone()).zip(0..).collect(),
            positions,
            fields,
            rows,
        })
    }

    /// A row in the lookup's columns, as Lance is given it.
    pub fn staged(&self, row: &Row) -> Row {
        let mut row = row.clone();
        if let (Some(Flaw::Reversed), Some(Value::List(fields))) = (&self.flaw, row.get_mut(1)) {
            fields.reverse();
        }
        row
    }

    /// Whether a cell of the lookup takes the place of the table's.
    pub fn writes(&self, cell: &Value) -> bool {
        !(self.sparse && cell.is_null())
    }
}

impl Lookup {
    /// The lookup's row for one of the table.
    pub fn find(&self, row: &Row) -> Option<&Row> {
        let at = self.by_key.get(&row[self.positions[0]])?;
        Some(&self.rows[*at])
    }

    pub fn has_distinct_keys(&self) -> bool {
        self.by_key.len() == self.rows.len() && !self.by_key.contains_key(&Value::Null)
    }
}

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FragmentDelete {
    #[arbitrary(with = predicate::tree)]
    pub filter: Predicate,
    /// A scan finds the rows, and `extend_deletions` is given their offsets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_offset: bool,
}

/// As [`AddColumn`], on each fragment in turn.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FragmentAddColumn {
    pub name: Name,
    #[serde(rename = "type")]
    #[arbitrary(default)]
    pub ty: Type,
    #[arbitrary(with = usual_definition)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub sql: Option<Expr>,
    #[arbitrary(with = rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// The schema that is committed has been through Arrow, which numbers its fields anew.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub renumbered: bool,
}

impl FragmentAddColumn {
    /// The same change, made to the dataset in one call.
    pub fn whole(&self) -> AddColumn {
        AddColumn {
            name: self.name.clone(),
            ty: self.ty.clone(),
            sql: self.sql.clone(),
            batch_rows: self.batch_rows,
        }
    }

    /// Whether rows that a rival appends may lack the column (`Operation::Merge`).
    pub fn preserves_nullability(&self) -> bool {
        self.sql.is_none() && !self.name.is_nested()
    }
}

fn usual_definition(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Expr>> {
    u.ratio(3, 4)?.then(|| u.arbitrary()).transpose()
}
