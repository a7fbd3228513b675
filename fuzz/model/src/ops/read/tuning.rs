// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The settings of a read that must never change its answer.

use crate::ops::prelude::*;

/// Options of the scanner, by the names of its methods.
#[options(no_arbitrary)]
pub struct Tuning {
    pub batch_size: Option<u64>,
    pub batch_size_bytes: Option<u64>,
    pub batch_readahead: Option<u64>,
    pub fragment_readahead: Option<u64>,
    pub io_buffer_size: Option<u64>,
    pub target_parallelism: Option<u64>,
    pub strict_batch_size: bool,
    pub materialization_style: Option<Materialization>,
    #[field(on)]
    pub use_stats: bool,
    /// Without it, rows may come in any order.
    #[field(on)]
    pub scan_in_order: bool,
    /// The read runs twice, cold and then warm, on a new handle whose two caches have this size.
    pub cache_size_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize)]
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
        let set = |(name, size): (_, Option<u64>)| Some((name, size?));
        sizes.into_iter().filter_map(set).collect()
    }

    /// The scanner's switches that are not at their defaults, likewise.
    pub fn switches(&self) -> Vec<(&'static str, bool)> {
        let switches = [
            (self.strict_batch_size).then_some(("strict_batch_size", true)),
            (!self.use_stats).then_some(("use_stats", false)),
            (!self.scan_in_order).then_some(("scan_in_order", false)),
        ];
        switches.into_iter().flatten().collect()
    }

    /// The part that `Dataset::sql` takes.
    pub fn for_statement(&self) -> Self {
        Self {
            batch_size: self.batch_size,
            batch_size_bytes: self.batch_size_bytes,
            cache_size_bytes: self.cache_size_bytes,
            ..Self::default()
        }
    }

    /// A size of zero or a huge one must work, or be refused with an error that names it.
    pub fn expect(&self, mut read: Expectation, table: &Table) -> Result<Expectation, InvalidOp> {
        let rows = table.rows.len();
        let is_affordable = *self == self.affordable(rows);
        ensure!(is_affordable, "the batches are too small for {rows} rows");
        for (name, size) in self.sizes() {
            let is_degenerate = size == 0 || size >= Self::HUGE;
            read = read.may_refuse(is_degenerate, errors::degenerate_size(name));
        }
        let has_both = self.strict_batch_size && self.batch_size_bytes.is_some();
        Ok(read.may_refuse(has_both, errors::STRICT_BYTES))
    }

    pub(crate) fn facts(&self, facts: &mut StepFacts) {
        facts.size("cache_size_bytes", self.cache_size_bytes, Self::HUGE);
        for (name, size) in self.sizes() {
            facts.size(name, Some(size), Self::HUGE);
        }
        for (name, _) in self.switches() {
            facts.note(Fact::Sets(name.to_owned()), true);
        }
        if let Some(style) = self.materialization_style {
            facts.note(Fact::Materialization(style), true);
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
            materialization_style: u.ratio(1, 2)?.then(|| u.arbitrary()).transpose()?,
            use_stats: !u.ratio(1, 5)?,
            scan_in_order: !u.ratio(1, 6)?,
            cache_size_bytes: size(u, 5, &[0, 0, 1, 4096, 1 << 20])?,
        })
    }
}

/// A size one time in `rarity`. Now and then it is zero or huge.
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
