// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and nearest-neighbour queries.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::index::IndexKind;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::{Name, Type};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Metric {
    #[default]
    L2,
    Cosine,
    Dot,
}

/// The parameters of a vector index, beyond its partitions and its metric.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorOptions {}

/// Whether a vector index of the kind takes the type.
pub fn suits(kind: IndexKind, ty: &Type) -> bool {
    kind == IndexKind::IvfFlat && ty.dimension().is_some()
}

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
