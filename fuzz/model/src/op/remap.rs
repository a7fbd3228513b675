// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rewrites that leave the indices behind, and the ops that let them catch up.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::small_size;
use crate::is_default;
use crate::types::Name;

/// Deals the rows of some fragments out to new ones, and records where each went in a row map.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recluster {
    /// The most new fragments. They take a row each, in turn.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[1, 2, 2, 2, 3, 5]).copied())]
    pub parts: u8,
    /// So many of the first fragments stay as they are. The number wraps.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[0, 0, 0, 1, 2]).copied())]
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: u8,
    /// Rows in a block of the row map.
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub block_rows: Option<u32>,
}

impl Recluster {
    /// Without `block_rows`, Lance's own size.
    pub fn block(&self) -> u32 {
        self.block_rows.unwrap_or(1 << 16)
    }
}

/// Rewrites an index with the addresses that its rows have now.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemapIndex {
    pub name: Name,
}

/// Forgets the moves that no index needs any longer.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrimRemaps {}
