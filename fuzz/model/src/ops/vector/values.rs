// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws vector columns and their values.

use crate::eval::distance::{Metric, Shape};
use crate::ops::prelude::*;

/// Exact in every float type, so that distances tie exactly where they tie at all.
const COORDINATES: [f32; 9] = [0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, -3.0, 8.0];

const BYTES: [f32; 7] = [0.0, 0.0, 1.0, 3.0, 15.0, 128.0, 255.0];

/// RQ needs a multiple of 8, PQ at 4 bits an even number, and the odd ones leave SIMD a remainder.
const DIMENSIONS: [u16; 12] = [1, 2, 2, 3, 4, 4, 8, 8, 8, 8, 16, 17];

impl Binder<'_> {
    /// A vector, a multivector, or a struct that has a vector. It suits the case's main index kind.
    pub(crate) fn vector_type(&mut self) -> Type {
        use Type::*;
        let items = [Float16, Float32, Float32, Float32, Float64, UInt8];
        let chain = self.swarm.chain.filter(|kind| kind.is_vector());
        let vector = loop {
            let item = one_of(self.rng, &items);
            let vector = FixedSizeList(item.into(), one_of(self.rng, &DIMENSIONS));
            if chain.is_none_or(|kind| kind.suits(&vector)) {
                break vector;
            }
        };
        match self.rng.random_range(0..8) {
            0 => List(vector.into()),
            1 => Struct(vec![Field::new("n", Int32), Field::new("v", vector)]),
            _ => vector,
        }
    }

    /// If the type is one of vectors, mostly one with well-defined distances. An odd vector
    /// weakens what may be asked of a quantized index, so most cases have none.
    pub(crate) fn vector_value(&mut self, ty: &Type) -> Option<Value> {
        let shape = Shape::of(ty)?;
        let is_odd = self.swarm.has("odd vectors", 0.3) && self.chance(0.1);
        if is_odd && (shape.is_multi || self.chance(0.4)) {
            return None;
        }
        if let Type::List(vector) = ty {
            let count = self.rng.random_range(1..=3);
            let vectors = (0..count).map(|_| self.value(vector));
            return Some(Value::List(vectors.collect()));
        }
        let element = |number: f32| match shape.is_binary() {
            true => Value::Int(number as i128),
            false => Value::float(number.into()),
        };
        let mut elements: Vec<_> = self.point(shape).into_iter().map(element).collect();
        if is_odd {
            let [nan, infinity] = [f64::NAN, f64::INFINITY].map(Value::float);
            let odd = [Value::Null, nan, infinity];
            let kinds = if shape.is_binary() { 1 } else { odd.len() };
            elements[self.rng.random_range(0..shape.dimension)] = one_of(self.rng, &odd[..kinds]);
        }
        Some(Value::List(elements))
    }

    /// From a few coordinates, so that distances tie, or from many, so that an index can err.
    pub(crate) fn point(&mut self, shape: Shape) -> Vec<f32> {
        let is_scattered = self.swarm.has("scattered vectors", 0.4);
        let coordinate = |_| match (is_scattered, shape.is_binary()) {
            (false, false) => one_of(self.rng, &COORDINATES),
            (false, true) => one_of(self.rng, &BYTES),
            (true, false) => f32::from(self.rng.random_range(-32_i8..=32)) / 4.0,
            (true, true) => f32::from(self.rng.random::<u8>()),
        };
        (0..shape.dimension).map(coordinate).collect()
    }

    /// This metric if it suits the vectors or the request is to be bad, and else one that suits.
    pub(crate) fn metric_for(&mut self, shape: Shape, metric: Metric) -> Metric {
        let is_kept = shape.has_metric(metric) || (self.wants_bad_request() && self.chance(0.3));
        match shape.is_binary() {
            _ if is_kept => metric,
            true => Metric::Hamming,
            false => one_of(self.rng, &[Metric::L2, Metric::Cosine, Metric::Dot]),
        }
    }

    pub(crate) fn now_and_then(&mut self, probability: f64, values: &[u32]) -> Option<u32> {
        self.chance(probability).then(|| one_of(self.rng, values))
    }
}
