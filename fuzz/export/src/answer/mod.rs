// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to queries, as literals that hold whatever order Lance scans in.

mod read;
mod text;
mod vector;

pub use self::read::*;
pub use self::text::*;
pub use self::vector::*;
