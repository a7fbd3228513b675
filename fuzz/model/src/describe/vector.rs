// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches in words.

use itertools::Itertools;

use super::{filter, flag, number, options};
use crate::expect::Misfit;
use crate::op::index::CreateIndex;
use crate::op::vector::{Approx, Nearest, Probes};
use crate::table::Table;

pub fn index_options(op: &CreateIndex) -> Vec<Option<String>> {
    let (options, streaming) = (&op.vector, op.vector.streaming);
    vec![
        number("partitions", op.size),
        Some(format!("{:?}", op.metric)),
        (!options.centroids.is_empty()).then(|| format!("centroids = {:?}", options.centroids)),
        number("rows per partition", options.partition_rows),
        number("sample rate", options.sample_rate),
        number("iterations", options.iterations),
        number("bits", options.bits),
        number("sub-vectors", options.sub_vectors),
        flag("given codebook", options.codebook),
        number("m", options.m),
        number("ef_construction", options.ef_construction),
        number("max_level", options.max_level),
        number("streaming sample rate", streaming.map(|it| it.rate.into())),
        number(
            "coreset rate",
            streaming.and_then(|it| it.coreset).map(Into::into),
        ),
        number(
            "refine passes",
            streaming.map(|it| it.passes.into()).filter(|it| *it > 0),
        ),
        flag("matrix rotation", options.matrix),
        flag("legacy format", options.legacy),
    ]
}

pub fn nearest(op: &Nearest, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let probes = match op.probes {
        Probes::All => None,
        Probes::Auto => Some("default probing".to_owned()),
        Probes::Effort(percent) => Some(format!("search effort = {percent}%")),
        Probes::Only(count) => number("probes", Some(count)),
    };
    let options = options([
        flag("postfilter", op.postfilter),
        op.lower.map(|it| format!("distance >= {it}")),
        op.upper.map(|it| format!("distance < {it}")),
        probes,
        number("refine", op.refine),
        number("ef", op.ef),
        flag("fast mode", op.approx == Approx::Fast),
        flag("accurate mode", op.approx == Approx::Accurate),
        flag("indexed rows only", op.indexed_only),
    ]);
    Ok(format!(
        "SELECT the {} nearest to {:?} in {} by {:?}{only}{options}",
        op.k,
        op.vectors().format(" and "),
        op.column,
        op.metric
    ))
}
