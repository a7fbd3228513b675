// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds of rival writers, and of ops that meet a fault.

use rand::Rng as _;

use super::Generator;
use crate::op::Op;
use crate::op::OpKind::{self, *};
use crate::op::commit::{self, Blow, Folder, Request};
use crate::swarm::one_of;

/// Ops of one group are likely to meet, and each group is as likely as any other.
const WRITERS: [&[OpKind]; 7] = [
    &[Delete, Update, MergeInsert],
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
const READERS: &[OpKind] = &[Scan, Count, Take, Nearest, Search, Sql];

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
pub fn race(generator: &mut Generator<'_>) -> Vec<Op> {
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
    for _ in 0..staged {
        if generator.rng.random_bool(0.08) {
            ops.push(aimed(
                generator,
                Request::Put,
                &[Folder::Manifests, Folder::Any],
            ));
        }
        ops.push(generator.op_of(Commit));
    }
    ops.push(generator.op_among(READERS));
    ops
}

/// A fault of the request on one of the folders.
pub fn aimed(generator: &mut Generator<'_>, request: Request, folders: &[Folder]) -> Op {
    let drawn: commit::Fault = generator.draw(|u| u.arbitrary());
    let files = one_of(&mut generator.rng, folders);
    Op::Fault(commit::Fault {
        request,
        files,
        // An op seldom puts more than one of these.
        after: match files {
            Folder::Manifests | Folder::Transactions | Folder::Refs => drawn.after / 3,
            _ => drawn.after,
        },
        effect: match (request.writes(), drawn.effect) {
            (false, Blow::Crash) => Blow::Outage,
            (_, effect) => effect,
        },
    })
}

/// A fault, an op that is likely to meet it, and a query on the same handle.
pub fn fault(generator: &mut Generator<'_>) -> Vec<Op> {
    use Folder::*;
    let (request, folders, op): (_, &[_], _) = match generator.rng.random_range(0..20) {
        0..8 => (
            Request::Put,
            &[Any, Any, Any, Manifests, Manifests, Data, Transactions],
            writer(generator),
        ),
        8 => (
            Request::Put,
            &[Indices],
            generator.op_among(&[CreateIndex, OptimizeIndices, Compact]),
        ),
        9 => (Request::Put, &[Deletions], generator.op_among(WRITERS[0])),
        10 => (
            Request::Put,
            &[Any],
            generator.op_among(&[Tag, Restore, Migrate, Upgrade]),
        ),
        11..16 => (
            Request::Get,
            &[Any, Any, Any, Data, Indices],
            writer_or_reader(generator, 0.4),
        ),
        16..18 => (Request::List, &[Any], writer(generator)),
        18 => (
            Request::Delete,
            &[Any],
            generator.op_among(&[Cleanup, DropTag]),
        ),
        _ => return vec![generator.op_of(Fault), generator.op()],
    };
    // Warm caches would spare the op most of its reads.
    let is_cold = request == Request::Get && generator.rng.random_bool(0.6);
    let fault = aimed(generator, request, folders);
    let start = is_cold.then_some(Op::Reopen).into_iter();
    start
        .chain([fault, op, generator.op_among(READERS)])
        .collect()
}
