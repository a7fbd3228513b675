// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Fresh cases. Ops come from `Arbitrary`; the swarm says which kinds, and how often.

pub mod avoid;
mod commit;
pub mod feedback;
mod mem_wal;
pub mod mutate;
pub mod search;

mod costly;
mod rounds;
mod swarm;

use std::ops::RangeInclusive;

use crate::base::settings::S3Prefix;
use rand::RngCore;
use rand::seq::IndexedRandom;
use strum::{EnumCount, IntoEnumIterator};

use crate::base::prelude::*;
use crate::base::random;
use crate::base::random::Rng;
use crate::format::case::Case;
use crate::format::text;
use crate::format::text::ParseError;
use crate::ops::bind::{NoSource, Swarm, Theme, ValueSource, bind};
use crate::ops::write::Create;
use crate::ops::{Family, Op, OpKind};
use crate::state::index::{Index, IndexKind};

const OPS: RangeInclusive<usize> = 12..=40;

/// More than the largest op reads.
const BYTES_FOR_ONE_DRAW: usize = 320;

/// The chance that a case built around an index goes on with a round, and not with a single op.
const ROUND_RATE: f64 = 0.5;

/// Local files are slower than memory, and differ only in the store.
const LOCAL_STORAGE_RATE: f64 = 0.25;

/// Of the cases about commits.
const EXTERNAL_STORE_RATE: f64 = 0.2;

type Draw<T> = fn(&mut Unstructured<'_>) -> arbitrary::Result<T>;

/// The choices behind one new or mutated case.
pub struct Generator<'a> {
    pub rng: Rng,
    pub swarm: Swarm,
    source: &'a dyn ValueSource,
    release: Major,
}

impl<'a> Generator<'a> {
    pub fn new(
        seed: u64,
        focus: Option<Family>,
        source: &'a dyn ValueSource,
        release: Major,
    ) -> Self {
        let mut rng = random::rng(seed);
        let swarm = Swarm::draw(&mut rng, focus);
        Self {
            rng,
            swarm,
            source,
            release,
        }
    }

    /// From here on, it favours the ops, types and indices of a case, and that of one step most.
    pub fn imitate(&mut self, case: &Case, step: usize) {
        let Some(kind) = case.ops.get(step).map(Op::kind) else {
            return;
        };
        self.swarm.imitate(&mut self.rng, case, kind);
        if kind.properties().weight == 0 && kind != OpKind::Create {
            // Such an op comes only in the rounds of some themes.
            let mut has_it = |theme: &Theme| {
                let mut ops = (0..4).flat_map(|_| self.themed_round(*theme));
                ops.any(|op| op.kind() == kind)
            };
            let themes = Theme::iter().filter(&mut has_it).collect_vec();
            self.swarm.theme = themes.choose(&mut self.rng).copied().or(self.swarm.theme);
        }
    }

    /// A `Create` with a schema.
    fn table(&mut self) -> Op {
        let mut case = self.bind(Settings::default(), vec![Create::default().into()]);
        case.ops.pop().unwrap_or(Op::REOPEN)
    }

    pub fn case(&mut self) -> Case {
        let (settings, ops) = self.sketch(&[]);
        self.bind(settings, ops)
    }

    /// A case before it is bound. Ops are decoded from the bytes for as long as they last.
    pub fn sketch(&mut self, bytes: &[u8]) -> (Settings, Vec<Op>) {
        if let Some(ops) = costly::whole_case(self) {
            return (self.settings(), ops);
        }
        let length = self.rng.random_range(OPS);
        let mut ops = vec![self.op_of(OpKind::Create)];
        if let Some(kind) = self.swarm.chain {
            ops.extend(self.start_of_chain(kind));
        }
        if self.swarm.theme == Some(Theme::MemWal) {
            mem_wal::open(self, &mut ops);
        }
        let mut input = Unstructured::new(bytes);
        while ops.len() < length && !input.is_empty() {
            let decoded = Op::arbitrary(&mut input).ok();
            // Half of the ops are still drawn by weight, or overwrites would keep tables small.
            ops.extend(decoded.filter(|op| self.swarm.allows(op.kind())));
            ops.extend(self.next_ops());
        }
        while ops.len() < length {
            ops.extend(self.next_ops());
        }
        (self.settings(), ops)
    }

    /// A round: a few ops that only mean something together.
    pub fn themed_round(&mut self, theme: Theme) -> Vec<Op> {
        match theme {
            Theme::History => rounds::history(self),
            Theme::Lineage => rounds::lineage(self),
            Theme::Columns => rounds::columns(self),
            Theme::Concurrency => commit::staged(self),
            Theme::Faults => commit::fault(self),
            Theme::MemWal => mem_wal::round(self),
            Theme::Remaps => rounds::remaps(self),
            Theme::Races => commit::race(self),
            Theme::Recreation => rounds::recreation(self),
            Theme::Size => costly::size(self),
            Theme::Damage => costly::damage(self),
            Theme::Namespaces => {
                let kind = one_of(&mut self.rng, &[OpKind::Namespace, OpKind::NamespaceTable]);
                vec![self.op_of(kind)]
            }
        }
    }

    /// An op of one of the kinds, by the swarm's weights.
    fn op_among(&mut self, kinds: &[OpKind]) -> Op {
        let kind = self.swarm.op_kind_among(&mut self.rng, kinds);
        self.op_of(kind)
    }

    /// A round of a theme, a round on the index that the case is built around, or one op.
    fn next_ops(&mut self) -> Vec<Op> {
        if let Some(op) = costly::now_and_then(self) {
            return vec![op];
        }
        if let Some(theme) = self.swarm.next_theme(&mut self.rng) {
            return self.themed_round(theme);
        }
        match self.swarm.chain.is_some() && self.rng.random_bool(ROUND_RATE) {
            true => rounds::indexed(self),
            false => vec![self.op()],
        }
    }

    /// A few fragments, so that segments have something to divide, and then the index.
    fn start_of_chain(&mut self, kind: IndexKind) -> Vec<Op> {
        let appends = 0..self.rng.random_range(0..=2);
        let mut ops: Vec<_> = appends.map(|_| self.op_of(OpKind::Append)).collect();
        ops.push(self.index_of(kind));
        ops
    }

    fn index_of(&mut self, kind: IndexKind) -> Op {
        let index = self.draw(|u| u.arbitrary());
        Op::CreateIndex(Index { kind, ..index })
    }

    pub fn bind(&mut self, settings: Settings, ops: Vec<Op>) -> Case {
        let ops = bind(&settings, ops, &mut self.rng, &self.swarm, self.source);
        let bug = None;
        Case { bug, settings, ops }
    }

    pub fn settings(&mut self) -> Settings {
        let mut settings: Settings = self.draw(|u| u.arbitrary());
        settings.release = self.release;
        settings.storage = match self.rng.random_bool(LOCAL_STORAGE_RATE) {
            true => one_of(&mut self.rng, &[Storage::Path, Storage::FileUri]),
            false => Storage::Memory,
        };
        match self.swarm.theme {
            Some(Theme::Faults | Theme::Races | Theme::Damage) => {
                settings.storage = Storage::Memory
            }
            Some(Theme::Lineage | Theme::Recreation) => {
                settings.enable_stable_row_ids |= self.rng.random_bool(0.7)
            }
            Some(Theme::Remaps) => settings.enable_stable_row_ids &= self.rng.random_bool(0.3),
            _ => {}
        }
        let commits = matches!(
            self.swarm.theme,
            Some(Theme::Faults | Theme::Races | Theme::Concurrency)
        );
        settings.external_manifest_store = commits
            && settings.storage == Storage::Memory
            && self.rng.random_bool(EXTERNAL_STORE_RATE);
        settings
    }

    pub fn op(&mut self) -> Op {
        let kind = self.swarm.op_kind(&mut self.rng);
        self.op_of(kind)
    }

    pub fn op_of(&mut self, kind: OpKind) -> Op {
        // `Arbitrary` scales the first four bytes to the number of variants.
        let selector = ((kind as u64) << 32).div_ceil(OpKind::COUNT as u64) as u32;
        let mut op: Op = self.draw_from(&selector.to_le_bytes(), |u| u.arbitrary());
        // If `Arbitrary` picked another variant, retry with random bytes.
        while op.kind() != kind {
            op = self.draw(|u| u.arbitrary());
        }
        op
    }

    /// Runs an `Arbitrary` function on random bytes.
    pub fn draw<T>(&mut self, from: Draw<T>) -> T {
        self.draw_from(&[], from)
    }

    fn draw_from<T>(&mut self, first_bytes: &[u8], from: Draw<T>) -> T {
        let mut bytes = [0; BYTES_FOR_ONE_DRAW];
        loop {
            self.rng.fill_bytes(&mut bytes);
            bytes[..first_bytes.len()].copy_from_slice(first_bytes);
            if let Ok(drawn) = from(&mut Unstructured::new(&bytes)) {
                return drawn;
            }
        }
    }
}

/// The case on S3, less the ops that need the store in memory.
pub fn on_s3(mut case: Case) -> Case {
    let prefixes = S3Prefix::iter().collect_vec();
    let settings = &mut case.settings;
    if settings.storage == Storage::S3 {
        return case;
    }
    settings.move_to(Storage::S3);
    settings.s3_prefix = prefixes[case.ops.len() % prefixes.len()];
    case.without_invalid_ops()
}

pub fn from_seed(seed: u64) -> Case {
    Generator::new(seed, None, &NoSource, Major::default()).case()
}

/// The case that raw bytes stand for in this build. Only text keeps its meaning in the next.
pub fn from_bytes(bytes: &[u8], release: Major) -> Case {
    let mut generator = Generator::new(fingerprint(bytes), None, &NoSource, release);
    let (settings, ops) = generator.sketch(bytes);
    generator.bind(settings, ops)
}

/// Reads a text case, or makes a case of any other bytes.
pub fn decode(bytes: &[u8], release: Major) -> Result<Case, ParseError> {
    match text::is_raw(bytes) {
        true => Ok(from_bytes(bytes, release)),
        false => text::parse(bytes, release),
    }
}
