// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds of concurrent writers, and of ops that meet a fault of the store.

use super::Generator;
use crate::base::prelude::*;
use crate::ops::OpKind::*;
use crate::ops::commit::{FaultEffect, Folder, Request};
use crate::ops::{Op, OpKind, commit};
use crate::state::index::Segments;

/// Ops of one group are likely to conflict, and each group is as likely as any other.
const WRITERS: [&[OpKind]; 7] = [
    ROW_WRITERS,
    &[
        MergeInsert,
        Append,
        Update,
        Delete,
        FragmentAppend,
        FragmentDelete,
    ],
    &[Append, Update, MergeInsert, Delete, Overwrite],
    &[WriteColumns, UpdateColumns, Overlay],
    &[
        AlterColumn,
        AddColumn,
        AddData,
        DropColumn,
        FragmentAddColumn,
        SetMetadata,
    ],
    &[CreateIndex, OptimizeIndices, DropIndex],
    &[Compact],
];
const ROW_WRITERS: &[OpKind] = &[Delete, Update, MergeInsert];
const READERS: &[OpKind] = &[Scan, Count, Take, Nearest, Search, Sql];

/// A sweep runs its op some twenty times.
const SWEEP_RATE: f64 = 0.04;

fn writer(generator: &mut Generator<'_>) -> Op {
    let kinds = one_of(&mut generator.rng, &WRITERS);
    generator.op_among(kinds)
}

fn writer_or_reader(generator: &mut Generator<'_>, reader_rate: f64) -> Op {
    match generator.rng.random_bool(reader_rate) {
        true => generator.op_among(READERS),
        false => writer(generator),
    }
}

/// Ops are staged, others land, the first are committed in any order, and a query follows.
pub fn staged(generator: &mut Generator<'_>) -> Vec<Op> {
    if generator.rng.random_bool(0.06) {
        return segments_across_a_move(generator);
    }
    let mut ops = Vec::new();
    let staged = one_of(&mut generator.rng, &[1, 1, 1, 2, 2, 3]);
    for _ in 0..staged {
        ops.extend([generator.op_of(Stage), writer_or_reader(generator, 0.12)]);
    }
    for _ in 0..generator.rng.random_range(usize::from(staged == 1)..=2) {
        ops.push(match generator.rng.random_bool(0.15) {
            true => generator.op(),
            false => writer(generator),
        });
    }
    // A cleanup then removes versions that the staged ops have not seen.
    if generator.rng.random_bool(0.12) {
        ops.extend([
            generator.op_among(ROW_WRITERS),
            generator.op_of(Append),
            commit::racing_cleanup().into(),
        ]);
    }
    for _ in 0..staged {
        if generator.rng.random_bool(0.08) {
            let folders = [Folder::Manifests, Folder::Any];
            ops.push(fault_on(generator, Request::Put, &folders));
        }
        ops.push(generator.op_of(Commit));
    }
    ops.push(generator.op_among(READERS));
    ops
}

/// Segments are built, their rows move, and only then are they merged and committed.
fn segments_across_a_move(generator: &mut Generator<'_>) -> Vec<Op> {
    let write = generator
        .swarm
        .op_kind_among(&mut generator.rng, &[Delete, Overlay, Append, WriteColumns]);
    let kinds = [Append, Stage, CreateIndex, write, Compact, Commit];
    let mut ops = kinds.map(|kind| generator.op_of(kind)).to_vec();
    for op in &mut ops {
        match op {
            Op::CreateIndex(op) => {
                let (merged, merged_late) = (true, true);
                op.segments = Some(Segments {
                    fragments_per_segment: 1,
                    merged,
                    merged_late,
                    partial: false,
                });
            }
            Op::Compact(op) => op.defer_index_remap = true,
            _ => {}
        }
    }

    ops.push(generator.op_among(READERS));
    ops
}

/// Two to four clients run at once, and a query follows.
pub fn race(generator: &mut Generator<'_>) -> Vec<Op> {
    if generator.rng.random_bool(0.08) {
        return vec![generator.op_of(ConcurrentCreates)];
    }
    let groups: [&[OpKind]; 8] = [
        ROW_WRITERS,
        ROW_WRITERS,
        &[Append],
        &[Compact, AddColumn],
        &[CreateIndex, OptimizeIndices, DropIndex],
        &[Tag, DropTag, Branch],
        &[Cleanup],
        &[Scan, Count, Take, TakeBlobs, Nearest, Match],
    ];
    let (mut ops, mut kinds) = (Vec::new(), groups[0]);
    for client in 0..one_of(&mut generator.rng, &[2, 2, 2, 3, 3, 4]) {
        // Clients of one kind have the most to quarrel over.
        if client == 0 || kinds == [Cleanup] || generator.rng.random_bool(0.7) {
            kinds = one_of(&mut generator.rng, &groups);
        }
        let mut op = generator.op_among(kinds);
        match &mut op {
            Op::Cleanup(op) => *op = commit::racing_cleanup(),
            Op::Tag(op) => op.update = false,
            Op::Branch(op) => op.switch = false,
            Op::Scan(op) => op.tuning.cache_size_bytes = None,
            _ => {}
        }
        ops.extend([
            commit::Stage {
                racing: true,
                ..Default::default()
            }
            .into(),
            op,
        ]);
    }
    ops.extend([generator.op_of(Race), generator.op_among(READERS)]);
    ops
}

/// A fault of the request on one of the folders.
pub fn fault_on(generator: &mut Generator<'_>, request: Request, folders: &[Folder]) -> Op {
    let mut fault: commit::Fault = generator.draw(|u| u.arbitrary());
    (fault.request, fault.files) = (request, one_of(&mut generator.rng, folders));
    // An op seldom puts more than one of these.
    if let Folder::Manifests | Folder::Transactions | Folder::Refs = fault.files {
        fault.after /= 3;
    }
    if request != Request::Put && fault.effect == FaultEffect::Resend {
        fault.effect = FaultEffect::Fail;
    }
    if !request.writes() && fault.effect == FaultEffect::Crash {
        fault.effect = FaultEffect::Outage;
    }
    fault.into()
}

/// A fault, an op that is likely to meet it, and a query on the same handle.
pub fn fault(generator: &mut Generator<'_>) -> Vec<Op> {
    use Folder::*;
    use Request::{Get, List, Put};
    let puts = [Any, Any, Any, Manifests, Manifests, Data, Transactions];
    let gets = [Any, Any, Any, Data, Indices];
    let indexers = [CreateIndex, OptimizeIndices, Compact];
    let history = [Tag, Restore, ChangeFileVersion, EnableFeature];
    let deleters = [Cleanup, DropTag];
    if generator.rng.random_bool(SWEEP_RATE) {
        let effect = one_of(
            &mut generator.rng,
            &[
                FaultEffect::Fail,
                FaultEffect::LoseReply,
                FaultEffect::Outage,
            ],
        );
        let sweep = commit::Fault {
            request: Request::Any,
            effect,
            sweep: true,
            ..Default::default()
        };
        let op = match generator.rng.random_bool(0.25) {
            true => generator.op_among(&[Cleanup, Tag, Restore]),
            false => writer_or_reader(generator, 0.2),
        };
        return vec![sweep.into(), op];
    }
    let (request, folders, op): (_, &[_], _) = match generator.rng.random_range(0..20) {
        0..8 => (Put, &puts, writer(generator)),
        8 => (Put, &[Indices], generator.op_among(&indexers)),
        9 => (Put, &[Deletions], generator.op_among(ROW_WRITERS)),
        10 => (Put, &[Any], generator.op_among(&history)),
        11..16 => (Get, &gets, writer_or_reader(generator, 0.4)),
        16..18 => (List, &[Any], writer(generator)),
        18 => (Request::Delete, &[Any], generator.op_among(&deleters)),
        _ => return vec![generator.op_of(Fault), generator.op()],
    };
    // Warm caches would spare the op most of its reads.
    let is_cold = request == Get && generator.rng.random_bool(0.6);
    let mut ops = Vec::from_iter(is_cold.then_some(Op::REOPEN));
    ops.extend([fault_on(generator, request, folders), op]);
    ops.push(generator.op_among(READERS));
    ops
}
