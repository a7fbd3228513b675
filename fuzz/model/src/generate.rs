// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fresh cases. Ops come from `Arbitrary`; the swarm says which kinds, and how often.

use std::ops::RangeInclusive;

use arbitrary::{Arbitrary, Unstructured};
use rand::{Rng as _, RngCore};

use crate::bind::{NoSource, ValueSource, bind};
use crate::case::{Storage, fingerprint};
use crate::op::{Family, Op, OpKind};
use crate::swarm::{self, Rng, Swarm};
use crate::{Case, Settings};

const OPS: RangeInclusive<usize> = 12..=40;
/// More than the largest op reads.
const BYTES_FOR_ONE_DRAW: usize = 160;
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
        let mut input = Unstructured::new(bytes);
        while ops.len() < length && !input.is_empty() {
            let decoded = Op::arbitrary(&mut input).ok();
            // Half of the ops are still drawn by weight, or overwrites would keep tables young.
            ops.extend(decoded.filter(|op| self.swarm.allows(op.kind())));
            ops.push(self.op());
        }
        while ops.len() < length {
            ops.push(self.op());
        }
        (self.settings(), ops)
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
        settings
    }

    pub fn op(&mut self) -> Op {
        let kind = self.swarm.op_kind(&mut self.rng);
        self.op_of(kind)
    }

    pub fn op_of(&mut self, kind: OpKind) -> Op {
        loop {
            let op: Op = self.draw(|u| u.arbitrary());
            if op.kind() == kind {
                return op;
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
