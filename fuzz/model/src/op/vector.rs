// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and nearest-neighbour queries.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::index::IndexKind;
use super::seldom;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::{Class, Name, Type};

/// More partitions than any index of a case has.
pub const EVERY_PARTITION: u32 = 1 << 16;
/// Past this many, k-means splits clusters in turn, and a streaming one does so on a coreset.
pub const MOST_FLAT_PARTITIONS: u32 = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Metric {
    #[default]
    L2,
    Cosine,
    Dot,
    /// The number of bits that differ. The one metric for vectors of `UInt8`, and only for them.
    Hamming,
}

/// How a column holds vectors.
#[derive(Debug, Clone, Copy)]
pub struct Shape<'a> {
    pub item: &'a Type,
    pub dimension: usize,
    /// A row holds a list of vectors.
    pub is_multi: bool,
}

impl<'a> Shape<'a> {
    pub fn of(ty: &'a Type) -> Option<Self> {
        let (vector, is_multi) = match ty {
            Type::List(item) => (&**item, true),
            _ => (ty, false),
        };
        let Type::FixedSizeList(item, size) = vector else {
            return None;
        };
        (item.class() == Class::Float || **item == Type::UInt8).then_some(Self {
            item,
            dimension: usize::from(*size),
            is_multi,
        })
    }

    pub fn is_binary(self) -> bool {
        *self.item == Type::UInt8
    }

    pub fn has_metric(self, metric: Metric) -> bool {
        self.is_binary() == (metric == Metric::Hamming)
    }
}

/// Whether a vector index of the kind takes the type.
pub fn suits(kind: IndexKind, ty: &Type) -> bool {
    Shape::of(ty).is_some_and(|shape| match shape.is_binary() {
        true => !is_quantized(kind) && !shape.is_multi,
        false => kind != IndexKind::IvfRq || shape.dimension.is_multiple_of(8),
    })
}

/// Whether the index keeps only an approximation of each vector.
pub fn is_quantized(kind: IndexKind) -> bool {
    !matches!(kind, IndexKind::IvfFlat | IndexKind::IvfHnswFlat)
}

pub fn has_graph(kind: IndexKind) -> bool {
    use IndexKind::*;
    matches!(kind, IvfHnswFlat | IvfHnswPq | IvfHnswSq)
}

pub fn has_codebook(kind: IndexKind) -> bool {
    matches!(kind, IndexKind::IvfPq | IndexKind::IvfHnswPq)
}

/// The parameters of a vector index, beyond its partitions and its metric.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VectorOptions {
    /// One for each partition, in place of `size` and of k-means.
    #[serde(skip_serializing_if = "is_default")]
    pub centroids: Vec<Vec<f32>>,
    /// The rows that a partition should have, in place of `size`.
    #[serde(skip_serializing_if = "is_default")]
    pub partition_rows: Option<u32>,
    /// Training vectors for each centroid.
    #[serde(skip_serializing_if = "is_default")]
    pub sample_rate: Option<u32>,
    /// The most rounds of k-means.
    #[serde(skip_serializing_if = "is_default")]
    pub iterations: Option<u32>,
    /// Bits of a PQ or an RQ code.
    #[serde(skip_serializing_if = "is_default")]
    pub bits: Option<u32>,
    /// The parts that PQ cuts a vector into; by default its elements.
    #[serde(skip_serializing_if = "is_default")]
    pub sub_vectors: Option<u32>,
    /// PQ is not trained, but given a codebook whose number `i` is `i % 17 / 2 - 4`.
    #[serde(skip_serializing_if = "is_default")]
    pub codebook: bool,
    /// The edges of a node in the HNSW graph.
    #[serde(skip_serializing_if = "is_default")]
    pub m: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub ef_construction: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_level: Option<u32>,
    /// k-means takes its sample in steps.
    #[serde(skip_serializing_if = "is_default")]
    pub streaming: Option<Streaming>,
    /// RQ rotates by a dense matrix, and not by its fast transform.
    #[serde(skip_serializing_if = "is_default")]
    pub matrix: bool,
    /// An `IvfPq` index is written in the file format that came before V3.
    #[serde(skip_serializing_if = "is_default")]
    pub legacy: bool,
}

/// The `streaming_` options of `IvfBuildParams`. Only a coreset heeds the last two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Streaming {
    /// Vectors for each centroid in one step.
    pub rate: u8,
    /// Summaries that are kept for each centroid.
    #[serde(default, skip_serializing_if = "is_default")]
    pub coreset: Option<u8>,
    /// Further rounds over the sample itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passes: u8,
}

/// Which options make sense depends on the column and its rows, so bind draws them.
impl Arbitrary<'_> for VectorOptions {
    fn arbitrary(_: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self::default())
    }
}

impl VectorOptions {
    pub fn pq_bits(&self) -> u32 {
        self.bits.unwrap_or(8)
    }

    pub fn rq_bits(&self) -> u32 {
        self.bits.unwrap_or(5)
    }

    pub fn pq_parts(&self, shape: Shape) -> usize {
        self.sub_vectors.map_or(shape.dimension, |it| it as usize)
    }

    /// How many numbers the given codebook has.
    pub fn codebook_length(&self, shape: Shape) -> usize {
        shape.dimension << self.pq_bits()
    }

    /// Follows the column to a smaller dimension.
    pub fn cut_to(&mut self, ty: &Type) {
        cut(&mut self.centroids, ty);
    }
}

fn cut<'a>(vectors: impl IntoIterator<Item = &'a mut Vec<f32>>, ty: &Type) {
    let dimension = Shape::of(ty).map_or(0, |shape| shape.dimension);
    vectors.into_iter().for_each(|it| it.truncate(dimension));
}

/// The nearest neighbours, with every column: by a flat search, then through the indices.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Nearest {
    pub column: Name,
    #[arbitrary(default)]
    pub query: Vec<f32>,
    /// Further vectors: of the same query on a multivector column, or else a batch of queries.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub more: Vec<Vec<f32>>,
    #[arbitrary(with = neighbours)]
    pub k: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metric: Metric,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    /// The filter applies to the `k` nearest, not before the search.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub postfilter: bool,
    /// The least distance.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub lower: Option<f32>,
    /// Distances are below this.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub upper: Option<f32>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub probes: Probes,
    /// The index finds this many times `k` rows, which are ranked again by their true distances.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub refine: Option<u32>,
    /// The candidates that a walk of an HNSW graph keeps.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub ef: Option<u32>,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub approx: Approx,
    /// Rows that the index does not cover are not searched.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexed_only: bool,
}

fn neighbours(u: &mut Unstructured<'_>) -> arbitrary::Result<u32> {
    u.choose(&[1, 1, 1, 2, 2, 3, 5, 10, 100]).copied()
}

impl Nearest {
    pub fn vectors(&self) -> impl Iterator<Item = &Vec<f32>> + Clone {
        [&self.query].into_iter().chain(&self.more)
    }

    pub fn is_batch(&self, shape: Shape) -> bool {
        !shape.is_multi && !self.more.is_empty()
    }

    pub fn has_range(&self) -> bool {
        self.lower.or(self.upper).is_some()
    }

    /// How many rows the index is asked for.
    pub fn fetched(&self) -> u64 {
        u64::from(self.k) * u64::from(self.refine.unwrap_or(1))
    }

    /// Follows the column to a smaller dimension.
    pub fn cut_to(&mut self, ty: &Type) {
        cut([&mut self.query].into_iter().chain(&mut self.more), ty);
    }
}

/// Which partitions of an index are searched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Probes {
    #[default]
    All,
    /// Lance's default: the nearest few, and then more until `k` rows are found.
    Auto,
    /// As `Auto`, with this `search_effort` in percent.
    Effort(u8),
    /// The nearest so many.
    Only(u32),
}

impl Probes {
    /// The `nprobes` of the query, if it sets any.
    pub fn count(self) -> Option<u32> {
        match self {
            Self::All => Some(EVERY_PARTITION),
            Self::Only(count) => Some(count),
            Self::Auto | Self::Effort(_) => None,
        }
    }

    pub fn effort(self) -> Option<f64> {
        match self {
            Self::Effort(percent) => Some(f64::from(percent) / 100.0),
            _ => None,
        }
    }

    pub fn is_exhaustive(self) -> bool {
        matches!(self, Self::All | Self::Effort(100))
    }

    pub fn is_adaptive(self) -> bool {
        self.count().is_none() && !self.is_exhaustive()
    }
}

/// Lance's `ApproxMode`, which steers RQ and a filtered walk of an HNSW graph.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approx {
    #[default]
    Normal,
    Fast,
    Accurate,
}
