// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches. The answers are judged in [`crate::check`].

use super::read::query;
use super::{Expectation, Misfit, fits, refusal};
use crate::check::vector::distance::{check_vector, usable, vectors};
use crate::check::vector::promise::answering;
use crate::check::vector::ranking::locate;
use crate::limits::MAX_FAN_OUT;
use crate::op::index::IndexKind;
use crate::op::vector::{
    MOST_FLAT_PARTITIONS, Metric, Nearest, Probes, Shape, Streaming, VectorOptions, has_codebook,
    has_graph,
};
use crate::release;
use crate::table::{Index, Table};
use crate::value::Value;

/// The defaults of `IvfBuildParams` and `HnswBuildParams`.
const SAMPLE_RATE: u32 = 256;
const M: u32 = 20;
const EF_CONSTRUCTION: u32 = 150;
/// Each step of a streaming k-means reads the table.
const MAX_STEPS: u32 = 256;
/// For each vector of a multivector query, an index is asked for this many times `k`.
const MULTIVECTOR_FETCH: u64 = 10;

/// Adds what may happen when the index is built or optimized. An index with too few rows to train
/// is only noted down, so a bad option may be refused at either time.
pub fn training(
    table: &Table,
    index: &Index,
    expectation: Expectation,
) -> Result<Expectation, Misfit> {
    let (_, shape) = locate(table, &index.column)?;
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
    let has_zero = |values: [Option<u32>; 2]| values.contains(&Some(0));
    let sample_rate = options.sample_rate.unwrap_or(SAMPLE_RATE);
    let has_bad_steps = options.streaming.is_some_and(|it| {
        let is_bad = |coreset: u8| !(1..=sample_rate).contains(&coreset.into());
        it.rate == 0 || it.coreset.is_some_and(is_bad)
    });
    Ok(expectation
        .may_refuse(may_be_layered(table, index), refusal::EMPTY_CLUSTERS)
        .may_refuse(
            may_be_layered(table, index)
                && options.streaming.is_some()
                && release::has_refusals_of_15(),
            refusal::EMPTY_CORESET_CLUSTERS,
        )
        .may_refuse(has_bad_steps, refusal::STREAMING_RATES)
        .may_refuse(may_step_short(table, index, shape), refusal::SHORT_STEP)
        .may_refuse(
            options.legacy && index.segments.is_some(),
            refusal::LEGACY_SEGMENTS,
        )
        .may_refuse(is_unsuitable, refusal::VECTOR_METRIC)
        .may_refuse(
            is_unsuitable && options.streaming.is_some() && release::has_refusals_of_15(),
            refusal::STREAMING_METRIC,
        )
        .may_refuse(
            has_zero([index.size, options.partition_rows]),
            refusal::NO_PARTITIONS,
        )
        .may_refuse(
            has_zero([options.sample_rate, options.iterations]),
            refusal::NO_TRAINING,
        )
        .may_refuse(has_bad_bits, refusal::CODE_BITS)
        .may_refuse(has_codebook(kind) && has_bad_parts, refusal::SUB_VECTORS)
        .may_refuse(has_bad_graph, refusal::GRAPH_OPTIONS)
        .may_refuse(
            shape.is_multi && may_sample_only_nulls(table, index),
            refusal::ONLY_NULLS,
        )
        .may_refuse(lacks_vectors(table, index, shape), refusal::TOO_FEW_VECTORS))
}

fn check_options(index: &Index, shape: Shape) -> Result<(), Misfit> {
    let (options, kind) = (&index.vector, index.kind);
    fits!(
        index.size.unwrap_or(1).max(options.centroids.len() as u32) <= MAX_FAN_OUT,
        "a vector index has at most {MAX_FAN_OUT} partitions"
    );
    let layouts = [
        index.size.is_some(),
        options.partition_rows.is_some(),
        !options.centroids.is_empty(),
    ];
    fits!(
        layouts.iter().filter(|it| **it).count() <= 1,
        "a vector index has just one of size, partition_rows and centroids"
    );
    (options.centroids.iter()).try_for_each(|it| check_vector(it, shape))?;
    let VectorOptions {
        bits,
        m,
        ef_construction,
        max_level,
        ..
    } = *options;
    fits!(
        has_codebook(kind) || !(options.codebook || options.sub_vectors.is_some()),
        "only PQ has a codebook and sub-vectors"
    );
    fits!(
        has_codebook(kind) || kind == IndexKind::IvfRq || bits.is_none(),
        "only PQ and RQ have a number of bits"
    );
    fits!(
        has_graph(kind) || m.or(ef_construction).or(max_level).is_none(),
        "only HNSW has m, ef_construction and max_level"
    );
    fits!(
        bits.max(max_level).unwrap_or(0) <= u8::MAX.into(),
        "bits and max_level are at most 255"
    );
    fits!(
        !options.codebook || options.pq_bits() <= 8,
        "a given codebook has at most 8 bits"
    );
    fits!(
        (!options.matrix || kind == IndexKind::IvfRq)
            && (!options.legacy || kind == IndexKind::IvfPq),
        "only IvfRq has a matrix, and only IvfPq a legacy format"
    );
    let steps =
        |it: Streaming| options.sample_rate.unwrap_or(SAMPLE_RATE) / u32::from(it.rate.max(1));
    fits!(
        options.streaming.map_or(0, steps) <= MAX_STEPS,
        "a streaming k-means takes at most {MAX_STEPS} steps"
    );
    Ok(())
}

/// Given centroids and a given codebook do not help when the index is trained again.
fn lacks_vectors(table: &Table, index: &Index, shape: Shape) -> bool {
    let options = &index.vector;
    let held = || (table.cells(&index.column)).flat_map(|cell| vectors(shape, cell));
    let usable = held().filter_map(|it| usable(it, index.metric)).count();
    let partitions = match options.partition_rows {
        Some(rows) => table.rows.len() / rows.max(1) as usize,
        None => index.size.map_or(options.centroids.len(), |it| it as usize),
    };
    // Lance counts the vectors and draws its sample before it drops the unusable ones
    // (`maybe_sample_training_data`, then `filter_finite_training_data`).
    let unusable = held().count() - usable;
    let is_miscounted = has_codebook(index.kind) && unusable > 0;
    usable < partitions.max(1)
        || (is_miscounted && usable < 1 << options.pq_bits().min(32))
        || unusable >= options.sample_rate.unwrap_or(SAMPLE_RATE).max(1) as usize
}

/// A segment samples its own fragments.
fn may_sample_only_nulls(table: &Table, index: &Index) -> bool {
    let mut cells = table.cells(&index.column);
    match index.segments {
        Some(_) => cells.any(|it| it.is_null()),
        None => cells.all(|it| it.is_null()),
    }
}

/// Whether there may be so many partitions that k-means finds them by splitting clusters.
fn may_be_layered(table: &Table, index: &Index) -> bool {
    let by_rows = |rows: u32| table.rows.len() as u32 / rows.max(1);
    index.size.or(index.vector.partition_rows.map(by_rows)) > Some(MOST_FLAT_PARTITIONS)
}

/// Each step of a streaming k-means needs a usable vector for every centroid, and the last may draw
/// no more than that (`train_streaming_ivf_model`). A segment draws only from its own fragments.
fn may_step_short(table: &Table, index: &Index, shape: Shape) -> bool {
    let mut held = (table.cells(&index.column)).flat_map(|cell| vectors(shape, cell));
    let is_split = index.size > Some(1) || index.vector.partition_rows.is_some();
    let may_lack = index.segments.is_some() && (is_split || may_sample_only_nulls(table, index));
    index.vector.streaming.is_some()
        && (may_lack
            || lacks_vectors(table, index, shape)
            || held.any(|it| usable(it, index.metric).is_none()))
}

pub fn nearest(table: &Table, op: &Nearest) -> Result<Expectation, Misfit> {
    let (_, shape) = locate(table, &op.column)?;
    check_query(table, op, shape)?;
    let fetched = match shape.is_multi {
        true => u64::from(op.k) * MULTIVECTOR_FETCH,
        false => op.fetched(),
    };
    let is_indexed = answering(table, op).next().is_some();
    let is_walked = answering(table, op).any(|index| has_graph(index.kind));
    let is_ef_small = op.ef.is_some_and(|ef| u64::from(ef) < fetched);
    Ok(query(table, &[], op.filter.as_ref())?
        .may_refuse(
            is_indexed && op.probes == Probes::Only(0),
            refusal::NO_PROBES,
        )
        .may_refuse(is_indexed && op.refine == Some(0), refusal::NO_REFINE)
        .may_refuse(is_walked && is_ef_small, refusal::SMALL_EF)
        .may_refuse(
            is_walked && is_ef_small && release::has_refusals_of_15(),
            refusal::SMALL_EF_INPUT,
        )
        .must_refuse(!shape.has_metric(op.metric), refusal::VECTOR_METRIC)
        .must_refuse(
            matches!(op.probes, Probes::Effort(101..)),
            refusal::SEARCH_EFFORT,
        )
        .must_refuse(op.k == 0, refusal::NO_NEIGHBOURS))
}

fn check_query(table: &Table, op: &Nearest, shape: Shape) -> Result<(), Misfit> {
    fits!(
        op.more.len() < MAX_FAN_OUT as usize,
        "a query has at most {MAX_FAN_OUT} vectors"
    );
    for vector in op.vectors() {
        check_vector(vector, shape)?;
        let cell = Value::List(vector.iter().map(|it| Value::float((*it).into())).collect());
        fits!(
            shape.is_binary() || usable(&cell, op.metric).is_some(),
            "the zero vector has no cosine distance"
        );
    }
    fits!(
        op.lower.iter().chain(&op.upper).all(|it| it.is_finite()),
        "the bounds of a distance are finite"
    );
    fits!(
        op.filter.is_some() || !op.postfilter,
        "a postfilter needs a filter"
    );
    fits!(
        !op.indexed_only
            || (shape.has_metric(op.metric) && table.indices_on(&op.column).next().is_some()),
        "indexed_only needs an index on {}, and a metric that suits it",
        op.column
    );
    Ok(())
}
