// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Applies the settings that must not change an answer.

use lance::dataset::scanner::{MaterializationStyle, Scanner};
use lance_fuzz_model::op::read::{Materialization, Tuning};

use super::at;
use crate::trial::{Failure, Trial};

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
    if let Some(style) = tuning.materialization {
        scanner.materialization_style(match style {
            Materialization::AllEarly => MaterializationStyle::AllEarly,
            Materialization::AllLate => MaterializationStyle::AllLate,
        });
    }
    scanner
        .strict_batch_size(tuning.strict_batch_size)
        .use_stats(!tuning.ignore_stats)
        .scan_in_order(!tuning.unordered);
}

/// Asks on the case's handle, or twice on a new one if the caches have a size of their own.
pub fn with_caches(
    trial: &mut Trial,
    tuning: &Tuning,
    ask: &dyn Fn(&mut Trial) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Some(bytes) = tuning.cache_bytes else {
        return ask(trial);
    };
    let (store, warm) = (trial.store.clone(), trial.handle()?);
    let cold = trial.call(store.open_again(&warm, bytes as usize))?;
    let own = trial.dataset.replace(cold);
    let mut states = ["cold caches", "warm caches"].into_iter();
    let result = states.try_for_each(|state| ask(trial).map_err(|failure| at(failure, state)));
    let result = result.and_then(|()| Ok(crate::verify::caches(trial, bytes as usize)?));
    trial.dataset = own;
    result
}
