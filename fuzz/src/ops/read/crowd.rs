// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Several scans at once, which race to fill the same caches.

use futures::future::try_join_all;
use lance_fuzz_model::check::read::indexed_scan;
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::op::commit::Crowd;
use lance_fuzz_model::op::read::{Scan, Tuning};

use super::{filter_sql, read_all, tuning};
use crate::columnar::decode;
use crate::store::CACHE_BYTES;
use crate::trial::{Failure, Trial};

pub fn crowd(trial: &mut Trial, op: &Crowd) -> Result<(), Failure> {
    let filter = filter_sql(trial, op.filter.as_ref())?;
    let scan = Scan {
        filter: op.filter.clone(),
        ..Scan::default()
    };
    let cold = Tuning {
        cache_bytes: Some(CACHE_BYTES as _),
        ..Tuning::default()
    };
    tuning::with_caches(trial, &cold, &|trial| {
        let scanners = vec![trial.scanner()?; op.scans.into()];
        let scans = scanners.into_iter().map(async |mut scanner| {
            if let Some(filter) = &filter {
                scanner.filter(filter)?;
            }
            read_all(&scanner).await
        });
        for batches in trial.call(try_join_all(scans))? {
            let answer = decode::answer(Check::Rival, batches[0].schema().fields(), &batches)?;
            let verdict = indexed_scan(&trial.model.table, &scan, &trial.sabotage.answer(answer));
            verdict.map_err(|it| it.in_check(Check::Rival).at("one of several scans at once"))?;
        }
        Ok(())
    })
}
