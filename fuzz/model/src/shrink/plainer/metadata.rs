// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer metadata updates.

use super::{each, resets};
use crate::op::Op;
use crate::op::metadata::SetMetadata;

pub fn set_metadata(op: &SetMetadata) -> Vec<Op> {
    let mut variants = resets!(op, replace, of);
    variants.extend(op.entries.keys().map(|key| {
        let mut copy = op.clone();
        copy.entries.remove(key);
        copy
    }));
    each(Op::SetMetadata, variants)
}
