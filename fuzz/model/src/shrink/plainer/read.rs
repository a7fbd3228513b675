// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer reads.

use super::{each, resets, thinned};
use crate::op::Op;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use crate::table::Table;

pub fn scan(op: &Scan, _: &Table) -> Vec<Op> {
    each(Op::Scan, resets!(op, filter, limit, offset, columns))
}

pub fn count(op: &Count, _: &Table) -> Vec<Op> {
    each(Op::Count, resets!(op, filter))
}

pub fn take(op: &Take, table: &Table) -> Vec<Op> {
    let mut variants = resets!(op, columns);
    let wrapped = op
        .positions(table.rows.len())
        .iter()
        .map(|at| *at as u32)
        .collect();
    for offsets in thinned(&op.offsets).chain([wrapped]) {
        variants.push(Take {
            offsets,
            ..op.clone()
        });
    }
    each(Op::Take, variants)
}

pub fn sql(_: &Sql, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}

pub fn partition(_: &Partition, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}

pub fn paging(_: &Paging, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}
