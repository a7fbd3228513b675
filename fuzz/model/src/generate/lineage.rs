// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds in which rows are written and moved, and their ids and versions are then read.

use rand::Rng as _;

use super::Generator;
use crate::op::{Op, OpKind, metadata};

/// The share of cases that keep choosing how lineage is stored, and how often a round then does.
const CONFIG_SHARE: f64 = 0.5;
const CONFIG_RATE: f64 = 0.35;

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    use OpKind::*;
    let phases: [(&[_], f64); 6] = [
        (&[Update, MergeInsert, Append, Delete], 1.0),
        (
            &[MergeInsert, Update, WriteColumns, UpdateColumns, Overlay],
            0.4,
        ),
        (&[AddColumn, AlterColumn, DropColumn, Restore, Upgrade], 0.2),
        (&[Compact], 0.35),
        (&[Lineage], 0.7),
        (&[Delta, TakeRows, Address], 0.7),
    ];
    let mut ops = Vec::new();
    if generator.swarm.has("lineage config", CONFIG_SHARE) && generator.rng.random_bool(CONFIG_RATE)
    {
        ops.push(Op::SetMetadata(metadata::SetMetadata::config_hole()));
    }
    for (kinds, rate) in phases {
        if generator.rng.random_bool(rate) {
            ops.push(generator.op_among(kinds));
        }
    }
    ops
}
