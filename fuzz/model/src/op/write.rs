// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add, change and remove rows.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::data::{Bulk, Files, Layout, file_rows, rare_version};
use super::{seldom, small_size};
use crate::case::FileVersion;
use crate::expr::Expr;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::{Field, Metadata, Name};
use crate::value::Row;

/// A whole table's contents.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fill {
    #[arbitrary(default)]
    pub schema: Vec<Field>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    /// The rows go in as batches of this many.
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// Rows in a fragment.
    #[arbitrary(with = file_rows)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub file_rows: Option<u32>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub bulk: Option<Bulk>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub layout: Layout,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Files,
    /// The schema's own metadata.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub meta: Metadata,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Append {
    /// In any order. The columns left out read NULL.
    #[arbitrary(default)]
    pub columns: Vec<Name>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    #[arbitrary(with = file_rows)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub file_rows: Option<u32>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub bulk: Option<Bulk>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub layout: Layout,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Files,
    /// Another file version than the table's, for the files that this op writes.
    #[arbitrary(with = rare_version)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<FileVersion>,
}

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    #[arbitrary(with = predicate::tree)]
    pub filter: Predicate,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// Every right-hand side reads the row as it was before the update.
    #[arbitrary(with = assignments)]
    pub set: Vec<(Name, Expr)>,
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    /// Another file version than the table's, for the files that this op writes.
    #[arbitrary(with = rare_version)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<FileVersion>,
}

fn assignments(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<(Name, Expr)>> {
    let count = *u.choose(&[1, 1, 1, 2, 2, 3])?;
    (0..count).map(|_| u.arbitrary()).collect()
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MergeInsert {
    #[arbitrary(default)]
    pub on: Vec<Name>,
    /// The source's columns, in any order. The others keep their values, or are NULL in new rows.
    #[arbitrary(default)]
    pub columns: Vec<Name>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    #[arbitrary(with = matched)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub matched: Matched,
    /// Insert the source rows that match nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub insert: bool,
    #[arbitrary(with = by_source)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_source: BySource,
    /// Of source rows with one key, take the first instead of failing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_seen: bool,
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore_index: bool,
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// `on` is the declared primary key, and Lance is left to look it up.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_primary_key: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub layout: Layout,
    /// Another file version than the table's, for the files that this op writes.
    #[arbitrary(with = rare_version)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<FileVersion>,
}

/// What happens to a table row that a source row matches.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Matched {
    #[default]
    Keep,
    Update,
    UpdateIf(Condition),
    Delete,
    Fail,
}

fn matched(u: &mut Unstructured<'_>) -> arbitrary::Result<Matched> {
    match u.ratio(1, 3)? {
        true => Ok(Matched::Update),
        false => u.arbitrary(),
    }
}

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Condition {
    Source(#[arbitrary(with = predicate::tree)] Predicate),
    Target(#[arbitrary(with = predicate::tree)] Predicate),
    /// `source.x > target.x`
    Greater(Name),
    /// `source.x != target.x`
    Differs(Name),
}

/// What happens to a table row that no source row matches.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum BySource {
    #[default]
    Keep,
    Delete,
    DeleteIf(#[arbitrary(with = predicate::tree)] Predicate),
}

fn by_source(u: &mut Unstructured<'_>) -> arbitrary::Result<BySource> {
    match u.ratio(1, 3)? {
        true => u.arbitrary(),
        false => Ok(BySource::Keep),
    }
}
