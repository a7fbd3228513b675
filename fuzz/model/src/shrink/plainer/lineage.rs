// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer reads of row ids and versions.

use super::{each, resets, thinned};
use crate::op::Op;
use crate::op::lineage::{Address, Change, Delta, Lineage, TakeRows};

/// The counts of commits that are worth trying in place of this one, the smallest first.
fn fewer(count: u32) -> std::ops::Range<u32> {
    0..count.min(8)
}

/// The list without one of its offsets, or with one of them halved.
fn plainer_offsets(offsets: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let halved = (0..offsets.len()).map(|at| {
        let mut copy = offsets.to_vec();
        copy[at] /= 2;
        copy
    });
    thinned(offsets).chain(halved)
}

pub fn lineage(op: &Lineage) -> Vec<Op> {
    let mut variants = resets!(op, filter);
    variants.extend(fewer(op.back).map(|back| Lineage { back, ..op.clone() }));
    each(Op::Lineage, variants)
}

pub fn take_rows(op: &TakeRows) -> Vec<Op> {
    let mut variants = resets!(op, columns);
    variants.extend(fewer(op.back).map(|back| TakeRows { back, ..op.clone() }));
    variants.extend(plainer_offsets(&op.offsets).map(|offsets| TakeRows {
        offsets,
        ..op.clone()
    }));
    let mut plainer = vec![Op::Take(op.by_position(op.offsets.clone()))];
    plainer.extend(each(Op::TakeRows, variants));
    plainer
}

pub fn delta(op: &Delta) -> Vec<Op> {
    let mut variants: Vec<_> = fewer(op.back)
        .map(|back| Delta { back, ..op.clone() })
        .collect();
    variants.extend(fewer(op.commits).map(|commits| Delta {
        commits,
        ..op.clone()
    }));
    if op.rows == Change::Upserted {
        let halves = [Change::Inserted, Change::Updated];
        variants.extend(halves.map(|rows| Delta { rows, ..op.clone() }));
    }
    each(Op::Delta, variants)
}

pub fn address(op: &Address) -> Vec<Op> {
    let mut variants = resets!(op, filter, from, test, column);
    variants.extend(fewer(op.back).map(|back| Address { back, ..op.clone() }));
    variants.extend(plainer_offsets(&op.offsets).map(|offsets| Address {
        offsets,
        ..op.clone()
    }));
    each(Op::Address, variants)
}
