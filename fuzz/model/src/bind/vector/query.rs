// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds nearest-neighbour queries, aimed at indexed columns and at distances that rows have.

use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};
use strum::IntoEnumIterator;

use crate::bind::Binder;
use crate::check::vector::distance::{check_vector, usable, vectors};
use crate::check::vector::ranking::Ranking;
use crate::op::Op;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::vector::{Approx, Metric, Nearest, Probes, Shape, has_graph, is_quantized};
use crate::swarm::one_of;
use crate::table::{Index, paths};
use crate::types::Field;

impl Binder<'_> {
    pub(in crate::bind) fn nearest(&mut self, op: Nearest) -> Op {
        let table = self.table();
        let field = self.column(&paths(&table.schema), |it| Shape::of(&it.ty).is_some());
        let Some((field, shape)) = field.as_ref().and_then(|it| Some((it, Shape::of(&it.ty)?)))
        else {
            return Op::Scan(self.plain_scan(op.filter));
        };
        // Lance takes a column's first index, and searches flat under any other metric.
        let index = table.indices_on(&field.name).find(|it| it.kind.is_vector());
        if index.is_none()
            && self.chance(0.7)
            && let Some(index) = self.any_vector_index(op.metric)
        {
            return index;
        }
        let metric = index.filter(|_| self.chance(0.93)).map(|it| it.metric);
        let mut op = Nearest {
            column: field.name.clone(),
            metric: self.metric_for(shape, metric.unwrap_or(op.metric)),
            postfilter: op.postfilter && op.filter.is_some(),
            filter: op.filter,
            k: op.k,
            ..Nearest::default()
        };
        op.query = self.query_vector(field, shape, op.metric);
        if self.chance(if shape.is_multi { 0.7 } else { 0.1 }) {
            let more = (0..self.rng.random_range(1..=2))
                .map(|_| self.query_vector(field, shape, op.metric));
            op.more = more.collect();
        }
        self.optional_filter(&mut op.filter);
        if self.chance(0.2) {
            self.distance_range(&mut op);
        }
        if let Some(index) = index {
            self.search_options(&mut op, index);
        }
        if self.wants_bad_request() {
            self.degenerate_search(&mut op);
        }
        Op::Nearest(op)
    }

    pub(in crate::bind) fn any_vector_index(&mut self, metric: Metric) -> Option<Op> {
        let mut kinds: Vec<_> = IndexKind::iter().filter(|it| it.is_vector()).collect();
        // Fewer columns suit RQ, and IVF_FLAT has the strongest oracle.
        kinds.extend([IndexKind::IvfRq, IndexKind::IvfFlat]);
        kinds.shuffle(self.rng);
        let like = CreateIndex {
            metric,
            ..CreateIndex::default()
        };
        kinds
            .into_iter()
            .find_map(|kind| self.index_of(kind, &like))
    }

    /// Often a vector that the column holds or once held, which a stale index would still find.
    pub(in crate::bind) fn query_vector(
        &mut self,
        field: &Field,
        shape: Shape,
        metric: Metric,
    ) -> Vec<f32> {
        let known = self.chance(0.5).then(|| self.known_value(field)).flatten();
        let known = known.and_then(|cell| usable(vectors(shape, &cell).first()?, metric));
        let known = known.map(|it| it.iter().map(|number| *number as f32).collect::<Vec<_>>());
        let known = known.filter(|it| check_vector(it, shape).is_ok());
        let mut vector = known.unwrap_or_else(|| self.point(shape));
        if metric == Metric::Cosine && vector.iter().all(|it| *it == 0.0) {
            vector[0] = 1.0;
        }
        vector
    }

    /// Bounds at or just beside the distances of rows.
    fn distance_range(&mut self, op: &mut Nearest) {
        let table = self.table();
        let whole = Nearest {
            filter: None,
            ..op.clone()
        };
        let rankings = Ranking::all(&table, &whole, false).unwrap_or_default();
        let candidates = rankings.iter().flat_map(|it| it.candidates.iter().take(20));
        let distances: Vec<_> = candidates.filter_map(|it| it.truth).collect();
        let mut bounds = [0.0; 2].map(|none: f32| {
            let distance = distances
                .choose(self.rng)
                .map_or(none, |it| it.value as f32);
            distance + one_of(self.rng, &[0.0, 0.0, 0.125, -0.125])
        });
        if !self.wants_bad_request() {
            bounds.sort_by(f32::total_cmp);
        }
        let [lower, upper] = bounds.map(Some);
        (op.lower, op.upper) = one_of(self.rng, &[(lower, None), (None, upper), (lower, upper)]);
    }

    fn search_options(&mut self, op: &mut Nearest, index: &Index) {
        use Probes::*;
        let effort = Effort(one_of(self.rng, &[0, 0, 25, 75, 100]));
        let only = Only(one_of(self.rng, &[1, 1, 2, 3]));
        op.probes = one_of(self.rng, &[All, All, All, All, Auto, effort, only]);
        // To refine every row makes a quantized index exact.
        let all = (self.model.table.rows.len() as u32 * 3)
            .div_ceil(op.k.max(1))
            .max(1);
        let rate = if is_quantized(index.kind) { 0.6 } else { 0.2 };
        op.refine = self.now_and_then(rate, &[1, 2, all, all, all]);
        if has_graph(index.kind) {
            let fetched = op.fetched().min(1 << 20) as u32;
            op.ef = self.now_and_then(0.3, &[fetched, fetched + 1, fetched * 10]);
        }
        if has_graph(index.kind) || index.kind == IndexKind::IvfRq {
            use Approx::*;
            op.approx = one_of(self.rng, &[Normal, Normal, Fast, Accurate]);
        }
        op.indexed_only = self.chance(0.07);
    }

    /// Sets one option to zero, one or a huge value.
    fn degenerate_search(&mut self, op: &mut Nearest) {
        let value = one_of(self.rng, &[0, 0, 1, 1_000_000, u32::MAX]);
        match self.rng.random_range(0..5) {
            0 => op.k = value,
            1 => op.probes = Probes::Only(value),
            2 => op.probes = Probes::Effort(value.min(u8::MAX.into()) as u8),
            3 => op.refine = Some(value),
            _ => op.ef = Some(value),
        }
    }
}
