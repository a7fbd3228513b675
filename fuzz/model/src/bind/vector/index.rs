// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws the options of a vector index, so that a few dozen rows are enough to train it.

use rand::Rng as _;

use crate::bind::Binder;
use crate::check::vector::distance::vectors;
use crate::check::vector::ranking::locate;
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::vector::{
    MOST_FLAT_PARTITIONS, Metric, Shape, Streaming, VectorOptions, has_codebook, has_graph,
};
use crate::swarm::one_of;

/// With more rows than this, Lance's default effort in training would take seconds.
const MANY_ROWS: usize = 400;

impl Binder<'_> {
    /// Fits the size, the metric and the options to the op's kind and column.
    pub(in crate::bind) fn vector_index(&mut self, op: &mut CreateIndex) {
        let table = self.table();
        let Ok((_, shape)) = locate(&table, &op.column) else {
            return;
        };
        let held = table.cells(&op.column).flat_map(|it| vectors(shape, it));
        let held = held.count();
        op.metric = match shape.is_multi && !self.wants_bad_request() {
            true => Metric::Cosine,
            false => self.metric_for(shape, op.metric),
        };
        op.vector = VectorOptions::default();
        if has_codebook(op.kind) {
            self.product_quantizer(&mut op.vector, shape, held);
            let may_be_legacy = op.segments.is_none() || self.wants_bad_request();
            op.vector.legacy = op.kind == IndexKind::IvfPq && may_be_legacy && self.chance(0.2);
        } else if op.kind == IndexKind::IvfRq {
            op.vector.bits = self.now_and_then(0.7, &[1, 1, 2, 3, 4, 6, 7, 8, 9]);
            op.vector.matrix = self.chance(0.25);
        }
        if has_graph(op.kind) && (held > MANY_ROWS || self.chance(0.8)) {
            op.vector.m = Some(one_of(self.rng, &[4, 4, 5, 8]));
            op.vector.ef_construction = Some(one_of(self.rng, &[8, 8, 20]));
            op.vector.max_level = self.now_and_then(0.3, &[1, 2, 255]);
        }
        self.partitions(op, shape, held);
        if self.wants_bad_request() {
            self.degenerate_option(op, held);
        } else if op.vector.centroids.is_empty() && self.chance(0.15) {
            self.streaming(op, held);
        }
    }

    fn streaming(&mut self, op: &mut CreateIndex, held: usize) {
        let (rate, steps) = one_of(self.rng, &[(1, 2), (1, 2), (2, 2), (1, 3)]);
        let sample_rate = u32::from(rate) * steps;
        let many = MOST_FLAT_PARTITIONS + 1;
        let has_coreset = held >= (many * sample_rate) as usize && op.segments.is_none();
        if has_coreset {
            (op.size, op.vector.partition_rows) = (Some(many), None);
        }
        let coreset = match self.wants_bad_request() {
            true => Some(one_of(self.rng, &[0, u8::MAX])),
            false => one_of(self.rng, &[None, Some(1), Some(2)]).filter(|_| has_coreset),
        };
        op.vector.sample_rate = Some(sample_rate);
        op.vector.streaming = Some(Streaming {
            rate,
            coreset,
            passes: (has_coreset && self.chance(0.5)).into(),
        });
    }

    fn partitions(&mut self, op: &mut CreateIndex, shape: Shape, held: usize) {
        let count = one_of(self.rng, &[1, 2, 2, 3, 4, 7]);
        let options = &mut op.vector;
        op.size = None;
        // Segments merge only if they share their centroids and their codebook.
        let is_shared = op.segments.is_some() && self.chance(0.8);
        options.codebook |= is_shared && has_codebook(op.kind);
        if options.codebook || is_shared || self.chance(0.3) {
            options.centroids = (0..count).map(|_| self.point(shape)).collect();
            return;
        }
        // Optimizing splits and joins partitions that stray from their target.
        let least = (held / 16).max(1) as u32;
        options.partition_rows = self.now_and_then(0.25, &[1, 2, 4, 8]).map(|it| it * least);
        op.size = (count > 1 && options.partition_rows.is_none()).then_some(count);
        // PQ gets only as many partitions as have a full sample each.
        let rate = if has_codebook(op.kind) { 0.7 } else { 0.2 };
        options.sample_rate = self.now_and_then(rate, &[1, 2, 4, 8]);
        let rate = if held > MANY_ROWS { 1.0 } else { 0.5 };
        options.iterations = self.now_and_then(rate, &[1, 2, 5]);
    }

    /// An index that lacks the vectors to train its codebook stays empty, so most get one.
    fn product_quantizer(&mut self, options: &mut VectorOptions, shape: Shape, held: usize) {
        let is_narrow =
            shape.dimension.is_multiple_of(2) && self.chance(if held < 256 { 0.75 } else { 0.4 });
        let fits = |parts: &u32| {
            shape.dimension.is_multiple_of(*parts as usize) && !(is_narrow && *parts == 1)
        };
        let divisors: Vec<_> = [1, 2, 4, 8].into_iter().filter(fits).collect();
        options.bits = is_narrow.then_some(4);
        options.sub_vectors = self.now_and_then(0.8, &divisors);
        let can_train = held >= 1 << options.pq_bits();
        options.codebook = self.chance(if can_train { 0.15 } else { 0.8 });
    }

    /// Sets one option to zero, one or a huge value.
    fn degenerate_option(&mut self, op: &mut CreateIndex, held: usize) {
        let (options, kind) = (&mut op.vector, op.kind);
        let huge = if held > MANY_ROWS { 1 } else { u32::MAX };
        let value = Some(one_of(self.rng, &[0, 1, huge]));
        let byte = value.map(|it| it.min(u8::MAX.into()));
        let is_trained = options.centroids.is_empty();
        match self.rng.random_range(0..9) {
            0 if is_trained && held <= MANY_ROWS => {
                (op.size, options.partition_rows) = (None, value);
            }
            1 if is_trained && held <= MANY_ROWS => {
                (op.size, options.partition_rows) = (byte.filter(|it| *it > 0), None);
            }
            2 => options.iterations = byte,
            3 if kind == IndexKind::IvfRq || (has_codebook(kind) && !options.codebook) => {
                options.bits = byte;
            }
            4 if has_codebook(kind) => options.sub_vectors = value,
            5 if has_graph(kind) => options.m = value,
            6 if has_graph(kind) => options.ef_construction = value,
            7 if has_graph(kind) => options.max_level = byte,
            _ => options.sample_rate = value,
        }
    }
}
