// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer vector indices and searches.

use super::{each, resets, thinned};
use crate::op::Op;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::vector::{Nearest, Probes, VectorOptions};
use crate::table::Table;

pub fn index(op: &CreateIndex) -> Vec<CreateIndex> {
    if !op.kind.is_vector() {
        return Vec::new();
    }
    let own = &op.vector;
    let graphless = VectorOptions {
        m: None,
        ef_construction: None,
        max_level: None,
        ..own.clone()
    };
    let flat = VectorOptions {
        bits: None,
        sub_vectors: None,
        codebook: false,
        matrix: false,
        legacy: false,
        ..graphless.clone()
    };
    let mut variants = vec![(IndexKind::IvfFlat, flat)];
    match op.kind {
        IndexKind::IvfHnswPq => variants.push((IndexKind::IvfPq, graphless.clone())),
        IndexKind::IvfHnswSq => variants.push((IndexKind::IvfSq, graphless.clone())),
        _ => {}
    }
    let mut options = vec![VectorOptions::default(), graphless];
    options.extend(resets!(
        own,
        centroids,
        partition_rows,
        sample_rate,
        iterations,
        bits,
        sub_vectors,
        codebook,
        m,
        ef_construction,
        max_level,
        streaming,
        matrix,
        legacy
    ));
    options.extend(thinned(&own.centroids).map(|centroids| VectorOptions {
        centroids,
        ..own.clone()
    }));
    variants.extend(options.into_iter().map(|it| (op.kind, it)));
    let index = |(kind, vector)| CreateIndex {
        kind,
        vector,
        ..op.clone()
    };
    variants.into_iter().map(index).collect()
}

pub fn nearest(op: &Nearest, _: &Table) -> Vec<Op> {
    let mut variants = resets!(
        op,
        postfilter,
        filter,
        more,
        lower,
        upper,
        probes,
        refine,
        ef,
        approx,
        indexed_only,
        metric
    );
    let mut vary = |edit: &dyn Fn(&mut Nearest)| {
        let mut copy = op.clone();
        edit(&mut copy);
        variants.push(copy);
    };
    if op.probes.is_adaptive() {
        vary(&|it| it.probes = Probes::Auto);
    }
    for k in [1, 10].into_iter().filter(|k| *k < op.k) {
        vary(&|it| it.k = k);
    }
    if op.more.len() > 1 {
        vary(&|it| it.more.truncate(1));
    }
    each(Op::Nearest, variants)
}
