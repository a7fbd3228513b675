// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What `CreateIndex` and `OptimizeIndices` do for a vector index.

use strum::IntoEnumIterator;

use super::ranking::locate_vectors;
use super::{HUGE, MOST_FLAT_PARTITIONS};
use crate::eval::distance::{Metric, Shape, check_vector, usable, vectors};
use crate::ops::index::CreateIndex;
use crate::ops::prelude::*;
use crate::state::index::{IndexClass, IndexVersion, Rotation};

/// The defaults of `IvfBuildParams` and `HnswBuildParams`.
const SAMPLE_RATE: u32 = 256;
const M: u32 = 20;
const EF_CONSTRUCTION: u32 = 150;

/// Each step of a streaming k-means reads the table.
const MAX_STEPS: u32 = 256;

/// Adds the errors that building or optimizing a vector index may meet. With too few rows to train,
/// Lance only stores the definition, so a bad option may be refused at either time.
pub fn vector_training(
    table: &Table,
    index: &Index,
    expectation: Expectation,
) -> Result<Expectation, InvalidOp> {
    let (_, shape) = locate_vectors(table, &index.column)?;
    let (options, kind) = (&index.vector, index.kind);
    check_options(index, shape)?;
    let is_unsuitable =
        !shape.has_metric(index.metric) || (shape.is_multi && index.metric != Metric::Cosine);
    let has_bad_bits = match kind {
        IndexKind::IvfRq => !(1..=9).contains(&options.rq_bits()),
        _ => ![4, 8].contains(&options.pq_bits()),
    };
    let parts = options.pq_parts(shape);
    let has_bad_parts = !shape.dimension.is_multiple_of(parts)
        || (options.pq_bits() == 4 && !parts.is_multiple_of(2));
    let m = options.m.unwrap_or(M);
    let has_bad_graph = m < 4
        || options.ef_construction.unwrap_or(EF_CONSTRUCTION) < m
        || options.max_level == Some(0);
    let has_no_partitions = [index.size(), options.target_partition_size].contains(&Some(0));
    let has_no_training = [options.sample_rate, options.max_iters].contains(&Some(0));
    let sample_rate = options.sample_rate.unwrap_or(SAMPLE_RATE);
    let has_bad_steps = options.streaming.is_some_and(|streaming| {
        let is_bad = |coreset: u8| !(1..=sample_rate).contains(&coreset.into());
        streaming.sample_rate == 0 || streaming.coreset_rate.is_some_and(is_bad)
    });
    let is_hierarchical = may_be_hierarchical(table, index);
    let streams = options.streaming.is_some() && table.release.has_errors_of_15();
    let has_legacy_segments = options.version.is_legacy() && index.segments.is_some();
    let has_only_nulls = shape.is_multi && may_sample_only_nulls(table, index);
    // With given centroids, the codebook is the first to meet an empty sample.
    let has_no_sample = kind.has_codebook() && sample_rate == 0;
    Ok(expectation
        .may_refuse(has_no_sample, errors::TOO_FEW_VECTORS)
        .may_refuse(is_hierarchical, errors::EMPTY_CLUSTERS)
        .may_refuse(is_hierarchical && streams, errors::EMPTY_CORESET_CLUSTERS)
        .may_refuse(has_bad_steps, errors::STREAMING_RATES)
        .may_refuse(may_step_short(table, index, shape), errors::SHORT_STEP)
        .may_refuse(has_legacy_segments, errors::LEGACY_SEGMENTS)
        .may_refuse(is_unsuitable, errors::VECTOR_METRIC)
        .may_refuse(is_unsuitable && streams, errors::STREAMING_METRIC)
        .may_refuse(has_no_partitions, errors::NO_PARTITIONS)
        .may_refuse(has_no_training, errors::NO_TRAINING)
        .may_refuse(has_bad_bits, errors::CODE_BITS)
        .may_refuse(kind.has_codebook() && has_bad_parts, errors::SUB_VECTORS)
        .may_refuse(has_bad_graph, errors::GRAPH_OPTIONS)
        .may_refuse(has_only_nulls, errors::ONLY_NULLS)
        .may_refuse(lacks_vectors(table, index, shape), errors::TOO_FEW_VECTORS))
}

fn check_options(index: &Index, shape: Shape) -> Result<(), InvalidOp> {
    let (options, kind) = (&index.vector, index.kind);
    let centroids = Some(options.centroids.len() as u32).filter(|count| *count > 0);
    ensure!(
        index.size().max(centroids) <= Some(MAX_FAN_OUT),
        "a vector index has at most {MAX_FAN_OUT} partitions"
    );
    let layouts = [index.size(), options.target_partition_size, centroids];
    ensure!(
        layouts.iter().flatten().count() <= 1,
        "a vector index has just one of num_partitions, target_partition_size and centroids"
    );
    (options.centroids.iter()).try_for_each(|vector| check_vector(vector, shape))?;
    let (is_pq, is_rq) = (kind.has_codebook(), kind == IndexKind::IvfRq);
    let is_allowed = is_pq || !(options.codebook || options.num_sub_vectors.is_some());
    ensure!(is_allowed, "only PQ has a codebook and sub-vectors");
    let is_allowed = is_pq || is_rq || options.num_bits.is_none();
    ensure!(is_allowed, "only PQ and RQ have a number of bits");
    let graph = options.m.or(options.ef_construction).or(options.max_level);
    let is_allowed = kind.has_graph() || graph.is_none();
    ensure!(is_allowed, "only HNSW has m, ef_construction and max_level");
    let are_bytes = options.num_bits.max(options.max_level) <= Some(u8::MAX.into());
    ensure!(are_bytes, "num_bits and max_level are at most 255");
    let is_allowed = !options.codebook || options.pq_bits() <= 8;
    ensure!(is_allowed, "a given codebook has at most 8 bits");
    ensure!(
        (is_rq || !options.rotation_type.is_matrix())
            && (kind == IndexKind::IvfPq || !options.version.is_legacy()),
        "only IvfRq has a matrix, and only IvfPq a legacy format"
    );
    if let Some(streaming) = options.streaming {
        let step = u32::from(streaming.sample_rate.max(1));
        ensure!(
            options.sample_rate.unwrap_or(SAMPLE_RATE) / step <= MAX_STEPS,
            "a streaming k-means takes at most {MAX_STEPS} steps"
        );
    }
    Ok(())
}

/// How many of the column's vectors have a distance under the index's metric, and how many do not.
fn count_usable(table: &Table, index: &Index, shape: Shape) -> (usize, usize) {
    let stored = || (table.cells(&index.column)).flat_map(|cell| vectors(shape, cell));
    let usable = stored().filter_map(|vector| usable(vector, index.metric));
    let usable = usable.count();
    (usable, stored().count() - usable)
}

/// Given centroids and a given codebook do not help when the index is trained again.
fn lacks_vectors(table: &Table, index: &Index, shape: Shape) -> bool {
    let options = &index.vector;
    let partitions = match (options.target_partition_size, index.size()) {
        (Some(rows), _) => table.rows.len() / rows.max(1) as usize,
        (None, size) => size.map_or(options.centroids.len(), |size| size as usize),
    };
    // Lance counts the vectors and draws its sample before it drops the unusable ones
    // (`maybe_sample_training_data`, then `filter_finite_training_data`).
    let (usable, unusable) = count_usable(table, index, shape);
    let is_miscounted = index.kind.has_codebook() && unusable > 0;
    usable < partitions.max(1)
        || (is_miscounted && usable < 1 << options.pq_bits().min(32))
        || unusable >= options.sample_rate.unwrap_or(SAMPLE_RATE).max(1) as usize
}

/// A segment samples its own fragments.
fn may_sample_only_nulls(table: &Table, index: &Index) -> bool {
    let mut cells = table.cells(&index.column);
    match index.segments {
        Some(_) => cells.any(|cell| cell.is_null()),
        None => cells.all(|cell| cell.is_null()),
    }
}

/// Whether there may be so many partitions that k-means finds them by splitting clusters.
fn may_be_hierarchical(table: &Table, index: &Index) -> bool {
    let target = index.vector.target_partition_size;
    let by_target = target.map(|rows| table.rows.len() as u32 / rows.max(1));
    index.size().or(by_target) > Some(MOST_FLAT_PARTITIONS)
}

/// Each step of a streaming k-means needs a usable vector for every centroid, and the last may draw
/// no more than that (`train_streaming_ivf_model`). A segment draws only from its own fragments.
fn may_step_short(table: &Table, index: &Index, shape: Shape) -> bool {
    if index.vector.streaming.is_none() {
        return false;
    }
    let (_, unusable) = count_usable(table, index, shape);
    let is_split = index.size() > Some(1) || index.vector.target_partition_size.is_some();
    let may_lack = index.segments.is_some() && (is_split || may_sample_only_nulls(table, index));
    may_lack || unusable > 0 || lacks_vectors(table, index, shape)
}

impl StepFacts {
    pub(crate) fn vector_index(&mut self, op: &CreateIndex) {
        let options = &op.vector;
        self.note(Fact::Metric(op.metric), op.metric != Metric::L2);
        self.note(Fact::GivenCentroids, !options.centroids.is_empty());
        self.note(Fact::GivenCodebook, options.codebook);
        self.note(Fact::FourBits, options.num_bits == Some(4));
        self.note(Fact::MatrixRotation, options.rotation_type.is_matrix());
        self.note(Fact::LegacyFormat, options.version.is_legacy());
        if let Some(streaming) = options.streaming {
            self.note(Fact::Streaming, true);
            self.note(Fact::Coreset, op.size() > Some(MOST_FLAT_PARTITIONS));
            self.note(Fact::RefinePasses, streaming.refine_passes > 0);
        }
        for (name, _) in options.options() {
            let size = options.field(name).and_then(|field| field.downcast_ref());
            self.size(name, size.and_then(|size: &Option<u32>| *size), HUGE);
        }
    }
}

/// The index without its quantizer or its graph, or with fewer centroids.
pub fn simpler_vector_indices(index: &Index) -> Vec<Index> {
    if !index.kind.is_vector() {
        return Vec::new();
    }
    let mut graphless = index.clone();
    let options = &mut graphless.vector;
    (options.m, options.ef_construction, options.max_level) = (None, None, None);
    let mut flat = graphless.clone();
    let options = &mut flat.vector;
    (options.num_bits, options.num_sub_vectors, options.codebook) = (None, None, false);
    (options.rotation_type, options.version) = (Rotation::Fast, IndexVersion::V3);
    flat.kind = IndexKind::IvfFlat;
    let class = index.kind.quantizer().map(IndexClass::Ivf);
    let ivf = IndexKind::iter().filter(|kind| Some(kind.class()) == class);
    let kinds = vary!(graphless, kind = ivf.chain([index.kind]));
    let fewer = vary!(index, vector.centroids = thinned(&index.vector.centroids));
    [vec![flat], kinds, fewer].concat()
}
