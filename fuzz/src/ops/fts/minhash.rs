// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for texts that are near duplicates, by MinHash.

use lance_fuzz_model::ops::fts::{MinHashSearch, minhash};
use lance_index::scalar::minhash_lsh::MinHashQuery;

use crate::ops::read::{Query, all_hits, hits};
use crate::prelude::*;

pub fn search(harness: &mut Harness, op: &MinHashSearch) -> Result<()> {
    let table = harness.table();
    let set_up = |scanner: &mut Scanner, _| {
        // This limit leaves room for an extra row to show.
        scanner.limit(Some(table.rows.len() as i64 + 1), None)?;
        let query = MinHashQuery::new(&*op.text, &*op.column);
        scanner.prefilter(true).minhash_search(query).map(drop)
    };
    Query::of(&op.filter).ask(harness, &set_up, &|harness, scanner, _| {
        let ask = |harness: &mut Harness| hits(harness, Check::MinHashSearch, scanner, "_distance");
        let all = all_hits(harness, op.limit, &ask)?;
        minhash::all_hits(&table, op, &all)?;
        let Some(limit) = op.limit else {
            return Ok(());
        };
        let mut scanner = scanner.clone();
        scanner.limit(Some(limit.into()), None)?;
        let best = hits(harness, Check::Ranking, &scanner, "_distance")?;
        Ok(minhash::best_hits(limit, &all, &best)?)
    })
}
