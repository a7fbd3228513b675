// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer reclusterings.

use super::{each, resets};
use crate::op::Op;
use crate::op::compact::Compact;
use crate::op::remap::Recluster;

/// A bug that a deferred compaction shows too is not about row maps.
pub fn recluster(op: &Recluster) -> Vec<Op> {
    let compaction = Op::Compact(Compact {
        defer_remap: true,
        ..Compact::default()
    });
    let mut variants = resets!(op, skip, block_rows);
    variants.extend([1, op.parts.min(2)].map(|parts| Recluster {
        parts,
        ..op.clone()
    }));
    [vec![compaction], each(Op::Recluster, variants)].concat()
}
