// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The table that says which line of which of Lance's functions each edge is in.
//!
//! The target makes it from its own debug information, once, and keeps it in two files beside
//! itself. The first has a little-endian `u32` for each edge: the position of its line among those
//! of all functions, or [`OUTSIDE_LANCE`]. The second adds `.json` to the name, and
//! lists the [`Function`]s.

use serde::{Deserialize, Serialize};

/// Any value asks the target for the path of the first file.
pub const VAR: &str = "LANCE_FUZZ_LINES";
pub const OUTSIDE_LANCE: u32 = u32::MAX;

/// It includes its closures, and all its generic and inlined copies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// From the crate's name on.
    pub file: String,
    /// Those that have an edge, in rising order.
    pub lines: Vec<u32>,
}
