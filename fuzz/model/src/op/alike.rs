// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates: texts by a MinHash index, and pairs of vectors by their index.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::small_size;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;

/// The values in a signature of every MinHash index.
pub const HASHES: u32 = 128;
/// With two values in each, a text that shares most of its shingles is all but sure to be found.
pub const BANDS: u32 = 64;

/// Every row whose text is like this one, and then the most alike.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Similar {
    pub column: Name,
    #[arbitrary(default)]
    pub text: String,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    /// The query is asked again for this many hits.
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
}

/// Every pair of rows that share a partition of the column's index, and then the near ones.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Duplicates {
    pub column: Name,
    /// The greatest distance of a near pair.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[0.0, 0.5, 1.0, 4.0, 64.0]).copied())]
    pub within: f32,
    /// The near ones are found with no memory to spare, so that each partition goes to a file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spill: bool,
}

impl Duplicates {
    /// The pairs grow with the square of the rows.
    pub const MOST_ROWS: usize = 300;
}
