// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The shapes that a `Geometry` holds. Each is its own bounding box, so intersections are exact.

use crate::base::prelude::*;

/// The least and the greatest x, then the same of y.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds(pub [i16; 2], pub [i16; 2]);

impl Bounds {
    pub fn point(x: i16, y: i16) -> Self {
        Self([x, x], [y, y])
    }

    /// `None` unless the text is what [`Self::value`] writes.
    pub fn of(value: &Value) -> Option<Self> {
        let Value::Text(text) = value else {
            return None;
        };
        let numbers = text.split(['(', ')', ',', ' ']);
        let numbers = numbers.filter_map(|word| word.parse().ok()).collect_vec();
        let bounds = match numbers[..] {
            [x, y] => Self::point(x, y),
            [left, low, _, _, right, high, ..] if left < right && low < high => {
                Self([left, right], [low, high])
            }
            _ => return None,
        };
        (bounds.value() == *value).then_some(bounds)
    }

    pub fn value(self) -> Value {
        let Self([left, right], [low, high]) = self;
        Value::Text(match left == right {
            true => format!("POINT({left} {low})"),
            false => format!(
                "POLYGON(({left} {low},{right} {low},{right} {high},{left} {high},{left} {low}))"
            ),
        })
    }

    pub fn intersects(self, other: Self) -> bool {
        let meet = |ours: [i16; 2], theirs: [i16; 2]| ours[0] <= theirs[1] && theirs[0] <= ours[1];
        meet(self.0, other.0) && meet(self.1, other.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_that_touch_intersect() {
        let square = Bounds([0, 2], [0, 2]);
        assert_eq!(Bounds::of(&square.value()), Some(square));
        assert!(square.intersects(Bounds::point(2, 0)));
        assert!(!square.intersects(Bounds::point(1, 3)));
        assert_eq!(Bounds::of(&Value::Text("LINESTRING(0 0)".into())), None);
    }
}
