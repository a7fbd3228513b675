// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A legacy copy is read as any table is, and leaves the case's own as it was.

use super::{Expectation, Misfit, check_sizes, fits, read};
use crate::op::legacy::Legacy;
use crate::table::Table;

pub fn legacy(table: &Table, op: &Legacy) -> Result<Expectation, Misfit> {
    let (copy, sizes) = (Legacy::copy(table), [op.file_rows, op.group_rows]);
    fits!(
        copy.exists() && !copy.rows.is_empty(),
        "the table has nothing that the legacy format can store"
    );
    check_sizes(&sizes)?;
    let mut parts = sizes
        .iter()
        .flatten()
        .map(|it| copy.rows.len() / *it as usize);
    fits!(
        parts.all(|it| it <= Legacy::MOST_PARTS),
        "a copy has at most {} files or groups",
        Legacy::MOST_PARTS
    );
    fits!(
        op.scan.tuning.cache_bytes.is_none(),
        "a copy is read through the caches that wrote it"
    );
    read::query(&copy, &[], op.delete.as_ref())?;
    let left = op.left(table);
    if let Some(take) = &op.take {
        read::take(&left, take)?;
    }
    read::scan(&left, &op.scan)
}
