// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A column is indexed, then written in place, then queried.

use super::Generator;
use crate::op::{Op, OpKind};

/// Bind aims the write and the query at indexed columns. A compaction before the write folds the
/// column into a file with others; one after it folds overlays in.
pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    use OpKind::*;
    let writes = [WriteColumns, UpdateColumns, Overlay];
    let index_rate = match generator.swarm.chain {
        Some(_) => 0.1,
        None => 0.6,
    };
    let phases: [(&[_], f64); 9] = [
        (&[CreateIndex], index_rate),
        (&[FragmentAppend, FragmentDelete, AddColumn], 0.3),
        (&[Compact], 0.2),
        (&writes, 1.0),
        (&writes, 0.3),
        (&[Update, MergeInsert, FragmentDelete], 0.15),
        (&[OptimizeIndices], 0.4),
        (&[Compact], 0.25),
        (generator.queries(), 1.0),
    ];
    generator.phases(&phases)
}
