// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Several scans at once, which race to fill the same caches.

use futures::future::try_join_all;
use lance_fuzz_model::ops::commit::ConcurrentScans;
use lance_fuzz_model::ops::read::Scan;
use lance_fuzz_model::ops::read::check::indexed_scan;

use crate::ops::read;
use crate::ops::read::tuning;
use crate::prelude::*;
use crate::store::CACHE_BYTES;

pub fn concurrent_scans(harness: &mut Harness, op: &ConcurrentScans) -> Result<()> {
    let scan = Scan {
        filter: op.filter.clone(),
        ..Scan::default()
    };
    let mut cold = scan.tuning.clone();
    cold.cache_size_bytes = Some(CACHE_BYTES as _);
    tuning::with_caches(harness, &cold, &|harness| {
        let scanner = read::scanner(harness, op.filter.as_ref(), &|_| Ok(()))?;
        let scans = (0..op.scans).map(|_| read::read_all(&scanner));
        for batches in harness.call(try_join_all(scans))? {
            check_scan(harness, &scan, &batches, "one of several scans at once")?;
        }
        Ok(())
    })
}

/// Checks a scan that ran beside other readers or writers.
pub fn check_scan(harness: &Harness, op: &Scan, batches: &[RecordBatch], what: &str) -> Result<()> {
    let answer = read::answer(harness, Check::ConcurrentWrite, batches)?;
    let verdict = indexed_scan(&harness.model.table, op, &answer).at(what);
    Ok(verdict.map_err(|mismatch| mismatch.in_check(Check::ConcurrentWrite))?)
}
