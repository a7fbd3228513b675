// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fresh cases. Ops come from `Arbitrary`; the swarm says which kinds, and how often.

mod commit;
mod fragment;
mod history;
mod lineage;
mod mem_wal;
mod remap;

use std::ops::RangeInclusive;

use arbitrary::{Arbitrary, Unstructured};
use rand::{Rng as _, RngCore};
use strum::EnumCount;

use crate::bind::{NoSource, ValueSource, bind};
use crate::case::{Storage, fingerprint};
use crate::op::index::{CreateIndex, IndexKind};
use crate::op::{Family, Op, OpKind};
use crate::swarm::{self, Rng, Swarm, Theme};
use crate::{Case, Settings};

const OPS: RangeInclusive<usize> = 12..=40;
/// More than the largest op reads.
const BYTES_FOR_ONE_DRAW: usize = 320;
/// The chance that a chain goes on with a round, and not with one op of any kind.
const ROUND_RATE: f64 = 0.5;
/// Local files are slower than memory, and differ only in the store.
const LOCAL_STORAGE_RATE: f64 = 0.25;

/// The choices behind one new or mutated case.
pub struct Generator<'a> {
    pub rng: Rng,
    pub swarm: Swarm,
    source: &'a dyn ValueSource,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, focus: Option<Family>, source: &'a dyn ValueSource) -> Self {
        let mut rng = swarm::rng(seed);
        let swarm = Swarm::draw(&mut rng, focus);
        Self { rng, swarm, source }
    }

    pub fn case(&mut self) -> Case {
        let (settings, ops) = self.sketch(&[]);
        self.bind(settings, ops)
    }

    /// A case before it is bound. Ops are decoded from the bytes for as long as they last.
    pub fn sketch(&mut self, bytes: &[u8]) -> (Settings, Vec<Op>) {
        let length = self.rng.random_range(OPS);
        let mut ops = vec![self.op_of(OpKind::Create)];
        if let Some(kind) = self.swarm.chain {
            ops.extend(self.start_of_chain(kind));
        }
        self.open_theme(&mut ops);
        let mut input = Unstructured::new(bytes);
        while ops.len() < length && !input.is_empty() {
            let decoded = Op::arbitrary(&mut input).ok();
            // Half of the ops are still drawn by weight, or overwrites would keep tables young.
            ops.extend(decoded.filter(|op| self.swarm.allows(op.kind())));
            ops.extend(self.next_ops());
        }
        while ops.len() < length {
            ops.extend(self.next_ops());
        }
        (self.settings(), ops)
    }

    /// The ops so far start with the one that creates the table.
    fn open_theme(&mut self, ops: &mut Vec<Op>) {
        if self.swarm.theme == Some(Theme::MemWal) {
            mem_wal::open(self, ops);
        }
    }

    /// A few ops that only mean something together.
    pub fn themed_round(&mut self, theme: Theme) -> Vec<Op> {
        match theme {
            Theme::History => history::round(self),
            Theme::Lineage => lineage::round(self),
            Theme::Columns => fragment::round(self),
            Theme::Rivals => commit::race(self),
            Theme::Faults => commit::fault(self),
            Theme::MemWal => mem_wal::round(self),
            Theme::Remaps => remap::round(self),
        }
    }

    /// An op of one of the kinds, by the swarm's weights.
    fn op_among(&mut self, kinds: &[OpKind]) -> Op {
        let kind = self.swarm.op_kind_among(&mut self.rng, kinds);
        self.op_of(kind)
    }

    /// In a chain, ops of any kind come only between its rounds.
    fn next_ops(&mut self) -> Vec<Op> {
        if let Some(theme) = self.swarm.next_theme(&mut self.rng) {
            return self.themed_round(theme);
        }
        match self.swarm.chain.is_some() && self.rng.random_bool(ROUND_RATE) {
            true => self.round(),
            false => vec![self.op()],
        }
    }

    /// A few fragments, so that segments have something to divide, and then the index.
    fn start_of_chain(&mut self, kind: IndexKind) -> Vec<Op> {
        let appends = 0..self.rng.random_range(0..=2);
        let mut ops: Vec<_> = appends.map(|_| self.op_of(OpKind::Append)).collect();
        let index = self.draw(|u| u.arbitrary());
        ops.push(Op::CreateIndex(CreateIndex { kind, ..index }));
        ops
    }

    /// Rows change, the indices or the fragments may catch up, and a query asks the index.
    /// Bind aims writes and queries at indexed columns.
    pub fn round(&mut self) -> Vec<Op> {
        use OpKind::*;
        let phases: [(&[_], f64); 6] = [
            (&[Append, Update, MergeInsert, Delete], 1.0),
            (
                &[Update, Append, MergeInsert, Delete, WriteColumns, Overlay],
                0.3,
            ),
            (&[OptimizeIndices], 0.6),
            (&[Compact], 0.35),
            (&[Reopen, Prewarm, SerializeCache], 0.15),
            (self.queries(), 1.0),
        ];
        let mut ops = self.phases(&phases);
        // Text queries have many forms, and cost little beside the writes.
        if self.swarm.chain == Some(IndexKind::Inverted) {
            ops.extend([Search; 3].map(|kind| self.op_of(kind)));
        }
        ops
    }

    /// The kinds of query that the chain's index answers.
    fn queries(&self) -> &'static [OpKind] {
        use OpKind::*;
        match self.swarm.chain {
            Some(IndexKind::Inverted) => &[Search, Match, MemtableSearch],
            Some(kind) if kind.is_vector() => &[Nearest, Duplicates],
            Some(IndexKind::MinHashLsh) => &[Similar],
            _ => &[Scan, Count, Partition],
        }
    }

    /// An op for each phase that its rate lets happen.
    fn phases(&mut self, phases: &[(&[OpKind], f64)]) -> Vec<Op> {
        let mut ops = Vec::new();
        for (kinds, rate) in phases {
            if self.rng.random_bool(*rate) {
                ops.push(self.op_among(kinds));
            }
        }
        ops
    }

    pub fn bind(&mut self, settings: Settings, ops: Vec<Op>) -> Case {
        bind(settings, ops, &mut self.rng, &self.swarm, self.source)
    }

    pub fn settings(&mut self) -> Settings {
        let mut settings: Settings = self.draw(|u| u.arbitrary());
        settings.storage = match self.rng.random_bool(LOCAL_STORAGE_RATE) {
            true => swarm::one_of(&mut self.rng, &[Storage::Path, Storage::FileUri]),
            false => Storage::Memory,
        };
        match self.swarm.theme {
            Some(Theme::Faults) => settings.storage = Storage::Memory,
            Some(Theme::Lineage) => settings.stable_row_ids |= self.rng.random_bool(0.7),
            Some(Theme::Remaps) => settings.stable_row_ids &= self.rng.random_bool(0.3),
            _ => {}
        }
        settings
    }

    pub fn op(&mut self) -> Op {
        let kind = self.swarm.op_kind(&mut self.rng);
        self.op_of(kind)
    }

    pub fn op_of(&mut self, kind: OpKind) -> Op {
        // `Arbitrary` scales the first four bytes to the number of variants.
        let selector = ((kind as u64) << 32).div_ceil(OpKind::COUNT as u64) as u32;
        let mut bytes = [0; BYTES_FOR_ONE_DRAW];
        let selector = selector.to_le_bytes();
        let mut start = &selector[..];
        loop {
            self.rng.fill_bytes(&mut bytes);
            bytes[..start.len()].copy_from_slice(start);
            match Op::arbitrary(&mut Unstructured::new(&bytes)) {
                Ok(op) if op.kind() == kind => return op,
                // Should it ever choose otherwise, chance finds the kind.
                Ok(_) => start = &[],
                Err(_) => {}
            }
        }
    }

    /// Runs an `Arbitrary` function on random bytes.
    pub fn draw<T>(&mut self, from: impl Fn(&mut Unstructured<'_>) -> arbitrary::Result<T>) -> T {
        let mut bytes = [0; BYTES_FOR_ONE_DRAW];
        loop {
            self.rng.fill_bytes(&mut bytes);
            if let Ok(drawn) = from(&mut Unstructured::new(&bytes)) {
                return drawn;
            }
        }
    }
}

pub fn from_seed(seed: u64) -> Case {
    Generator::new(seed, None, &NoSource).case()
}

/// The case that raw bytes stand for in this build. Only text keeps its meaning in the next.
pub fn from_bytes(bytes: &[u8]) -> Case {
    let mut generator = Generator::new(fingerprint(bytes), None, &NoSource);
    let (settings, ops) = generator.sketch(bytes);
    generator.bind(settings, ops)
}
