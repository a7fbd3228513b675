// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rows move and leave an index behind, which is queried before it catches up, and after.

use super::Generator;
use crate::op::{Op, OpKind};

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    use OpKind::*;
    let index_rate = match generator.swarm.chain {
        Some(_) => 0.1,
        None => 0.6,
    };
    let writes = [Append, Delete, Update, MergeInsert];
    // Without a recluster, Lance records moves in an older form, with code of its own.
    let moves = match generator.swarm.has("reclusters", 0.7) {
        true => &[Recluster, Compact][..],
        false => &[Compact],
    };
    let phases: [(&[_], f64); 11] = [
        (&writes, 0.7),
        (&[CreateIndex], index_rate),
        (&[Delete], 0.3),
        (&moves[..1], 0.7),
        (moves, 0.4),
        (generator.queries(), 0.6),
        (&[Delete, Update, MergeInsert, WriteColumns], 0.25),
        (&[RemapIndex], 0.6),
        (&[OptimizeIndices], 0.3),
        (&[TrimRemaps], 0.6),
        (generator.queries(), 1.0),
    ];
    let mut ops = generator.phases(&phases);
    for op in &mut ops {
        if let Op::Compact(op) = op {
            op.defer_remap = true;
        }
    }
    ops
}
