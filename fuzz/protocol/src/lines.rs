// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The table that says which line of which of Lance's functions each edge is in.
//!
//! The target makes it from its own debug information, once, and keeps it in two files beside
//! itself. The first has a little-endian `u32` for each edge: the position of its line among those
//! of all functions, or [`OUTSIDE_LANCE`]. The second adds `.json` to the name, and
//! lists the [`Function`]s.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Any value asks the target for the path of the first file.
pub const VAR: &str = "LANCE_FUZZ_LINES";
pub const OUTSIDE_LANCE: u32 = u32::MAX;

/// The first file.
pub struct Table(Vec<u32>);

impl Table {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|line| u32::from_le_bytes(*line))
                .collect(),
        )
    }

    pub fn line_count(&self) -> u32 {
        // `OUTSIDE_LANCE` wraps to zero.
        self.0
            .iter()
            .map(|line| line.wrapping_add(1))
            .max()
            .unwrap_or(0)
    }

    pub fn edge_count(&self) -> usize {
        self.0.len()
    }

    /// Adds the line of each edge that has one.
    pub fn add_lines(&self, edges: &[usize], lines: &mut Vec<u32>) {
        lines.extend(
            edges
                .iter()
                .map(|edge| self.0[*edge])
                .filter(|line| *line != OUTSIDE_LANCE),
        );
    }
}

/// It includes its closures, and all its generic and inlined copies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// From the crate's name on.
    pub file: String,
    /// Those that have an edge, in rising order.
    pub lines: Vec<u32>,
}

/// What a run is aimed at. Lines are given by their positions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    /// The lines of each function whose cases are counted.
    pub functions: Vec<Vec<u32>>,
    /// How much lines matter. Those that are not listed do not.
    pub interests: BTreeMap<u32, f32>,
}
