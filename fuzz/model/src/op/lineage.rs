// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of what identifies a row: its id, its address, and the versions that wrote it.
//!
//! A case holds none of those numbers. It names a row by its position, and a version by how many
//! commits back it is. A count stops at the oldest commit that [can be read](Model::past).
//!
//! [`Model::past`]: crate::expect::Model::past

use arbitrary::{Arbitrary, Unstructured};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::read::Take;
use super::{projection, seldom};
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;

/// Scans rows with their stable ids and the versions that created and last updated them.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lineage {
    /// The ids are compared with those of this many commits before.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[1, 2, 3, 4, 6, 9, 30]).copied())]
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: u32,
    #[arbitrary(with = rare_filter)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

/// Takes rows by `_rowid`, stable or not.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TakeRows {
    /// The rows whose ids are asked for, in scan order. They wrap around at the table's end.
    #[arbitrary(with = offsets)]
    pub offsets: Vec<u32>,
    /// The ids are read this many commits before, so their rows may be gone.
    #[arbitrary(with = back)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: u32,
    #[arbitrary(with = projection)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
}

/// Asks the latest version what changed after one commit, up to another.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delta {
    pub rows: Change,
    /// How many commits the range has.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[0, 1, 1, 2, 3, 5, 9]).copied())]
    pub commits: u32,
    /// It ends this many commits before the latest.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[0, 0, 0, 1, 2, 4]).copied())]
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: u32,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    #[default]
    Inserted,
    Updated,
    Upserted,
    Deleted,
}

/// Scans with a filter on a system column.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Address {
    pub column: System,
    #[serde(default, skip_serializing_if = "is_default")]
    pub test: NumberTest,
    /// The rows whose numbers are the test's literals. They wrap around at the table's end.
    #[arbitrary(with = offsets)]
    pub offsets: Vec<u32>,
    /// The numbers are read this many commits before.
    #[arbitrary(with = back)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: u32,
    /// The numbers come from another column than the one that is tested.
    #[arbitrary(with = |u: &mut Unstructured<'_>| seldom(u)?.then(|| u.arbitrary()).transpose())]
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<System>,
    /// The rows must pass this too.
    #[arbitrary(with = rare_filter)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

/// A column that Lance makes itself. It displays as its name.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
pub enum System {
    #[default]
    #[strum(serialize = "_rowid")]
    RowId,
    #[strum(serialize = "_rowaddr")]
    RowAddress,
    #[strum(serialize = "_rowoffset")]
    RowOffset,
    #[strum(serialize = "_row_created_at_version")]
    Created,
    #[strum(serialize = "_row_last_updated_at_version")]
    Updated,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum NumberTest {
    #[default]
    In,
    NotIn,
    /// No less than the first number.
    AtLeast,
    /// Less than the first number.
    Below,
}

fn back(u: &mut Unstructured<'_>) -> arbitrary::Result<u32> {
    u.choose(&[0, 0, 1, 2, 3, 6]).copied()
}

fn rare_filter(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Predicate>> {
    u.ratio(1, 3)?.then(|| predicate::tree(u)).transpose()
}

/// Lance has paths of their own for a run of rows, and for rising ones.
fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(1..=6)?;
    let most = *u.choose(&[3, 7, 99, 9_999])?;
    let offsets = (0..count).map(|_| u.int_in_range(0..=most));
    let offsets: Vec<u32> = offsets.try_collect()?;
    Ok(match u.int_in_range(0..=3)? {
        0 => (offsets[0]..).take(count).collect(),
        1 => offsets.into_iter().sorted().collect(),
        _ => offsets,
    })
}

/// The offsets as positions in a table of this many rows.
pub fn positions(offsets: &[u32], rows: usize) -> Vec<usize> {
    let take = Take {
        offsets: offsets.to_vec(),
        ..Take::default()
    };
    take.positions(rows)
}

impl TakeRows {
    /// The take by position that returns the same columns.
    pub fn by_position(&self, offsets: Vec<u32>) -> Take {
        Take {
            offsets,
            columns: self.columns.clone(),
            fragment: None,
        }
    }
}

impl Address {
    pub fn source(&self) -> System {
        self.from.unwrap_or(self.column)
    }

    /// The test as SQL, given its numbers as a list and the first of them.
    pub fn sql(&self, list: &str, first: &str) -> String {
        let column = self.column;
        match self.test {
            NumberTest::In => format!("{column} IN ({list})"),
            NumberTest::NotIn => format!("{column} NOT IN ({list})"),
            NumberTest::AtLeast => format!("{column} >= {first}"),
            NumberTest::Below => format!("{column} < {first}"),
        }
    }
}

impl System {
    /// What [`Lineage`] scans beside the table's own columns.
    pub const LINEAGE: [Self; 3] = [Self::RowId, Self::Created, Self::Updated];

    pub fn needs_stable_ids(self) -> bool {
        matches!(self, Self::Created | Self::Updated)
    }
}

impl NumberTest {
    pub fn holds(self, value: u64, numbers: &[u64]) -> bool {
        match self {
            Self::In => numbers.contains(&value),
            Self::NotIn => !numbers.contains(&value),
            Self::AtLeast => numbers.first().is_some_and(|it| value >= *it),
            Self::Below => numbers.first().is_some_and(|it| value < *it),
        }
    }
}
