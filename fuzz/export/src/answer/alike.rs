// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What may be asserted of searches for near duplicates.

use itertools::Itertools;
use lance_fuzz_model::check::alike::pairs::{TWIN_DISTANCE, index_of, is_finite};
use lance_fuzz_model::check::vector::distance::{distance, usable};
use lance_fuzz_model::check::vector::ranking::locate;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::alike::Duplicates;
use lance_fuzz_model::op::vector::{Metric, is_quantized};
use lance_fuzz_model::types::{Field, Name};
use lance_fuzz_model::value::Row;

use crate::plan::Step;

pub struct Paired {
    pub index: Name,
    pub field: Field,
    /// The distinct vectors that have distances, each as a row.
    pub vectors: Vec<Row>,
    /// Two positions among them, the lesser first, and the bounds on their distance.
    pub bounds: Vec<(usize, usize, f32, f32)>,
    /// Each two of them that share a partition are a pair.
    pub is_complete: bool,
}

pub fn paired(step: &Step, op: &Duplicates) -> Result<Paired, Misfit> {
    let table = &step.before;
    let (index, (place, shape)) = (index_of(table, &op.column)?, locate(table, &op.column)?);
    let cells = table.cells(&op.column).sorted().dedup();
    let vectors = cells
        .filter_map(|it| Some((it, usable(it, index.metric)?)))
        .collect_vec();
    let is_complete = is_finite(table, index);
    let bound = |(a, b): (usize, usize)| match is_quantized(index.kind) {
        true => (a == b && is_complete && index.metric == Metric::L2).then_some((
            a,
            b,
            -TWIN_DISTANCE as f32,
            TWIN_DISTANCE as f32,
        )),
        false => distance(
            shape,
            index.metric,
            std::slice::from_ref(&vectors[a].1),
            vectors[b].0,
        )
        .map(|it| (a, b, it.least() as f32, it.most() as f32)),
    };
    let pairs = (0..vectors.len()).flat_map(|b| (0..=b).map(move |a| (a, b)));
    Ok(Paired {
        index: index.name.clone(),
        field: place.field.clone(),
        bounds: pairs.filter_map(bound).collect(),
        vectors: vectors.iter().map(|it| vec![it.0.clone()]).collect(),
        is_complete,
    })
}
