// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer index ops.

use super::{each, resets, text, vector};
use crate::op::Op;
use crate::op::index::{CreateIndex, OptimizeIndices, Prewarm};
use crate::table::Table;

pub fn create(op: &CreateIndex, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, size, metric, replace, kind);
    variants.extend(text::index(op));
    variants.extend(vector::index(op));
    each(Op::CreateIndex, variants)
}

pub fn optimize(op: &OptimizeIndices, _: &Table) -> Vec<Op> {
    each(Op::OptimizeIndices, resets!(op, mode))
}

pub fn prewarm(_: &Prewarm, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}
