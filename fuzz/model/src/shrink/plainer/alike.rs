// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer searches for near duplicates.

use super::{each, resets, text};
use crate::op::Op;
use crate::op::alike::{Duplicates, Similar};

pub fn similar(op: &Similar) -> Vec<Op> {
    let mut variants = resets!(op, filter, limit);
    let texts = text::shorter(&op.text).into_iter();
    variants.extend(texts.map(|text| Similar { text, ..op.clone() }));
    each(Op::Similar, variants)
}

pub fn duplicates(op: &Duplicates) -> Vec<Op> {
    each(Op::Duplicates, resets!(op, spill, within))
}
