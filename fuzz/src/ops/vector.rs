// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and nearest neighbours.

use arrow::array::Float32Array;
use lance::dataset::scanner::Scanner;
use lance::index::vector::VectorIndexParams;
use lance_fuzz_model::check::vector;
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::op::vector::{Metric, Nearest};
use lance_fuzz_model::table::Index;
use lance_linalg::distance::DistanceType;

use super::read::{Query, collect, split_scores};
use crate::trial::{Failure, Trial};

/// More than any index of a case has, which makes an IVF_FLAT search exact.
const EVERY_PARTITION: usize = 1 << 16;

fn distance_type(metric: Metric) -> DistanceType {
    match metric {
        Metric::L2 => DistanceType::L2,
        Metric::Cosine => DistanceType::Cosine,
        Metric::Dot => DistanceType::Dot,
    }
}

pub fn index_params(_: &mut Trial, op: &Index) -> Result<VectorIndexParams, Failure> {
    Ok(VectorIndexParams::ivf_flat(
        op.size.unwrap_or(1) as usize,
        distance_type(op.metric),
    ))
}

/// Whether the plan searches the index.
pub fn is_used(plan: &str, index: &Index) -> bool {
    plan.contains(&format!("ANNSubIndex: name={},", index.name))
}

pub fn nearest(trial: &mut Trial, op: &Nearest) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, use_index| {
        scanner
            .prefilter(true)
            .nearest(
                &op.column,
                &Float32Array::from(op.query.clone()),
                op.k as usize,
            )?
            .distance_metric(distance_type(op.metric))
            .nprobes(EVERY_PARTITION)
            .use_index(use_index);
        Ok(())
    };
    let query = Query {
        filter: op.filter.as_ref(),
        searched: vec![&op.column],
    };
    query.ask(trial, &set_up, &|trial, scanner, _| {
        let mut answer = collect(trial, Check::Nearest, scanner)?;
        let distances = split_scores(Check::Nearest, &mut answer, "_distance")?;
        let distances = trial.sabotage.distances(distances);
        Ok(vector::nearest(
            &trial.model.table,
            op,
            &answer,
            &distances,
        )?)
    })
}
