// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer compactions.

use super::{each, resets};
use crate::op::Op;
use crate::op::compact::{Compact, CompactMode};

pub fn compact(op: &Compact) -> Vec<Op> {
    let mut variants = resets!(
        op,
        target_rows,
        deletions,
        mode,
        defer_remap,
        compact_remap,
        batch_rows,
        max_fragments,
        version
    );
    if op.mode == CompactMode::ForceBinaryCopy {
        variants.push(Compact {
            mode: CompactMode::TryBinaryCopy,
            ..op.clone()
        });
    }
    each(Op::Compact, variants)
}
