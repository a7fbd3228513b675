// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector and full-text queries. Their filters apply before the search.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::index::Metric;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;

/// Exact nearest neighbours: a flat search, and an index with every partition probed.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Nearest {
    pub column: Name,
    #[arbitrary(default)]
    pub query: Vec<f32>,
    #[arbitrary(with = neighbours)]
    pub k: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metric: Metric,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

fn neighbours(u: &mut Unstructured<'_>) -> arbitrary::Result<u32> {
    u.choose(&[1, 1, 2, 3, 5, 10, 100]).copied()
}

/// The rows whose text has any of the words, by the column's inverted index.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pub column: Name,
    #[arbitrary(default)]
    pub words: String,
    /// Every word must be there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}
