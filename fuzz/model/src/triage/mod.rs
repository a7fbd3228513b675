// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What becomes of a case that fails: its finding, its shrinking, and whether it is a known bug.

pub mod blame;
pub mod finding;
mod generalize;
pub mod known;
pub mod shrink;
pub mod trigger;
mod unstable;
pub mod variants;
