// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds in which an op on versions has something to act on, and something shows what it did.

use rand::Rng as _;

use super::Generator;
use crate::op::{Op, OpKind, OpKind::*};
use crate::swarm::one_of;

/// Each phase is one op among its kinds, at its rate.
type Round = &'static [(&'static [OpKind], f64)];

const WRITES: &[OpKind] = &[Append, Delete, Update, MergeInsert, AddColumn, WriteColumns];
/// After these, some file is needed only by older versions.
const REWRITES: &[OpKind] = &[
    Compact,
    Update,
    Overwrite,
    OptimizeIndices,
    DropIndex,
    DropColumn,
];
const QUERIES: &[OpKind] = &[Scan, Count, Take, TakeBlobs, Nearest, Match, Lineage];

const FORK: Round = &[
    (&[CreateIndex, Delete], 0.4),
    (&[Branch, Clone], 1.0),
    (WRITES, 0.7),
    (REWRITES, 0.4),
    (QUERIES, 0.8),
];
const SWITCH: Round = &[
    (&[Switch], 1.0),
    (WRITES, 0.5),
    (REWRITES, 0.4),
    (QUERIES, 0.8),
];
const TRAVEL: Round = &[
    (&[Tag], 0.4),
    (WRITES, 0.8),
    (&[Visit, Restore], 1.0),
    (QUERIES, 1.0),
    (QUERIES, 0.5),
];
const SWEEP: Round = &[
    (&[Tag], 0.25),
    (&[Switch], 0.3),
    (WRITES, 0.4),
    (REWRITES, 0.8),
    (&[Age], 0.2),
    (&[Cleanup], 1.0),
];
const AUTOMATIC: Round = &[(&[AutoCleanup], 1.0), (WRITES, 1.0), (REWRITES, 0.7)];
/// A new branch takes the name of one that was dropped.
const RENEW: Round = &[
    (&[DropTag], 0.3),
    (&[DropBranch], 1.0),
    (&[Branch], 0.6),
    (WRITES, 0.5),
];

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    let rounds = [
        FORK, FORK, FORK, SWITCH, SWITCH, TRAVEL, TRAVEL, SWEEP, SWEEP, SWEEP, AUTOMATIC, RENEW,
    ];
    let phases = one_of(&mut generator.rng, &rounds).iter();
    let drawn = phases.filter_map(|(kinds, rate)| {
        let is_taken = generator.rng.random_bool(*rate);
        is_taken.then(|| generator.op_among(kinds))
    });
    drawn.collect()
}
