// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices, and the searches for nearest neighbours and for near duplicates.
//!
//! [`check`] judges the answers of the former, and [`duplicate_pairs`] those of the latter.

mod bind;
pub mod check;
pub mod duplicate_pairs;
pub mod errors;
pub mod guarantee;
mod hamming;
mod hybrid;
mod index;
mod nearest;
pub mod ranking;
mod recall;
mod values;

pub use self::duplicate_pairs::DuplicatePairs;
pub use self::hamming::{HammingClusters, Hashes};
pub use self::hybrid::HybridSearch;
pub use self::index::{simpler_vector_indices, vector_training};
pub use self::nearest::*;
pub use self::recall::{MOST_ERROR, Recall};

/// More partitions than any index of a case has.
pub const EVERY_PARTITION: u32 = 1 << 16;

/// Past this many, k-means splits clusters in turn, and a streaming one does so on a coreset.
pub const MOST_FLAT_PARTITIONS: u32 = 256;

/// Too many to reserve memory for.
const HUGE: u64 = 1 << 24;
