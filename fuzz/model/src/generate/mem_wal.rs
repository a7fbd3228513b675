// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rounds on a MemWAL: writes, one event in the life of a shard, and reads.

use super::{Generator, commit};
use crate::base::prelude::*;
use crate::ops::OpKind::*;
use crate::ops::commit::{Folder, Request};
use crate::ops::{Op, OpKind};
use crate::state::index::IndexKind;

/// Each event as its ops. One that is listed twice is twice as likely.
const EVENTS: [&[OpKind]; 20] = [
    &[],
    &[WalFlush],
    &[WalFlush],
    &[WalFlush],
    &[WalFlush, WalCompact],
    &[WalFlush, WalPut, WalCompact],
    &[WalFlush, WalPut],
    &[WalFlush, WalCompact, OptimizeIndices],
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

/// A new writer fences the old one, which then tries to go on.
const TAKEOVER: &[OpKind] = &[WalOpen];

/// The share of rounds in which the store fails one op.
const FAULT_RATE: f64 = 0.6;

/// Starts a case with the MemWAL theme. The table may have an index already.
pub fn open(generator: &mut Generator<'_>, ops: &mut Vec<Op>) {
    for kind in [IndexKind::BTree, IndexKind::Inverted, IndexKind::IvfFlat] {
        if generator.rng.random_bool(0.35) {
            ops.push(generator.index_of(kind));
        }
    }
    ops.push(generator.op_of(WalInit));
    for shard in 0..=u8::from(generator.rng.random_bool(0.3)) {
        ops.push(on_shard(generator, WalOpen, shard, false));
    }
    ops.extend(round(generator));
}

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    let rng = &mut generator.rng;
    let (shard, event) = (u8::from(rng.random_bool(0.25)), one_of(rng, &EVENTS));
    let second = one_of(rng, &[None, Some(WalPut), Some(WalDelete), Some(WalDelete)]);
    let kinds = itertools::chain!([WalPut], second, event.iter().copied());
    // Each step's kind, and whether the fenced writer runs it.
    let mut steps = kinds.map(|kind| (kind, false)).collect_vec();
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
    let op = |(kind, is_fenced)| on_shard(generator, kind, shard, is_fenced);
    let mut ops = steps.into_iter().map(op).collect_vec();
    if is_faulty {
        let requests = [Request::Put, Request::Put, Request::Get];
        let request = one_of(&mut generator.rng, &requests);
        let fault = commit::fault_on(generator, request, &[Folder::MemWal, Folder::Any]);
        ops.insert(faulty, fault);
    }
    ops
}

fn on_shard(generator: &mut Generator<'_>, kind: OpKind, shard: u8, is_fenced: bool) -> Op {
    let mut op = generator.op_of(kind);
    if let Some(own) = op.field_mut("shard") {
        *own = shard;
    }
    if let Some(own) = op.field_mut("fenced") {
        *own = is_fenced;
    }
    // Lance refuses computed columns here, and ops between the rounds ask for those.
    if let Op::AddColumn(op) = &mut op {
        op.sql = None;
    }
    op
}
