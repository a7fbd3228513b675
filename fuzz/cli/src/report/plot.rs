// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The geometry of the plot of edges over time. The HTML template draws it as inline SVG.

use serde::Serialize;

use super::Curve;

const LEFT: f64 = 70.0;
const RIGHT: f64 = 780.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 230.0;
const TICKS: f64 = 5.0;

#[derive(Serialize)]
pub struct Plot {
    /// Left, top, right and bottom.
    frame: [f64; 4],
    /// The `points` of one polyline for each curve.
    lines: Vec<String>,
    /// Position and value.
    x_ticks: Vec<(f64, u64)>,
    y_ticks: Vec<(f64, u64)>,
    x_unit: &'static str,
}

impl Plot {
    /// `None` if there is nothing to draw.
    pub fn of(curves: &[Curve]) -> Option<Self> {
        let points = || curves.iter().flatten();
        let edges = points()
            .map(|(_, edges)| *edges)
            .max()
            .filter(|it| *it > 0)? as f64;
        let seconds = points().map(|(seconds, _)| *seconds).fold(1.0, f64::max);
        let (unit, x_unit) = if seconds > 300.0 {
            (60.0, "minutes")
        } else {
            (1.0, "seconds")
        };
        let top = (edges / step(edges)).ceil() * step(edges);
        let x = |value: f64| (LEFT + (RIGHT - LEFT) * value * unit / seconds).round();
        let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * value / top).round();
        let line = |curve: &Curve| {
            let point =
                |(at, edges): &(f64, usize)| format!("{},{}", x(at / unit), y(*edges as f64));
            curve.iter().map(point).collect::<Vec<_>>().join(" ")
        };
        Some(Self {
            frame: [LEFT, TOP, RIGHT, BOTTOM],
            lines: curves.iter().map(line).collect(),
            x_ticks: ticks(seconds / unit, step(seconds / unit), x),
            y_ticks: ticks(top, step(edges), y),
            x_unit,
        })
    }
}

/// A round, whole step that divides `max` into about [`TICKS`] parts.
fn step(max: f64) -> f64 {
    let rough = (max / TICKS).max(1.0);
    let power = 10_f64.powf(rough.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|it| it * power);
    steps.find(|step| *step >= rough).unwrap_or(10.0 * power)
}

fn ticks(max: f64, step: f64, position: impl Fn(f64) -> f64) -> Vec<(f64, u64)> {
    let values = (0..=(max / step) as u32).map(|tick| f64::from(tick) * step);
    values.map(|it| (position(it), it as u64)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_spans_the_frame() {
        let plot = Plot::of(&[vec![(0.0, 0), (600.0, 100_000)]]).unwrap();
        assert_eq!(plot.lines, ["70,230 780,12"]);
        assert_eq!(plot.x_ticks.last(), Some(&(RIGHT, 10)));
        assert_eq!(plot.y_ticks[1].1, 20_000);
        assert!(Plot::of(&[vec![(0.0, 0)]]).is_none());
    }
}
