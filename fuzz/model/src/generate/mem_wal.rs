// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! MemWAL chains: rounds of writes, one event in the life of a shard, and reads.

use rand::Rng as _;

use super::{Generator, commit};
use crate::op::OpKind::*;
use crate::op::commit::{Folder, Request};
use crate::op::index::{self, IndexKind};
use crate::op::{Op, OpKind};
use crate::swarm::one_of;

/// Each event as its ops. One that is listed twice is twice as likely.
const EVENTS: [&[OpKind]; 19] = [
    &[],
    &[WalFlush],
    &[WalFlush],
    &[WalFlush],
    &[WalFlush, WalFold],
    &[WalFlush, WalPut, WalFold],
    &[WalFlush, WalFold, OptimizeIndices],
    &[WalClose, WalOpen],
    &[WalClose, WalOpen],
    &[WalClose, WalScan, WalOpen],
    TAKEOVER,
    TAKEOVER,
    &[AddColumn, WalEvolve],
    &[DropColumn, WalEvolve],
    &[AlterColumn, WalScan, WalEvolve],
    &[AlterColumn, WalClose, WalOpen],
    &[DropColumn, AddColumn, WalOpen],
    &[WalMaintain, WalEvolve],
    &[CreateIndex, WalEvolve],
];
/// The writer before then tries to go on.
const TAKEOVER: &[OpKind] = &[WalOpen];
/// The share of rounds in which the store fails one op.
const FAULT_RATE: f64 = 0.6;

/// Starts a case whose theme this is. The table may have the index of a chain already.
pub fn open(generator: &mut Generator<'_>, ops: &mut Vec<Op>) {
    for kind in [IndexKind::BTree, IndexKind::Inverted, IndexKind::IvfFlat] {
        if generator.rng.random_bool(0.35) {
            let index = generator.draw(|u| u.arbitrary());
            ops.push(Op::CreateIndex(index::CreateIndex { kind, ..index }));
        }
    }
    ops.push(generator.op_of(WalInit));
    for shard in 0..=u8::from(generator.rng.random_bool(0.3)) {
        ops.push(aimed(generator, WalOpen, shard, false));
    }
    ops.extend(round(generator));
}

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    let rng = &mut generator.rng;
    let (shard, event) = (u8::from(rng.random_bool(0.25)), one_of(rng, &EVENTS));
    let second = one_of(rng, &[None, Some(WalPut), Some(WalDelete), Some(WalDelete)]);
    let kinds = [WalPut]
        .into_iter()
        .chain(second)
        .chain(event.iter().copied());
    let mut steps: Vec<_> = kinds.map(|kind| (kind, false)).collect();
    if event == TAKEOVER {
        steps.push((one_of(rng, &[WalPut, WalPut, WalDelete, WalFlush]), true));
        steps.extend(rng.random_bool(0.4).then_some((WalClose, true)));
    }
    let last = one_of(rng, &[None, None, Some(WalPut), Some(WalDelete)]);
    steps.extend(last.map(|kind| (kind, false)));
    let search = match generator.swarm.chain {
        Some(IndexKind::Inverted) => one_of(rng, &[WalMatch, WalSearch, WalSearch]),
        Some(kind) if kind.is_vector() => WalNearest,
        _ => one_of(rng, &[WalScan, WalMatch, WalSearch, WalSearch, WalNearest]),
    };
    for reads in [[search, search, WalScan], [WalScan, WalLookup, WalLookup]] {
        steps.push((one_of(rng, &reads), false));
    }
    let faulty = rng.random_range(0..steps.len() - 2);
    let is_faulty =
        generator.swarm.has("MemWAL faults", 0.5) && generator.rng.random_bool(FAULT_RATE);
    let ops = steps.into_iter();
    let mut ops: Vec<_> =
        (ops.map(|(kind, fenced)| aimed(generator, kind, shard, fenced))).collect();
    if is_faulty {
        let request = one_of(
            &mut generator.rng,
            &[Request::Put, Request::Put, Request::Get],
        );
        ops.insert(
            faulty,
            commit::aimed(generator, request, &[Folder::MemWal, Folder::Any]),
        );
    }
    ops
}

fn aimed(generator: &mut Generator<'_>, kind: OpKind, shard: u8, is_fenced: bool) -> Op {
    let mut op = generator.op_of(kind);
    match &mut op {
        Op::WalPut(op) | Op::WalDelete(op) => (op.shard, op.fenced) = (shard, is_fenced),
        Op::WalFlush(op) => (op.shard, op.fenced) = (shard, is_fenced),
        Op::WalClose(op) => (op.shard, op.fenced) = (shard, is_fenced),
        Op::WalOpen(op) => op.shard = shard,
        Op::WalFold(op) => op.shard = shard,
        Op::WalEvolve(op) => op.shard = shard,
        // Ops between the rounds ask for computed columns, which Lance refuses.
        Op::AddColumn(op) => op.sql = None,
        _ => {}
    }
    op
}
