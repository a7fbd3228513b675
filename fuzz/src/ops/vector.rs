// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and nearest neighbours.

use std::sync::Arc;

use arrow::array::{ArrayRef, FixedSizeListArray, Float32Array};
use arrow::compute::cast;
use arrow::datatypes::Field;
use arrow::error::ArrowError;
use lance::dataset::scanner::Scanner;
use lance::index::vector::{IndexFileVersion, VectorIndexParams};
use lance_fuzz_model::check::vector;
use lance_fuzz_model::check::vector::ranking::locate;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::vector::{Approx, Metric, Nearest, Shape, VectorOptions};
use lance_fuzz_model::table::Index;
use lance_fuzz_model::types::Type;
use lance_index::vector::ApproxMode;
use lance_index::vector::bq::{RQBuildParams, RQRotationType};
use lance_index::vector::hnsw::builder::HnswBuildParams;
use lance_index::vector::ivf::IvfBuildParams;
use lance_index::vector::pq::PQBuildParams;
use lance_index::vector::sq::builder::SQBuildParams;
use lance_linalg::distance::DistanceType;

use super::read::{Query, collect, split_scores};
use crate::columnar::schema::to_arrow;
use crate::trial::{Failure, Trial};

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
    let item = Arc::new(Field::new_list_field(to_arrow(shape.item), true));
    let values = numbers(vectors.flatten().copied(), shape.item)?;
    FixedSizeListArray::try_new(item, shape.dimension as i32, values, None)
}

fn or(value: Option<u32>, default: usize) -> usize {
    value.map_or(default, |it| it as usize)
}

fn ivf(op: &Index, shape: Shape) -> Result<IvfBuildParams, ArrowError> {
    let (options, streaming) = (&op.vector, op.vector.streaming);
    let layout = match options.partition_rows {
        Some(rows) => IvfBuildParams::with_target_partition_size(rows as usize),
        None if options.centroids.is_empty() => IvfBuildParams::new(or(op.size, 1)),
        None => IvfBuildParams {
            centroids: Some(Arc::new(vectors(options.centroids.iter(), shape)?)),
            ..IvfBuildParams::new(options.centroids.len())
        },
    };
    Ok(IvfBuildParams {
        sample_rate: or(options.sample_rate, layout.sample_rate),
        max_iters: or(options.iterations, layout.max_iters),
        streaming_sample_rate: streaming.map(|it| it.rate.into()),
        streaming_coreset_rate: streaming.and_then(|it| it.coreset).map(usize::from),
        streaming_refine_passes: streaming.map_or(0, |it| it.passes.into()),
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
        sample_rate: or(options.sample_rate, plain.sample_rate),
        max_iters: or(options.iterations, plain.max_iters),
        ..plain
    })
}

fn sq(options: &VectorOptions) -> SQBuildParams {
    let plain = SQBuildParams::default();
    SQBuildParams {
        sample_rate: or(options.sample_rate, plain.sample_rate),
        ..plain
    }
}

fn rq(options: &VectorOptions) -> RQBuildParams {
    let bits = options.rq_bits() as u8;
    match options.matrix {
        true => RQBuildParams::with_rotation_type(bits, RQRotationType::Matrix),
        false => RQBuildParams::new(bits),
    }
}

fn hnsw(options: &VectorOptions) -> HnswBuildParams {
    let plain = HnswBuildParams::default();
    HnswBuildParams {
        m: or(options.m, plain.m),
        ef_construction: or(options.ef_construction, plain.ef_construction),
        max_level: options.max_level.map_or(plain.max_level, |it| it as u16),
        ..plain
    }
}

fn params(op: &Index, shape: Shape) -> Result<VectorIndexParams, ArrowError> {
    use VectorIndexParams as Params;
    let (metric, ivf, options) = (distance_type(op.metric), ivf(op, shape)?, &op.vector);
    let mut params = match op.kind {
        IndexKind::IvfPq => Params::with_ivf_pq_params(metric, ivf, pq(options, shape)?),
        IndexKind::IvfSq => Params::with_ivf_sq_params(metric, ivf, sq(options)),
        IndexKind::IvfRq => Params::with_ivf_rq_params(metric, ivf, rq(options)),
        IndexKind::IvfHnswFlat => Params::ivf_hnsw(metric, ivf, hnsw(options)),
        IndexKind::IvfHnswPq => {
            Params::with_ivf_hnsw_pq_params(metric, ivf, hnsw(options), pq(options, shape)?)
        }
        IndexKind::IvfHnswSq => {
            Params::with_ivf_hnsw_sq_params(metric, ivf, hnsw(options), sq(options))
        }
        _ => Params::with_ivf_flat_params(metric, ivf),
    };
    if options.legacy {
        params.version(IndexFileVersion::Legacy);
    }
    Ok(params)
}

pub fn index_params(trial: &mut Trial, op: &Index) -> Result<VectorIndexParams, Failure> {
    let (_, shape) = locate(&trial.model.table, &op.column)?;
    Ok(params(op, shape).map_err(Mismatch::harness)?)
}

/// Lance converts 32-bit floats to the column's own width.
fn query(op: &Nearest, shape: Shape) -> Result<ArrayRef, ArrowError> {
    let item = match shape.is_binary() {
        true => shape.item,
        false => &Type::Float32,
    };
    match op.more.is_empty() {
        true => numbers(op.query.iter().copied(), item),
        false => Ok(Arc::new(vectors(op.vectors(), Shape { item, ..shape })?)),
    }
}

fn search(
    scanner: &mut Scanner,
    op: &Nearest,
    query: &ArrayRef,
    use_index: bool,
) -> lance::Result<()> {
    scanner
        .prefilter(!op.postfilter)
        .nearest(&op.column, query, op.k as usize)?
        .distance_metric(distance_type(op.metric))
        .distance_range(op.lower, op.upper)
        .use_index(use_index)
        .approx_mode(match op.approx {
            Approx::Normal => ApproxMode::Normal,
            Approx::Fast => ApproxMode::Fast,
            Approx::Accurate => ApproxMode::Accurate,
        });
    if let Some(count) = op.probes.count() {
        scanner.nprobes(count as usize);
    }
    if let Some(effort) = op.probes.effort() {
        scanner.search_effort(effort)?;
    }
    if let Some(factor) = op.refine {
        scanner.refine(factor);
    }
    if let Some(ef) = op.ef {
        scanner.ef(ef as usize);
    }
    if op.indexed_only && use_index {
        scanner.fast_search();
    }
    Ok(())
}

pub fn nearest(trial: &mut Trial, op: &Nearest) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let vector = query(op, locate(&table, &op.column)?.1).map_err(Mismatch::harness)?;
    let set_up = |scanner: &mut Scanner, use_index| search(scanner, op, &vector, use_index);
    let query = Query {
        filter: op.filter.as_ref(),
        searched: vec![&op.column],
    };
    query.ask(trial, &set_up, &|trial, scanner, is_indexed| {
        let mut answer = collect(trial, Check::Nearest, scanner)?;
        let distances = split_scores(Check::Nearest, &mut answer, "_distance")?;
        let distances = trial.sabotage.distances(distances);
        let check = match is_indexed {
            true => vector::indexed_nearest,
            false => vector::nearest,
        };
        Ok(check(&table, op, &answer, &distances)?)
    })
}
