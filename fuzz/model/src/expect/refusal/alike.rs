// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of searches for near duplicates.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `MinHashLshIndexParams::validate`.
pub const EMPTY_SHINGLE: Refusal =
    refusal("a shingle has no word", &[InvalidInput], "shingle_size");
/// `find_duplicate_pairs`, for both.
pub const UNCOVERED_ROWS: Refusal = refusal(
    "the index may not cover every fragment",
    &[InvalidInput],
    "does not cover all fragments",
);
pub const OVERLAID_VECTORS: Refusal = refusal(
    "an overlay may have changed indexed vectors",
    &[InvalidInput],
    "after an overlay update",
);
/// The docs of `find_duplicate_pairs` ask for a current-format index.
pub const LEGACY_PAIRS: Refusal = refusal(
    "the index is in the legacy format",
    &[NotSupported],
    "current-format vector index",
);
