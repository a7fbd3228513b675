// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The settings of a read that must never change its answer.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use crate::is_default;

/// Fields have the names of the scanner's methods.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    #[serde(skip_serializing_if = "is_default")]
    pub batch_size: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub batch_size_bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub batch_readahead: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub fragment_readahead: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub io_buffer_size: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub target_parallelism: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub strict_batch_size: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub materialization: Option<Materialization>,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_stats: bool,
    /// The one setting that frees the order of the rows.
    #[serde(skip_serializing_if = "is_default")]
    pub unordered: bool,
    /// Asks twice, cold and then warm, on a new handle whose two caches have this size.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Materialization {
    AllEarly,
    AllLate,
}

impl Tuning {
    /// From here on a size is huge.
    pub const HUGE: u64 = u32::MAX as u64;

    /// Without the sizes that would cut so many rows into thousands of batches, which takes so
    /// long that it looks like a hang.
    pub fn affordable(&self, rows: usize) -> Self {
        const MOST_BATCHES: u64 = 512;
        let least = (rows as u64).div_ceil(MOST_BATCHES);
        Self {
            batch_size: (self.batch_size).map(|size| if size == 0 { 0 } else { size.max(least) }),
            batch_size_bytes: (self.batch_size_bytes).filter(|size| least <= 1 || *size >= 4096),
            ..self.clone()
        }
    }

    /// The scanner's sizes that are set, by the names of its methods.
    pub fn sizes(&self) -> Vec<(&'static str, u64)> {
        let sizes = [
            ("batch_size", self.batch_size),
            ("batch_size_bytes", self.batch_size_bytes),
            ("batch_readahead", self.batch_readahead),
            ("fragment_readahead", self.fragment_readahead),
            ("io_buffer_size", self.io_buffer_size),
            ("target_parallelism", self.target_parallelism),
        ];
        let set = sizes.into_iter();
        set.filter_map(|(name, size)| Some((name, size?))).collect()
    }

    /// The scanner's switches that are not at their defaults, likewise.
    pub fn switches(&self) -> Vec<(&'static str, bool)> {
        let switches = [
            self.strict_batch_size
                .then_some(("strict_batch_size", true)),
            self.ignore_stats.then_some(("use_stats", false)),
            self.unordered.then_some(("scan_in_order", false)),
        ];
        switches.into_iter().flatten().collect()
    }

    /// The part that `Dataset::sql` takes.
    pub fn for_statement(&self) -> Self {
        Self {
            batch_size: self.batch_size,
            batch_size_bytes: self.batch_size_bytes,
            cache_bytes: self.cache_bytes,
            ..Self::default()
        }
    }
}

/// Two reads in five are tuned, in a few ways each.
impl Arbitrary<'_> for Tuning {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        if !u.ratio(2, 5)? {
            return Ok(Self::default());
        }
        Ok(Self {
            batch_size: size(u, 2, &[1, 1, 2, 3, 7, 1000])?,
            batch_size_bytes: size(u, 6, &[1, 16, 100, 4096])?,
            batch_readahead: size(u, 6, &[1, 2, 16])?,
            fragment_readahead: size(u, 5, &[1, 2, 16])?,
            io_buffer_size: size(u, 6, &[1, 64, 4096])?,
            target_parallelism: size(u, 4, &[1, 2, 3, 8])?,
            strict_batch_size: u.ratio(1, 6)?,
            materialization: u.ratio(1, 2)?.then(|| u.arbitrary()).transpose()?,
            ignore_stats: u.ratio(1, 5)?,
            unordered: u.ratio(1, 6)?,
            cache_bytes: size(u, 5, &[0, 0, 1, 4096, 1 << 20])?,
        })
    }
}

/// Set one time in `rarity`, and then now and again degenerate.
fn size(u: &mut Unstructured<'_>, rarity: u8, usual: &[u64]) -> arbitrary::Result<Option<u64>> {
    if !u.ratio(1, rarity)? {
        return Ok(None);
    }
    Ok(Some(match u.int_in_range(0..=31)? {
        28 | 29 => 0,
        30 => Tuning::HUGE,
        31 => u64::MAX,
        _ => *u.choose(usual)?,
    }))
}
