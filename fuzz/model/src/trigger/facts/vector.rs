// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of vector indices and searches.

use super::Summary;
use crate::check::vector::promise::{Promise, answering};
use crate::check::vector::ranking::locate;
use crate::op::index::CreateIndex;
use crate::op::vector::{Approx, MOST_FLAT_PARTITIONS, Metric, Nearest, Probes};
use crate::table::Table;

/// Too many to reserve memory for.
const HUGE: u32 = 1 << 24;

impl Summary {
    fn metric(&mut self, metric: Metric) {
        self.note(&format!("{metric:?}"), metric != Metric::L2);
    }

    /// That the option is set, or better, that it is degenerate.
    fn vector_option(&mut self, name: &str, value: Option<u32>) {
        self.note(name, value.is_some());
        self.note(&format!("zero {name}"), value == Some(0));
        self.note(&format!("huge {name}"), value >= Some(HUGE));
    }

    pub(super) fn vector_index(&mut self, op: &CreateIndex) {
        let options = &op.vector;
        self.metric(op.metric);
        self.note("given centroids", !options.centroids.is_empty());
        self.note("given codebook", options.codebook);
        self.note("4 bits", options.bits == Some(4));
        self.note("matrix rotation", options.matrix);
        self.note("legacy format", options.legacy);
        if let Some(streaming) = options.streaming {
            self.note("streaming", true);
            self.note("coreset", op.size > Some(MOST_FLAT_PARTITIONS));
            self.note("refine passes", streaming.passes > 0);
        }
        for (name, value) in [
            ("partition rows", options.partition_rows),
            ("sample rate", options.sample_rate),
            ("iterations", options.iterations),
            ("bits", options.bits),
            ("sub-vectors", options.sub_vectors),
            ("graph edges", options.m),
            ("ef_construction", options.ef_construction),
            ("graph levels", options.max_level),
        ] {
            self.vector_option(name, value);
        }
    }

    pub(super) fn nearest(&mut self, op: &Nearest, table: &Table) {
        self.on(&op.column, ["searched"]);
        self.metric(op.metric);
        if let Ok((place, shape)) = locate(table, &op.column) {
            let is_unscored = op.probes.is_adaptive()
                && Promise::of_indices(table, op, &place, shape).may_not_score;
            self.imply("may return rows unscored", is_unscored);
            self.imply(&format!("{} vectors", shape.item), true);
            self.note("multivector", shape.is_multi);
            self.note("several query vectors", !op.more.is_empty());
            self.imply("batch of queries", op.is_batch(shape));
        }
        self.note("nested vector", op.column.is_nested());
        self.imply(
            "through a vector index",
            answering(table, op).next().is_some(),
        );
        self.imply("vector prefilter", op.filter.is_some() && !op.postfilter);
        self.note("vector postfilter", op.postfilter);
        self.note("distance range", op.has_range());
        self.imply("lower bound", op.lower.is_some());
        self.imply("upper bound", op.upper.is_some());
        self.imply("k of 1", op.k == 1);
        self.note("zero k", op.k == 0);
        self.note("huge k", op.fetched() >= HUGE.into());
        self.note("adaptive probes", op.probes.is_adaptive());
        self.note("search effort", op.probes.effort().is_some());
        self.vector_option(
            "probes",
            op.probes.count().filter(|_| op.probes != Probes::All),
        );
        self.vector_option("refine", op.refine);
        self.vector_option("ef", op.ef);
        self.note("fast mode", op.approx == Approx::Fast);
        self.note("accurate mode", op.approx == Approx::Accurate);
        self.note("indexed vectors only", op.indexed_only);
    }
}
