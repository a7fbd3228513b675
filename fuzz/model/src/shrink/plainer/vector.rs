// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer vector indices and searches.

use super::{each, resets};
use crate::op::Op;
use crate::op::index::CreateIndex;
use crate::op::vector::Nearest;
use crate::table::Table;

pub fn index(op: &CreateIndex) -> Vec<CreateIndex> {
    resets!(op, vector)
}

pub fn nearest(op: &Nearest, _: &Table) -> Vec<Op> {
    each(Op::Nearest, resets!(op, filter, metric))
}
