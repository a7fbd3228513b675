// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that build, update and remove indices.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};
use strum::EnumIter;

use super::text::{self, TextOptions};
use super::vector::{self, Metric, VectorOptions};
use super::{seldom, small_size};
use crate::is_default;
use crate::types::{Class, Name, Type};

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateIndex {
    pub name: Name,
    pub column: Name,
    pub kind: IndexKind,
    /// Rows in a page, a zone or a block; for a vector index, its partitions.
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metric: Metric,
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace: bool,
    /// The path inside each document that a JSON index holds, and as what.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub json: Option<(String, JsonType)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: TextOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub vector: VectorOptions,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, EnumIter,
)]
pub enum IndexKind {
    #[default]
    BTree,
    Bitmap,
    ZoneMap,
    BloomFilter,
    NGram,
    LabelList,
    /// Splits at whitespace and changes no token.
    Inverted,
    IvfFlat,
    IvfPq,
    IvfSq,
    IvfRq,
    IvfHnswFlat,
    IvfHnswPq,
    IvfHnswSq,
    Fm,
    Json,
}

impl IndexKind {
    pub fn suits(self, ty: &Type) -> bool {
        match self {
            Self::BTree | Self::Bitmap | Self::ZoneMap | Self::BloomFilter => ty.is_comparable(),
            Self::NGram => ty.class() == Class::String,
            Self::Inverted => text::suits(ty),
            Self::Fm | Self::Json => false,
            Self::LabelList => {
                ty.class() == Class::List && ty.item().is_some_and(Type::is_comparable)
            }
            _ => vector::suits(self, ty),
        }
    }

    pub fn is_vector(self) -> bool {
        use IndexKind::*;
        matches!(
            self,
            IvfFlat | IvfPq | IvfSq | IvfRq | IvfHnswFlat | IvfHnswPq | IvfHnswSq
        )
    }

    pub fn has_size(self) -> bool {
        self.is_vector() || matches!(self, Self::BTree | Self::ZoneMap | Self::BloomFilter)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptimizeIndices {
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: OptimizeMode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum OptimizeMode {
    /// Lance chooses which segments to merge.
    #[default]
    Auto,
    /// The new rows get a segment of their own.
    Append,
    /// The new rows are merged with this many of the newest segments.
    Merge(#[arbitrary(with = |u: &mut arbitrary::Unstructured<'_>| u.int_in_range(1..=4))] u8),
    Retrain,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropIndex {
    pub name: Name,
}

/// What a JSON accessor returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum JsonType {
    Int,
    Float,
    Bool,
    String,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prewarm {
    pub name: Name,
}
