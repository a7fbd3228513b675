// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that build, update and remove indices.

mod coverage;
mod plugin;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use strum::EnumIter;

pub use self::coverage::Coverage;
use super::text::{self, TextOptions};
use super::vector::{self, Metric, VectorOptions};
use super::{seldom, small_size};
use crate::is_default;
use crate::types::{Class, Name, Type};

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateIndex {
    pub name: Name,
    /// A column or a nested field.
    pub column: Name,
    pub kind: IndexKind,
    /// Rows in a page, a zone or a block; an FM index's segments; a vector index's partitions;
    /// the words in a MinHash index's shingle.
    #[arbitrary(with = any_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metric: Metric,
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace: bool,
    /// Only the definition is stored, for `OptimizeIndices` to fill.
    #[arbitrary(with = rarely)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub untrained: bool,
    #[arbitrary(with = segments)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub segments: Option<Segments>,
    /// Whether later writes put a zone map's statistics into their data files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seeds: Option<bool>,
    /// The path inside each document that a JSON index holds, and as what.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub json: Option<(String, JsonType)>,
    /// The kind of index in which a JSON index keeps its values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: IndexKind,
    /// A JSON index is not told its type, and learns it from the documents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inferred: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: TextOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub vector: VectorOptions,
}

impl CreateIndex {
    /// Whether segments of a vector index that are built apart are given one and the same model.
    pub fn shares_model(&self) -> bool {
        let lacks_codebook = vector::has_codebook(self.kind) && !self.vector.codebook;
        // Each RQ segment draws a rotation of its own.
        !self.vector.centroids.is_empty() && !lacks_codebook && self.kind != IndexKind::IvfRq
    }
}

/// A distributed build: each group of fragments gets a segment, and one commit publishes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Segments {
    /// Fragments in a group.
    pub fragments: u32,
    /// The segments are made one before the commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub merged: bool,
    /// Only every second group is built, from the first on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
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
    MinHashLsh,
}

impl IndexKind {
    /// The kinds that take a value of every [`JsonType`].
    pub const JSON_TARGETS: [Self; 3] = [Self::BTree, Self::Bitmap, Self::ZoneMap];

    pub fn suits(self, ty: &Type) -> bool {
        match self {
            Self::BTree | Self::Bitmap | Self::ZoneMap | Self::BloomFilter => ty.is_comparable(),
            Self::NGram | Self::MinHashLsh => ty.class() == Class::String,
            Self::Inverted => text::suits(ty),
            Self::Fm => {
                ty.class() == Class::String || matches!(ty, Type::Binary | Type::LargeBinary)
            }
            Self::Json => *ty == Type::Json,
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
        use IndexKind::*;
        self.is_vector() || matches!(self, BTree | ZoneMap | BloomFilter | Fm | MinHashLsh)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptimizeIndices {
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: OptimizeMode,
    /// No names means every index.
    #[arbitrary(with = index_names)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub names: Vec<Name>,
    /// The most rows that one task indexes.
    #[arbitrary(with = bound)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub task_rows: Option<u32>,
    /// The most rows in one new segment.
    #[arbitrary(with = bound)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub segment_rows: Option<u32>,
    /// A merge may split and join the partitions of a vector index.
    #[arbitrary(with = rarely)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub rebalance: bool,
    #[arbitrary(with = stages)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub stages: Stages,
}

impl OptimizeIndices {
    pub fn is_bounded(&self) -> bool {
        self.task_rows.is_some() || self.segment_rows.is_some()
    }

    pub fn takes(&self, index: &CreateIndex) -> bool {
        self.names.is_empty() || self.names.contains(&index.name)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stages {
    /// One call does it all.
    #[default]
    Together,
    /// Plan, tasks, merges and commit are separate calls, as on a cluster.
    Apart,
    /// The same, but only every second task runs, from the first on.
    Partial,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum OptimizeMode {
    /// Lance chooses which segments to merge.
    #[default]
    Auto,
    /// The new rows get a segment of their own.
    Append,
    /// The new rows are merged with this many of the newest segments.
    Merge(#[arbitrary(with = merged_segments)] u8),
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
    /// Only the index's last segment is loaded.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_segment: bool,
    /// An inverted index loads the positions of its words too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub positions: bool,
}

/// True one time in ten.
fn rarely(u: &mut Unstructured<'_>) -> arbitrary::Result<bool> {
    u.ratio(1, 10)
}

/// Mostly a small size or none, and now and then a degenerate one.
fn any_size(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let degenerate = *u.choose(&[0, u32::MAX, u32::MAX])?;
    match u.ratio(1, 16)? {
        true => Ok(Some(degenerate)),
        false => small_size(u),
    }
}

fn bound(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let rows = any_size(u)?;
    Ok(u.ratio(1, 3)?.then_some(rows).flatten())
}

fn segments(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Segments>> {
    let segments = Segments {
        fragments: *u.choose(&[1, 1, 1, 2, 3])?,
        merged: u.arbitrary()?,
        partial: seldom(u)?,
    };
    Ok(seldom(u)?.then_some(segments))
}

fn merged_segments(u: &mut Unstructured<'_>) -> arbitrary::Result<u8> {
    u.choose(&[1, 1, 2, 2, 3, 4, u8::MAX]).copied()
}

fn index_names(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Name>> {
    Ok(vec![Name::default(); *u.choose(&[0, 0, 0, 0, 0, 1, 1, 2])?])
}

fn stages(u: &mut Unstructured<'_>) -> arbitrary::Result<Stages> {
    use Stages::*;
    u.choose(&[Together, Together, Together, Together, Apart, Partial])
        .copied()
}
