// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of vector indices and searches.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// k-means needs a usable vector for each partition (`lance-index/src/vector/kmeans.rs`).
pub const TOO_FEW_VECTORS: Refusal =
    refusal("too few vectors are usable", &[Unprocessable], "train");
