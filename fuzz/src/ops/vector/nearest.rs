// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and nearest neighbours.

use std::cell::OnceCell;

use arrow::array::{ArrayRef, FixedSizeListArray, Float32Array};
use arrow::compute::cast;
use arrow::datatypes::Field as ArrowField;
use arrow::error::ArrowError;
use lance::index::vector::{IndexFileVersion, VectorIndexParams};
use lance_fuzz_model::eval::distance::{Metric, Shape};
use lance_fuzz_model::ops::vector::ranking::locate_vectors;
use lance_fuzz_model::ops::vector::{Approx, Nearest, check};
use lance_fuzz_model::state::index::{Index, IndexClass, Quantizer, VectorOptions};
use lance_index::vector::ApproxMode;
use lance_index::vector::bq::{RQBuildParams, RQRotationType};
use lance_index::vector::hnsw::builder::HnswBuildParams;
use lance_index::vector::ivf::IvfBuildParams;
use lance_index::vector::pq::PQBuildParams;
use lance_index::vector::sq::builder::SQBuildParams;
use lance_linalg::distance::DistanceType;

use crate::columnar::schema::to_arrow;
use crate::ops::read::{Query, hits};
use crate::prelude::*;

pub fn distance_type(metric: Metric) -> DistanceType {
    match metric {
        Metric::L2 => DistanceType::L2,
        Metric::Cosine => DistanceType::Cosine,
        Metric::Dot => DistanceType::Dot,
        Metric::Hamming => DistanceType::Hamming,
    }
}

fn numbers(values: impl Iterator<Item = f32>, item: &Type) -> Result<ArrayRef, ArrowError> {
    cast(&Float32Array::from_iter_values(values), &to_arrow(item))
}

fn vectors<'a>(
    vectors: impl Iterator<Item = &'a Vec<f32>>,
    shape: Shape,
) -> Result<FixedSizeListArray, ArrowError> {
    let item = Arc::new(ArrowField::new_list_field(to_arrow(shape.item), true));
    let values = numbers(vectors.flatten().copied(), shape.item)?;
    FixedSizeListArray::try_new(item, shape.dimension as i32, values, None)
}

fn ivf(op: &Index, shape: Shape) -> Result<IvfBuildParams, ArrowError> {
    let (options, streaming) = (&op.vector, op.vector.streaming);
    let layout = match options.target_partition_size {
        Some(rows) => IvfBuildParams::with_target_partition_size(rows as usize),
        None if options.centroids.is_empty() => IvfBuildParams::new(size_or(op.size(), 1)),
        None => IvfBuildParams {
            centroids: Some(Arc::new(vectors(options.centroids.iter(), shape)?)),
            ..IvfBuildParams::new(options.centroids.len())
        },
    };
    Ok(IvfBuildParams {
        sample_rate: size_or(options.sample_rate, layout.sample_rate),
        max_iters: size_or(options.max_iters, layout.max_iters),
        streaming_sample_rate: streaming.map(|streaming| streaming.sample_rate.into()),
        streaming_coreset_rate: streaming
            .and_then(|streaming| Some(streaming.coreset_rate?.into())),
        streaming_refine_passes: streaming.map_or(0, |streaming| streaming.refine_passes.into()),
        ..layout
    })
}

fn pq(options: &VectorOptions, shape: Shape) -> Result<PQBuildParams, ArrowError> {
    let plain = PQBuildParams::new(options.pq_parts(shape), options.pq_bits() as usize);
    let codebook = options.codebook.then(|| {
        let values = (0..options.codebook_length(shape)).map(|at| (at % 17) as f32 / 2.0 - 4.0);
        numbers(values, shape.item)
    });
    Ok(PQBuildParams {
        codebook: codebook.transpose()?,
        sample_rate: size_or(options.sample_rate, plain.sample_rate),
        max_iters: size_or(options.max_iters, plain.max_iters),
        ..plain
    })
}

fn sq(options: &VectorOptions) -> SQBuildParams {
    let plain = SQBuildParams::default();
    SQBuildParams {
        sample_rate: size_or(options.sample_rate, plain.sample_rate),
        ..plain
    }
}

fn rq(options: &VectorOptions) -> RQBuildParams {
    let bits = options.rq_bits() as u8;
    match options.rotation_type.is_matrix() {
        true => RQBuildParams::with_rotation_type(bits, RQRotationType::Matrix),
        false => RQBuildParams::new(bits),
    }
}

fn hnsw(options: &VectorOptions) -> HnswBuildParams {
    let plain = HnswBuildParams::default();
    HnswBuildParams {
        m: size_or(options.m, plain.m),
        ef_construction: size_or(options.ef_construction, plain.ef_construction),
        max_level: size_or(options.max_level, plain.max_level.into()) as u16,
        ..plain
    }
}

pub fn index_params(harness: &Harness, op: &Index) -> Result<VectorIndexParams> {
    use IndexClass::*;
    use Quantizer::*;
    use VectorIndexParams as Params;
    let (_, shape) = locate_vectors(&harness.model.table, &op.column)?;
    let (metric, options) = (distance_type(op.metric), &op.vector);
    let (ivf, hnsw) = (ivf(op, shape).map_err(Mismatch::harness)?, hnsw(options));
    let pq = || pq(options, shape).map_err(Mismatch::harness);
    let mut params = match op.kind.class() {
        Ivf(Flat) => Params::with_ivf_flat_params(metric, ivf),
        Ivf(Product) => Params::with_ivf_pq_params(metric, ivf, pq()?),
        Ivf(Scalar) => Params::with_ivf_sq_params(metric, ivf, sq(options)),
        Ivf(RaBitQ) => Params::with_ivf_rq_params(metric, ivf, rq(options)),
        Hnsw(Flat) => Params::ivf_hnsw(metric, ivf, hnsw),
        Hnsw(Product) => Params::with_ivf_hnsw_pq_params(metric, ivf, hnsw, pq()?),
        Hnsw(Scalar) => Params::with_ivf_hnsw_sq_params(metric, ivf, hnsw, sq(options)),
        Hnsw(RaBitQ) | Exact | Inexact | Text => {
            return Err(Mismatch::harness(format!("the driver cannot build {:?}", op.kind)).into());
        }
    };
    if options.version.is_legacy() {
        params.version(IndexFileVersion::Legacy);
    }
    Ok(params)
}

/// Lance converts 32-bit floats to the column's own width.
fn query(op: &Nearest, shape: Shape) -> Result<ArrayRef, ArrowError> {
    let item = match shape.is_binary() {
        true => shape.item,
        false => &Type::Float32,
    };
    match op.more_queries.is_empty() {
        true => numbers(op.query.iter().copied(), item),
        false => Ok(Arc::new(vectors(op.vectors(), Shape { item, ..shape })?)),
    }
}

pub fn nearest(harness: &mut Harness, op: &Nearest) -> Result<()> {
    let (table, sabotage, flat) = (harness.table(), harness.sabotage, OnceCell::new());
    ask(harness, op, &|hits, is_indexed| {
        let flat = flat.get_or_init(|| hits.clone());
        if !is_indexed {
            return check::nearest(&table, op, &hits.answer, &hits.scores);
        }
        check::indexed_nearest(&table, op, &hits.answer, &hits.scores)?;
        check::same_ties(&table, op, flat, &sabotage.second_choice(hits.clone()))
    })
}

/// Has the search judged, without indices and then with them, as the flag says.
pub fn ask(
    harness: &mut Harness,
    op: &Nearest,
    judge: &dyn Fn(&Ranking, bool) -> Verdict,
) -> Result<()> {
    let table = harness.table();
    let (_, shape) = locate_vectors(&table, &op.column)?;
    let query = query(op, shape).map_err(Mismatch::harness)?;
    let set_up = |scanner: &mut Scanner, use_index| {
        scanner
            .prefilter(op.prefilter)
            .nearest(&op.column, &query, op.k as usize)?
            .distance_metric(distance_type(op.metric))
            .distance_range(op.lower_bound, op.upper_bound)
            .use_index(use_index)
            .approx_mode(match op.approx_mode {
                Approx::Normal => ApproxMode::Normal,
                Approx::Fast => ApproxMode::Fast,
                Approx::Accurate => ApproxMode::Accurate,
            });
        if let Some(count) = op.nprobes.count() {
            scanner.nprobes(count as usize);
        }
        if let Some(effort) = op.nprobes.effort() {
            scanner.search_effort(effort)?;
        }
        if let Some(factor) = op.refine_factor {
            scanner.refine(factor);
        }
        if let Some(ef) = op.ef {
            scanner.ef(ef as usize);
        }
        if op.fast_search && use_index {
            scanner.fast_search();
        }
        Ok(())
    };
    let (filter, searched) = (op.filter.as_ref(), Some(op));
    let query = Query {
        filter,
        searched,
        is_take: false,
    };
    query.ask(harness, &set_up, &|harness, scanner, is_indexed| {
        Ok(judge(
            &hits(harness, Check::Nearest, scanner, "_distance")?,
            is_indexed,
        )?)
    })
}
