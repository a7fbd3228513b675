// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds in which one op sets something up, another acts on it, and a query shows the result.

use super::Generator;
use crate::base::prelude::*;
use crate::ops::OpKind::*;
use crate::ops::{Op, OpKind, schema};
use crate::state::index::IndexKind;

/// Each phase of a round gives one op among its kinds, at its rate.
type Phases<'a> = &'a [(&'a [OpKind], f64)];

fn draw(generator: &mut Generator<'_>, phases: Phases<'_>) -> Vec<Op> {
    let op = |(kinds, rate): &(&[_], f64)| {
        (generator.rng.random_bool(*rate)).then(|| generator.op_among(kinds))
    };
    phases.iter().filter_map(op).collect()
}

/// The kinds of query that the case's index answers.
fn queries(generator: &Generator<'_>) -> &'static [OpKind] {
    match generator.swarm.chain {
        Some(IndexKind::Inverted) => &[Search, Match, MemtableSearch, SqlSearch],
        Some(kind) if kind.is_vector() => &[Nearest, DuplicatePairs],
        Some(IndexKind::MinHashLsh) => &[MinHashSearch],
        _ => &[Scan, Count, TernaryPartition, ScanVia],
    }
}

/// A case that is built around an index seldom needs another.
fn index_rate(generator: &Generator<'_>) -> f64 {
    generator.swarm.chain.map_or(0.6, |_| 0.1)
}

/// Rows change, the indices or the fragments may catch up, and a query asks the index.
/// `bind` aims writes and queries at indexed columns.
pub fn indexed(generator: &mut Generator<'_>) -> Vec<Op> {
    let more_writes = [Update, Append, MergeInsert, Delete, WriteColumns, Overlay];
    let phases: Phases<'_> = &[
        (&[Append, Update, MergeInsert, Delete], 1.0),
        (&more_writes, 0.3),
        (&[OptimizeIndices], 0.6),
        (&[Compact], 0.35),
        (&[Reopen, Prewarm, SerializeCache, DescribeIndex], 0.2),
        (queries(generator), 1.0),
    ];
    let mut ops = draw(generator, phases);
    // Text queries have many forms, and cost little beside the writes.
    if generator.swarm.chain == Some(IndexKind::Inverted) {
        ops.extend([Search; 3].map(|kind| generator.op_of(kind)));
    }
    ops
}

/// After a query, a write that changes its answer. After a write, what reads its files in other
/// ways than the scan that follows every write.
pub fn after(is_query: bool, generator: &mut Generator<'_>) -> Vec<Op> {
    let phases: Phases<'_> = match is_query {
        true => &[(
            &[
                Append,
                Update,
                MergeInsert,
                Delete,
                Compact,
                OptimizeIndices,
            ],
            1.0,
        )],
        false => &[
            (&[Reopen, Compact, OptimizeIndices, Delete, Append], 0.4),
            (queries(generator), 0.8),
            (&[Take, TakeRows, Lineage, Scan], 0.4),
        ],
    };
    draw(generator, phases)
}

/// A compaction before the write puts the column into a file with others. One after it merges the
/// overlays in.
pub fn columns(generator: &mut Generator<'_>) -> Vec<Op> {
    let writes = [WriteColumns, UpdateColumns, Overlay];
    let phases: Phases<'_> = &[
        (&[CreateIndex], index_rate(generator)),
        (&[FragmentAppend, FragmentDelete, AddColumn], 0.3),
        (&[Compact], 0.2),
        (&writes, 1.0),
        (&writes, 0.3),
        (&[DescribeIndex], 0.2),
        (&[Update, MergeInsert, FragmentDelete], 0.15),
        (&[OptimizeIndices], 0.4),
        (&[Compact], 0.25),
        (queries(generator), 1.0),
    ];
    draw(generator, phases)
}

pub fn lineage(generator: &mut Generator<'_>) -> Vec<Op> {
    let rewrites = [MergeInsert, Update, WriteColumns, UpdateColumns, Overlay];
    let others = [AddColumn, AlterColumn, DropColumn, Restore, EnableFeature];
    let phases: Phases<'_> = &[
        (&[Update, MergeInsert, Append, Delete], 1.0),
        (&rewrites, 0.4),
        (&others, 0.2),
        (&[Compact], 0.35),
        (&[Lineage], 0.7),
        (&[Delta, TakeRows, SystemColumnFilter], 0.7),
    ];
    // Half of the cases keep changing how lineage is stored.
    let configures = generator.swarm.has("lineage config", 0.5) && generator.rng.random_bool(0.35);
    let config = configures.then(|| Op::SetMetadata(schema::SetMetadata::config_hole()));
    config.into_iter().chain(draw(generator, phases)).collect()
}

pub fn remaps(generator: &mut Generator<'_>) -> Vec<Op> {
    // Without a recluster, Lance records moves in an older form, with code of its own.
    let moves = match generator.swarm.has("reclusters", 0.7) {
        true => &[Recluster, Compact][..],
        false => &[Compact],
    };
    let phases: Phases<'_> = &[
        (&[Append, Delete, Update, MergeInsert], 0.7),
        (&[CreateIndex], index_rate(generator)),
        (&[Delete], 0.3),
        (&moves[..1], 0.7),
        (moves, 0.4),
        (queries(generator), 0.6),
        (&[Delete, Update, MergeInsert, WriteColumns], 0.25),
        (&[RemapIndex], 0.6),
        (&[OptimizeIndices], 0.3),
        (&[CleanupFragReuse], 0.6),
        (queries(generator), 1.0),
    ];
    let mut ops = draw(generator, phases);
    for op in &mut ops {
        if let Op::Compact(op) = op {
            op.defer_index_remap = true;
        }
    }
    ops
}

/// Two tables in turn go through the same kinds of op, so that their versions have the same numbers.
pub fn recreation(generator: &mut Generator<'_>) -> Vec<Op> {
    let mut life = vec![generator.op_of(Recreate)];
    life.extend(generator.swarm.chain.map(|kind| generator.index_of(kind)));
    let phases: Phases<'_> = &[
        (&[Delete], 0.7),
        (&[Append, Update, MergeInsert, Compact], 0.4),
        (queries(generator), 1.0),
        (&[Lineage, TakeRows, Take], 0.4),
    ];
    life.extend(draw(generator, phases));
    [life.clone(), life].concat()
}

pub fn history(generator: &mut Generator<'_>) -> Vec<Op> {
    let writes = &[Append, Delete, Update, MergeInsert, AddColumn, WriteColumns];
    // After these, some file is needed only by older versions.
    let rewrites = &[
        Compact,
        Update,
        Overwrite,
        OptimizeIndices,
        DropIndex,
        DropColumn,
    ];
    let reads = &[Scan, Count, Take, TakeBlobs, Nearest, Match, Lineage];
    let fork: Phases<'_> = &[
        (&[CreateIndex, Delete], 0.4),
        (&[Branch, CloneTable], 1.0),
        (writes, 0.7),
        (rewrites, 0.4),
        (reads, 0.8),
    ];
    let switch: Phases<'_> = &[
        (&[Switch], 1.0),
        (writes, 0.5),
        (rewrites, 0.4),
        (reads, 0.8),
    ];
    let checkout: Phases<'_> = &[
        (&[Tag], 0.4),
        (writes, 0.8),
        (&[Checkout, Restore], 1.0),
        (reads, 1.0),
        (reads, 0.5),
    ];
    let cleanup: Phases<'_> = &[
        (&[Tag], 0.25),
        (&[Switch], 0.3),
        (writes, 0.4),
        (rewrites, 0.8),
        (&[AdvanceClock], 0.2),
        (&[Cleanup], 1.0),
    ];
    let auto_cleanup: Phases<'_> = &[(&[AutoCleanup], 1.0), (writes, 1.0), (rewrites, 0.7)];
    // A new branch takes the name of one that was dropped.
    let reuse: Phases<'_> = &[
        (&[DropTag], 0.3),
        (&[DropBranch], 1.0),
        (&[Branch], 0.6),
        (writes, 0.5),
    ];
    let mut rounds = [&[fork; 3][..], &[switch; 2], &[checkout; 2], &[cleanup; 3]].concat();
    rounds.extend([auto_cleanup, reuse]);
    let phases = one_of(&mut generator.rng, &rounds);
    draw(generator, phases)
}
