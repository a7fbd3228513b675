// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Scans, counts and takes.

#[cfg(feature = "blob")]
pub mod blob;
#[cfg(feature = "legacy_copy")]
pub mod legacy_copy;
#[cfg(feature = "lineage")]
pub mod lineage;
pub mod plans;
mod query;
#[cfg(feature = "scan_via")]
pub mod scan_via;
#[cfg(feature = "sql")]
pub mod sql;
pub mod tuning;

use std::cell::OnceCell;

use lance_fuzz_model::ops::read::projection::or_all;
use lance_fuzz_model::ops::read::{Count, Paging, Scan, Take, TernaryPartition, check};
use lance_fuzz_model::state::table::passing;

pub use self::query::*;
use crate::prelude::*;

/// Sets all of the op but a filter in SQL. One in Substrait takes the place of that.
pub fn set_up_scan(scanner: &mut Scanner, op: &Scan, table: &Table) -> lance::Result<()> {
    if let Ok(Some(filter)) = op.substrait_filter(table) {
        scanner.filter_substrait(&filter)?;
    }
    if !op.columns.is_empty() {
        scanner.project(&strings(&op.columns))?;
    }
    tuning::apply(scanner, &op.tuning);
    scanner.limit(op.limit.map(i64::from), op.offset.map(i64::from))?;
    Ok(())
}

pub fn scan(harness: &mut Harness, op: &Scan) -> Result<()> {
    let judge = |harness: &mut Harness, scanner: &Scanner, is_indexed| {
        let answer = collect(harness, Check::Scan, scanner)?;
        Ok(match is_indexed {
            true => check::indexed_scan(&harness.model.table, op, &answer),
            false => check::scan(&harness.model.table, op, &answer),
        }?)
    };
    let table = harness.table();
    tuning::with_caches(harness, &op.tuning, &|harness| {
        Query::of(&op.filter).ask(
            harness,
            &|scanner, _| set_up_scan(scanner, op, &table),
            &judge,
        )
    })
}

pub fn count(harness: &mut Harness, op: &Count) -> Result<()> {
    let (table, sabotage) = (harness.table(), harness.sabotage);
    let judge = |count| Ok(check::count(&table, op, sabotage.count(count))?);
    if op.filter.is_none() {
        let dataset = harness.handle()?;
        return judge(harness.call(dataset.count_rows(None))? as u64);
    }
    let set_up = |scanner: &mut Scanner, _| scanner.with_row_id().empty_project().map(drop);
    Query::of(&op.filter).ask(harness, &set_up, &|harness, scanner, _| {
        judge(harness.call(scanner.count_rows())?)
    })
}

pub fn take(harness: &mut Harness, op: &Take) -> Result<()> {
    let (dataset, table) = (harness.handle()?, harness.table());
    let columns = strings(&or_all(&table, &op.columns));
    // The positions of the table's rows that the offsets count in.
    let mut among = 0..table.rows.len();
    let batch = harness.call(async {
        let projection = dataset.schema().project(&columns)?;
        let fragments = dataset.get_fragments();
        let wrapped = |number| (number as usize).checked_rem(fragments.len());
        let Some(chosen) = op.fragment.and_then(wrapped) else {
            let positions = op.positions(among.len()).into_iter().map(|at| at as u64);
            return dataset.take(&Vec::from_iter(positions), projection).await;
        };
        among = 0..0;
        for fragment in &fragments[..=chosen] {
            among = among.end..among.end + fragment.count_rows(None).await?;
        }
        let positions = op.positions(among.len()).into_iter();
        let positions: Vec<_> = positions.map(|at| at as u32).collect();
        fragments[chosen].take(&positions, &projection).await
    })?;
    let answer = answer(harness, Check::Take, &[batch])?;
    Ok(check::take(&table, op, among, &answer)?)
}

pub fn paging(harness: &mut Harness, op: &Paging) -> Result<()> {
    let (table, filter) = (harness.table(), op.filter.as_ref());
    let (size, offsets) = op.pages(passing(&table, filter).count());
    Query::of(&op.filter).ask(harness, &|_, _| Ok(()), &|harness, scanner, _| {
        let mut pages = Vec::new();
        for offset in &offsets {
            let mut scanner = scanner.clone();
            scanner.limit(Some(size as i64), Some(*offset as i64))?;
            pages.push(collect(harness, Check::Paging, &scanner)?);
        }
        Ok(check::paging(&table, op, pages)?)
    })
}

pub fn ternary_partition(harness: &mut Harness, op: &TernaryPartition) -> Result<()> {
    let unindexed = OnceCell::new();
    Query::of(&op.filter).ask(harness, &|_, _| Ok(()), &|harness, scanner, _| {
        let mut parts = Vec::new();
        for filter in op.parts() {
            let mut scanner = scanner.clone();
            scanner.filter(&harness.sql(&filter)?)?;
            parts.push(collect(harness, Check::TernaryPartition, &scanner)?);
        }
        check::same_parts(unindexed.get_or_init(|| parts.clone()), &parts)?;
        Ok(check::partition(&harness.model.table, parts)?)
    })
}
