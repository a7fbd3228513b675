// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The parameters of a vector index.

use crate::base::prelude::*;
use crate::eval::distance::Shape;

/// The parameters of a vector index, beyond its partitions and its metric.
#[options(no_arbitrary)]
pub struct VectorOptions {
    /// One for each partition, in place of `num_partitions` and of k-means.
    pub centroids: Vec<Vec<f32>>,
    /// The rows that a partition should have, in place of `num_partitions`.
    pub target_partition_size: Option<u32>,
    /// Training vectors for each centroid.
    pub sample_rate: Option<u32>,
    /// The most rounds of k-means.
    pub max_iters: Option<u32>,
    /// Bits of a PQ or an RQ code.
    pub num_bits: Option<u32>,
    /// The parts that PQ cuts a vector into; by default its elements.
    pub num_sub_vectors: Option<u32>,
    /// PQ is not trained, but given a codebook whose number `i` is `i % 17 / 2 - 4`.
    pub codebook: bool,
    /// The edges of a node in the HNSW graph.
    pub m: Option<u32>,
    pub ef_construction: Option<u32>,
    pub max_level: Option<u32>,
    /// k-means takes its sample in steps.
    pub streaming: Option<Streaming>,

    pub rotation_type: Rotation,

    pub version: IndexVersion,
}

/// Which options make sense depends on the column and its rows, so `bind` draws them.
impl Arbitrary<'_> for VectorOptions {
    fn arbitrary(_: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self::default())
    }
}

impl VectorOptions {
    pub fn pq_bits(&self) -> u32 {
        self.num_bits.unwrap_or(8)
    }

    pub fn rq_bits(&self) -> u32 {
        self.num_bits.unwrap_or(5)
    }

    pub fn pq_parts(&self, shape: Shape) -> usize {
        (self.num_sub_vectors).map_or(shape.dimension, |parts| parts as usize)
    }

    /// How many numbers the given codebook has.
    pub fn codebook_length(&self, shape: Shape) -> usize {
        shape.dimension << self.pq_bits()
    }

    /// Cuts the centroids to the column's new dimension.
    pub fn cut_to(&mut self, ty: &Type) {
        let dimension = Shape::of(ty).map_or(0, |shape| shape.dimension);
        (self.centroids.iter_mut()).for_each(|centroid| centroid.truncate(dimension));
    }
}

two_way!(
    /// How RQ rotates its vectors: by a fast transform, or by a dense matrix.
    Rotation { Fast, Matrix }
);
two_way!(
    /// The file format of an `IvfPq` index.
    IndexVersion { V3, Legacy }
);

/// The `streaming_` options of `IvfBuildParams`. Only a coreset heeds the last two.
#[options(no_arbitrary)]
#[derive(Copy, Eq)]
pub struct Streaming {
    /// Vectors for each centroid in one step.
    #[field(required)]
    pub sample_rate: u8,
    /// Summaries that are kept for each centroid.
    pub coreset_rate: Option<u8>,
    /// Further rounds over the sample itself.
    pub refine_passes: u8,
}
