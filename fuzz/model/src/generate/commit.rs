// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds of concurrent writers, and of ops that meet a fault of the store.

use super::Generator;
use crate::base::prelude::*;
use crate::ops::OpKind::*;
use crate::ops::commit::{FaultEffect, Folder, Request};
use crate::ops::{Op, OpKind, commit};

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
            let folders = [Folder::Manifests, Folder::Any];
            ops.push(fault_on(generator, Request::Put, &folders));
        }
        ops.push(generator.op_of(Commit));
    }
    ops.push(generator.op_among(READERS));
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
