// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! True distances, by brute force.
//!
//! Lance promises nothing about a vector with a NULL, non-finite or overflowing element, or about
//! a zero vector under cosine. Such a vector, and a multivector that is empty or has one, is
//! unusable here: it has no distance.

use crate::base::prelude::*;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
pub enum Metric {
    #[default]
    L2,
    Cosine,
    Dot,
    /// The number of bits that differ. The one metric for vectors of `UInt8`, and only for them.
    Hamming,
}

/// How a column holds vectors.
#[derive(Debug, Clone, Copy)]
pub struct Shape<'a> {
    pub item: &'a Type,
    pub dimension: usize,
    /// A row holds a list of vectors.
    pub is_multi: bool,
}

impl<'a> Shape<'a> {
    pub fn of(ty: &'a Type) -> Option<Self> {
        let (vector, is_multi) = match ty {
            Type::List(item) => (&**item, true),
            _ => (ty, false),
        };
        let Type::FixedSizeList(item, size) = vector else {
            return None;
        };
        (item.class() == Class::Float || **item == Type::UInt8).then_some(Self {
            item,
            dimension: usize::from(*size),
            is_multi,
        })
    }

    pub fn is_binary(self) -> bool {
        *self.item == Type::UInt8
    }

    pub fn has_metric(self, metric: Metric) -> bool {
        self.is_binary() == (metric == Metric::Hamming)
    }
}

/// The squares of elements within these bounds neither overflow nor vanish in a 16-bit float.
const LARGEST_ELEMENT: f64 = 64.0;
const SMALLEST_ELEMENT: f64 = 1.0 / 64.0;

/// Up to this size, sums of sixteenths are exact in 32 bits, whatever their order.
const EXACT_SUMS: f64 = (1 << 18) as f64;

/// A true distance, and how far Lance's rounding may take it.
#[derive(Debug, Clone, Copy)]
pub struct Distance {
    pub value: f64,
    pub slack: f64,
}

impl Distance {
    pub fn least(self) -> f64 {
        self.value - self.slack
    }

    pub fn most(self) -> f64 {
        self.value + self.slack
    }
}

/// The vectors in a cell: none, one, or those of a multivector.
pub fn vectors<'a>(shape: Shape, cell: &'a Value) -> &'a [Value] {
    match shape.is_multi || cell.is_null() {
        true => cell.items(),
        false => std::slice::from_ref(cell),
    }
}

/// The vector's elements, if its distances are well defined under the metric.
pub fn usable(vector: &Value, metric: Metric) -> Option<Vec<f64>> {
    let element = |item: &Value| match item {
        Value::Float(number) if number.0.abs() <= LARGEST_ELEMENT => Some(number.0),
        Value::Int(byte) => Some(*byte as f64),
        _ => None,
    };
    let vector: Vec<_> = vector.items().iter().map(element).collect::<Option<_>>()?;
    let has_direction = vector.iter().any(|item| item.abs() >= SMALLEST_ELEMENT);
    (!vector.is_empty() && (metric != Metric::Cosine || has_direction)).then_some(vector)
}

/// Checks that the numbers have the column's dimension, and that every element type holds them.
pub fn check_vector(numbers: &[f32], shape: Shape) -> Result<(), InvalidOp> {
    let (length, dimension) = (numbers.len(), shape.dimension);
    ensure!(
        length == dimension,
        "a vector of {length} numbers does not fit a dimension of {dimension}"
    );
    if shape.is_binary() {
        let is_byte = |number: &f32| f32::from(*number as u8) == *number;
        let fits = numbers.iter().all(is_byte);
        ensure!(fits, "a vector of UInt8 has whole numbers from 0 to 255");
        return Ok(());
    }
    let is_plain = |number: &f32| {
        let number = f64::from(*number);
        let value = Value::float(number);
        number.abs() <= LARGEST_ELEMENT && Type::Float16.admit(&value) == Ok(value)
    };
    ensure!(
        numbers.iter().all(is_plain),
        "a vector's numbers are exact in 16 bits, and at most {LARGEST_ELEMENT} in size"
    );
    Ok(())
}

/// Each vector of the query counts with the nearest one in the cell (`multivec_distance`).
pub fn distance(
    shape: Shape,
    metric: Metric,
    query: &[Vec<f64>],
    cell: &Value,
) -> Option<Distance> {
    let stored = (vectors(shape, cell).iter()).map(|vector| usable(vector, metric));
    let stored: Vec<_> = stored.collect::<Option<_>>()?;
    let (mut value, mut slack) = (0.0, 0.0);
    for asked in query {
        let each = (stored.iter()).map(|vector| between(shape, metric, asked, vector));
        let nearest = each.reduce(|a, b| Distance {
            value: a.value.min(b.value),
            slack: a.slack.max(b.slack),
        })?;
        value += nearest.value;
        slack += nearest.slack;
    }
    Some(Distance { value, slack })
}

fn between(shape: Shape, metric: Metric, query: &[f64], vector: &[f64]) -> Distance {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f64>();
    let (across, own, asked) = (dot(vector, query), dot(vector, vector), dot(query, query));
    let differing = |(a, b): (&f64, &f64)| f64::from((*a as u8 ^ *b as u8).count_ones());
    let value = match metric {
        Metric::L2 => own + asked - 2.0 * across,
        Metric::Dot => 1.0 - across,
        Metric::Cosine => 1.0 - across / (own * asked).sqrt(),
        Metric::Hamming => query.iter().zip(vector).map(differing).sum(),
    };
    let is_in_quarters = (query.iter().chain(vector)).all(|item| (item * 4.0).fract() == 0.0);
    let slack = match metric {
        Metric::Hamming => 0.0,
        // A cosine index stores unit vectors in the column's own precision.
        Metric::Cosine if *shape.item == Type::Float16 => 4e-3,
        Metric::Cosine => 2e-5,
        _ if is_in_quarters && own + asked <= EXACT_SUMS => 0.0,
        _ => 1e-5 * (1.0 + own + asked),
    };
    Distance { value, slack }
}
