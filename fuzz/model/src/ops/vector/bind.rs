// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws the options of a vector index, so that a few dozen rows are enough to train it, and draws
//! searches of it.

use strum::IntoEnumIterator;

use super::ranking::{Ranking, locate_vectors};
use super::{Approx, MOST_FLAT_PARTITIONS, Nearest, Probes};
use crate::eval::distance::{Metric, Shape, check_vector, usable, vectors};
use crate::ops::index::CreateIndex;
use crate::ops::prelude::*;
use crate::state::index::{Streaming, VectorOptions};

/// With more rows than this, Lance's default effort in training would take seconds.
const MANY_ROWS: usize = 400;

impl Binder<'_> {
    /// Fits the size, the metric and the options to the op's kind and column.
    pub(crate) fn vector_index(&mut self, op: &mut CreateIndex) {
        let table = self.table();
        let Ok((_, shape)) = locate_vectors(&table, &op.column) else {
            return;
        };
        let cells = table.cells(&op.column);
        let stored = cells.flat_map(|cell| vectors(shape, cell)).count();
        op.metric = match shape.is_multi && !self.wants_bad_request() {
            true => Metric::Cosine,
            false => self.metric_for(shape, op.metric),
        };
        op.vector = VectorOptions::default();
        if op.kind.has_codebook() {
            self.product_quantizer(&mut op.vector, shape, stored);
            let may_be_legacy = op.segments.is_none() || self.wants_bad_request();
            let is_legacy = op.kind == IndexKind::IvfPq && may_be_legacy && self.chance(0.2);
            op.vector.version = is_legacy.into();
        } else if op.kind == IndexKind::IvfRq {
            op.vector.num_bits = self.now_and_then(0.7, &[1, 1, 2, 3, 4, 6, 7, 8, 9]);
            op.vector.rotation_type = self.chance(0.25).into();
        }
        if op.kind.has_graph() && (stored > MANY_ROWS || self.chance(0.8)) {
            op.vector.m = Some(one_of(self.rng, &[4, 4, 5, 8]));
            op.vector.ef_construction = Some(one_of(self.rng, &[8, 8, 20]));
            op.vector.max_level = self.now_and_then(0.3, &[1, 2, 255]);
        }
        self.partitions(op, shape, stored);
        if self.wants_bad_request() {
            self.degenerate_option(op, stored);
        } else if op.vector.centroids.is_empty() && self.chance(0.15) {
            self.streaming(op, stored);
        }
    }

    fn streaming(&mut self, op: &mut CreateIndex, stored: usize) {
        let (rate, steps) = one_of(self.rng, &[(1, 2), (1, 2), (2, 2), (1, 3)]);
        let sample_rate = u32::from(rate) * steps;
        let many = MOST_FLAT_PARTITIONS + 1;
        let has_coreset = stored >= (many * sample_rate) as usize && op.segments.is_none();
        if has_coreset {
            (op.num_partitions, op.vector.target_partition_size) = (Some(many), None);
        }
        let coreset = match self.wants_bad_request() {
            true => Some(one_of(self.rng, &[0, u8::MAX])),
            false => one_of(self.rng, &[None, Some(1), Some(2)]).filter(|_| has_coreset),
        };
        op.vector.sample_rate = Some(sample_rate);
        op.vector.streaming = Some(Streaming {
            sample_rate: rate,
            coreset_rate: coreset,
            refine_passes: (has_coreset && self.chance(0.5)).into(),
        });
    }

    fn partitions(&mut self, op: &mut CreateIndex, shape: Shape, stored: usize) {
        let count = one_of(self.rng, &[1, 2, 2, 3, 4, 7]);
        let options = &mut op.vector;
        op.num_partitions = None;
        // Segments merge only if they share their centroids and their codebook.
        let is_shared = op.segments.is_some() && self.chance(0.8);
        options.codebook |= is_shared && op.kind.has_codebook();
        if options.codebook || is_shared || self.chance(0.3) {
            options.centroids = (0..count).map(|_| self.point(shape)).collect();
            return;
        }
        // Optimizing splits and joins partitions that stray from their target.
        let least = (stored / 16).max(1) as u32;
        let factor = self.now_and_then(0.25, &[1, 2, 4, 8]);
        options.target_partition_size = factor.map(|factor| factor * least);
        op.num_partitions = (count > 1 && options.target_partition_size.is_none()).then_some(count);
        // PQ gets only as many partitions as have a full sample each.
        let rate = if op.kind.has_codebook() { 0.7 } else { 0.2 };
        options.sample_rate = self.now_and_then(rate, &[1, 2, 4, 8]);
        let rate = if stored > MANY_ROWS { 1.0 } else { 0.5 };
        options.max_iters = self.now_and_then(rate, &[1, 2, 5]);
    }

    /// An index that lacks the vectors to train its codebook stays empty, so most get one.
    fn product_quantizer(&mut self, options: &mut VectorOptions, shape: Shape, stored: usize) {
        let rate = if stored < 256 { 0.75 } else { 0.4 };
        let is_narrow = shape.dimension.is_multiple_of(2) && self.chance(rate);
        let fits = |parts: &u32| {
            shape.dimension.is_multiple_of(*parts as usize) && !(is_narrow && *parts == 1)
        };
        let divisors: Vec<_> = [1, 2, 4, 8].into_iter().filter(fits).collect();
        options.num_bits = is_narrow.then_some(4);
        options.num_sub_vectors = self.now_and_then(0.8, &divisors);
        let can_train = stored >= 1 << options.pq_bits();
        options.codebook = self.chance(if can_train { 0.15 } else { 0.8 });
    }

    /// Sets one option to zero, one or a huge value.
    fn degenerate_option(&mut self, op: &mut CreateIndex, stored: usize) {
        let (options, kind) = (&mut op.vector, op.kind);
        let huge = if stored > MANY_ROWS { 1 } else { u32::MAX };
        let value = Some(one_of(self.rng, &[0, 1, huge]));
        let byte = value.map(|value| value.min(u8::MAX.into()));
        let may_resize = options.centroids.is_empty() && stored <= MANY_ROWS;
        let count = byte.filter(|count| *count > 0);
        match self.rng.random_range(0..9) {
            0 if may_resize => (op.num_partitions, options.target_partition_size) = (None, value),
            1 if may_resize => (op.num_partitions, options.target_partition_size) = (count, None),
            2 => options.max_iters = byte,
            3 if kind == IndexKind::IvfRq || (kind.has_codebook() && !options.codebook) => {
                options.num_bits = byte;
            }
            4 if kind.has_codebook() => options.num_sub_vectors = value,
            5 if kind.has_graph() => options.m = value,
            6 if kind.has_graph() => options.ef_construction = value,
            7 if kind.has_graph() => options.max_level = byte,
            _ => options.sample_rate = value,
        }
    }

    pub(super) fn nearest(&mut self, op: Nearest) -> Op {
        let table = self.table();
        let has_vectors = |field: &Field| Shape::of(&field.ty).is_some();
        let field = self.column(&paths(&table.schema), has_vectors);
        let shape = field.as_ref().and_then(|field| Shape::of(&field.ty));
        let Some((field, shape)) = field.as_ref().zip(shape) else {
            return self.plain_scan(op.filter);
        };
        // Lance takes a column's first index, and searches flat under any other metric.
        let index = (table.indices_on(&field.name)).find(|index| index.kind.is_vector());
        if index.is_none()
            && self.chance(0.7)
            && let Some(index) = self.any_vector_index(op.metric)
        {
            return index;
        }
        let followed = index.filter(|_| self.chance(0.93));
        let mut op = Nearest {
            column: field.name.clone(),
            metric: self.metric_for(shape, followed.map_or(op.metric, |index| index.metric)),
            prefilter: op.prefilter || op.filter.is_none(),
            filter: op.filter,
            k: op.k,
            ..Nearest::default()
        };
        op.query = self.query_vector(field, shape, op.metric);
        if self.chance(if shape.is_multi { 0.7 } else { 0.1 }) {
            for _ in 0..self.rng.random_range(1..=2) {
                (op.more_queries).push(self.query_vector(field, shape, op.metric));
            }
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

    pub(crate) fn any_vector_index(&mut self, metric: Metric) -> Option<Op> {
        let mut kinds: Vec<_> = IndexKind::iter().filter(|kind| kind.is_vector()).collect();
        // Fewer columns suit RQ, and IVF_FLAT has the strongest oracle.
        kinds.extend([IndexKind::IvfRq, IndexKind::IvfFlat]);
        kinds.shuffle(self.rng);
        let like = CreateIndex {
            metric,
            ..CreateIndex::default()
        };
        kinds.iter().find_map(|kind| self.index_of(*kind, &like))
    }

    /// Often a vector that is or was in the column, which a stale index would still find.
    pub(crate) fn query_vector(&mut self, field: &Field, shape: Shape, metric: Metric) -> Vec<f32> {
        let known = self.chance(0.5).then(|| self.known_value(field)).flatten();
        let known = known.and_then(|cell| usable(vectors(shape, &cell).first()?, metric));
        let known = known.map(|vector| vector.iter().map(|number| *number as f32).collect_vec());
        let known = known.filter(|vector| check_vector(vector, shape).is_ok());
        let mut vector = known.unwrap_or_else(|| self.point(shape));
        if metric == Metric::Cosine && vector.iter().all(|number| *number == 0.0) {
            vector[0] = 1.0;
        }
        vector
    }

    /// Bounds at or just beside the distances of rows.
    fn distance_range(&mut self, op: &mut Nearest) {
        let (table, mut unfiltered) = (self.table(), op.clone());
        unfiltered.filter = None;
        let rankings = Ranking::all(&table, &unfiltered, false).unwrap_or_default();
        let candidates = (rankings.iter()).flat_map(|ranking| ranking.candidates.iter().take(20));
        let distances =
            Vec::from_iter(candidates.filter_map(|near| Some(near.truth?.value as f32)));
        let mut bounds = [(); 2].map(|()| {
            let distance = distances.choose(self.rng).unwrap_or(&0.0);
            distance + one_of(self.rng, &[0.0, 0.0, 0.125, -0.125])
        });
        if !self.wants_bad_request() {
            bounds.sort_by(f32::total_cmp);
        }
        let [lower, upper] = bounds.map(Some);
        (op.lower_bound, op.upper_bound) =
            one_of(self.rng, &[(lower, None), (None, upper), (lower, upper)]);
    }

    fn search_options(&mut self, op: &mut Nearest, index: &Index) {
        use Probes::*;
        let effort = Effort(one_of(self.rng, &[0, 0, 25, 75, 100]));
        let only = Only(one_of(self.rng, &[1, 1, 2, 3]));
        op.nprobes = one_of(self.rng, &[All, All, All, All, Auto, effort, only]);
        // To refine every row makes a quantized index exact.
        let rows = self.model.table.rows.len() as u32;
        let all = (rows * 3).div_ceil(op.k.max(1)).max(1);
        let rate = if index.kind.is_quantized() { 0.6 } else { 0.2 };
        op.refine_factor = self.now_and_then(rate, &[1, 2, all, all, all]);
        if index.kind.has_graph() {
            let fetched = op.fetched().min(1 << 20) as u32;
            op.ef = self.now_and_then(0.3, &[fetched, fetched + 1, fetched * 10]);
        }
        if index.kind.has_graph() || index.kind == IndexKind::IvfRq {
            use Approx::*;
            op.approx_mode = one_of(self.rng, &[Normal, Normal, Fast, Accurate]);
        }
        op.fast_search = self.chance(0.07);
    }

    /// Sets one option to zero, one or a huge value.
    fn degenerate_search(&mut self, op: &mut Nearest) {
        let value = one_of(self.rng, &[0, 0, 1, 1_000_000, u32::MAX]);
        match self.rng.random_range(0..5) {
            0 => op.k = value,
            1 => op.nprobes = Probes::Only(value),
            2 => op.nprobes = Probes::Effort(value.min(u8::MAX.into()) as u8),
            3 => op.refine_factor = Some(value),
            _ => op.ef = Some(value),
        }
    }
}
