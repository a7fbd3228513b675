// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The bugs that `scripts/build-planted` puts into a copy of Lance.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// The number of the bug to switch on. Without it, the build behaves as Lance does.
pub const SWITCH_VAR: &str = "LANCE_FUZZ_PLANTED";
/// A file of twice [`SLOTS`] bytes. In the first half, the target sets a bug's byte when that bug
/// would change a value or skip a statement. A byte in the second half switches its bug on, at once.
pub const REACHED_VAR: &str = "LANCE_FUZZ_REACHED";
pub const SLOTS: usize = 4096;
/// The list of [`PlantedBug`]s, beside the target.
pub const LIST_FILE: &str = "planted.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlantedBug {
    pub number: usize,
    /// From the crate's name on, such as `lance-table/src/rowids.rs`.
    pub file: String,
    pub line: usize,
    pub function: String,
    pub function_lines: RangeInclusive<usize>,
    /// What the bug does.
    pub change: String,
}
