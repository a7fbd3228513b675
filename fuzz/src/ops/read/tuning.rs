// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Applies the settings that must not change an answer.

use lance::dataset::scanner::MaterializationStyle;
use lance_fuzz_model::ops::read::{Materialization, Tuning};

use crate::prelude::*;
use crate::store::empty_session;

pub fn apply(scanner: &mut Scanner, tuning: &Tuning) {
    if let Some(size) = tuning.batch_size {
        scanner.batch_size(size as usize);
    }
    if let Some(size) = tuning.batch_size_bytes {
        scanner.batch_size_bytes(size);
    }
    if let Some(size) = tuning.batch_readahead {
        scanner.batch_readahead(size as usize);
    }
    if let Some(size) = tuning.fragment_readahead {
        scanner.fragment_readahead(size as usize);
    }
    if let Some(size) = tuning.io_buffer_size {
        scanner.io_buffer_size(size);
    }
    if let Some(size) = tuning.target_parallelism {
        scanner.target_parallelism(size as usize);
    }
    if let Some(style) = tuning.materialization_style {
        scanner.materialization_style(match style {
            Materialization::AllEarly => MaterializationStyle::AllEarly,
            Materialization::AllLate => MaterializationStyle::AllLate,
        });
    }
    scanner
        .strict_batch_size(tuning.strict_batch_size)
        .use_stats(tuning.use_stats)
        .scan_in_order(tuning.scan_in_order);
}

/// Asks on the case's handle, or twice on a new one if the caches have a size of their own.
pub fn with_caches(
    harness: &mut Harness,
    tuning: &Tuning,
    ask: &dyn Fn(&mut Harness) -> Result<()>,
) -> Result<()> {
    let Some(bytes) = tuning.cache_size_bytes else {
        return ask(harness);
    };
    let cold = harness.open_again(empty_session(bytes as usize))?;
    let own = harness.dataset.replace(cold);
    let mut states = ["cold caches", "warm caches"].into_iter();
    let result = states.try_for_each(|state| ask(harness).at(state));
    let result = result.and_then(|()| Ok(crate::verify::caches(harness, bytes as usize)?));
    harness.dataset = own;
    result
}
