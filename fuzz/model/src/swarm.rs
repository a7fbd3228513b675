// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The tunables of generation, and swarm selection: each case turns a random part of them off.
//!
//! A case that uses few features uses each of them often, and so reaches the long chains (index,
//! write, optimize, compact) that an even mix of everything rarely does.

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng as _, SeedableRng};
use strum::{EnumIter, IntoEnumIterator};

use crate::case::fingerprint;
use crate::op::index::IndexKind;
use crate::op::{Family, OpKind};
use crate::types::Class;

/// The generator behind every choice. No stored case depends on its output.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

/// How much likelier `--focus` makes the ops of its family.
const FOCUS_FACTOR: u32 = 10;
/// The share of cases that are a [chain](Swarm::chain), and the same under `--focus index`.
const CHAIN_RATE: f64 = 0.35;
const FOCUSED_CHAIN_RATE: f64 = 0.7;
/// About as much as all other classes together, so that most tables have such a column.
const CHAIN_CLASS_WEIGHT: u32 = 40;

/// The share of cases with a [theme](Swarm::theme), and the same where `--focus` names one.
const THEME_RATE: f64 = 0.55;
const FOCUSED_THEME_RATE: f64 = 0.9;
/// The chance that a case goes on with a round of its theme, and with a round of any.
const OWN_ROUND_RATE: f64 = 0.4;
const STRAY_ROUND_RATE: f64 = 0.06;

/// An area whose ops come in rounds, since one alone shows little.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Theme {
    History,
    Lineage,
    Columns,
    Rivals,
    Faults,
    MemWal,
    Remaps,
}

#[derive(Debug, Clone)]
pub struct Swarm {
    ops: Vec<(OpKind, u32)>,
    classes: Vec<(Class, u32)>,
    pub index_kinds: Vec<IndexKind>,
    /// The case builds such an index early, then writes, maintains and queries in turn.
    pub chain: Option<IndexKind>,
    /// Much of the case is rounds of this.
    pub theme: Option<Theme>,
    /// The chance that a cell is NULL.
    pub null_rate: f64,
    /// The chance that a cell comes from the driver's value source.
    pub foreign_rate: f64,
    /// The chance that a request is made invalid on purpose.
    pub bad_request_rate: f64,
    /// The most rows in one write.
    pub most_rows: usize,
    /// Decides [`Self::has`].
    seed: u64,
}

fn op_weight(kind: OpKind) -> u32 {
    use OpKind::*;
    match kind {
        Create => 0,
        Overwrite | Migrate | DropIndex => 1,
        Tag | DropColumn | Reopen => 2,
        Restore | Take | TakeBlobs | AddColumn | AddData => 3,
        Count | Paging | Partition | Sql => 4,
        Match => 2,
        Search => 8,
        Prewarm => 2,
        Nearest | OptimizeIndices | AlterColumn => 5,
        Delete => 6,
        Update | Compact => 8,
        Append | MergeInsert | CreateIndex => 10,
        Scan => 14,

        DropTag | DropBranch | Age | AutoCleanup => 1,
        Branch | Clone => 2,
        Visit | Switch | Cleanup => 3,

        TakeRows | Delta | Address => 2,
        Lineage => 3,

        Upgrade => 1,
        SetMetadata => 2,

        FragmentAppend | FragmentDelete | FragmentAddColumn => 1,
        UpdateColumns => 2,
        WriteColumns | Overlay => 3,

        Stage | Commit | Fault => 0,
        Crowd => 2,

        WalInit | WalOpen | WalPut | WalDelete | WalFlush | WalClose | WalFold | WalMaintain
        | WalEvolve | WalScan | WalLookup | WalNearest | WalMatch | WalSearch => 0,

        RemapIndex | TrimRemaps => 0,
        Recluster | Similar | Duplicates | SerializeCache | Legacy => 1,
        DescribeIndex | MemtableSearch => 2,
    }
}

fn class_weight(class: Class) -> u32 {
    use Class::*;
    match class {
        Null => 1,
        Map | Json | Blob => 2,
        Boolean | Decimal | Binary | Dictionary | Struct => 3,
        Float | Temporal | List => 5,
        FixedSizeList => 6,
        Integer | String => 8,
    }
}

/// How often a chain is about the kind, and the class of column that the kind needs.
fn chain_needs(kind: IndexKind) -> (u32, Option<Class>) {
    use IndexKind::*;
    match kind {
        BTree => (6, None),
        Bitmap | ZoneMap => (4, None),
        BloomFilter => (2, None),
        NGram | Fm => (4, Some(Class::String)),
        MinHashLsh => (2, Some(Class::String)),
        Inverted => (6, Some(Class::String)),
        LabelList => (3, Some(Class::List)),
        Json => (5, Some(Class::Json)),
        IvfFlat => (3, Some(Class::FixedSizeList)),
        IvfPq | IvfSq | IvfRq | IvfHnswFlat | IvfHnswPq | IvfHnswSq => {
            (1, Some(Class::FixedSizeList))
        }
    }
}

fn draw_chain(rng: &mut Rng, focus: Option<Family>) -> Option<IndexKind> {
    let rate = match focus {
        Some(Family::Index) => FOCUSED_CHAIN_RATE,
        _ => CHAIN_RATE,
    };
    let kinds: Vec<_> = IndexKind::iter()
        .map(|it| (it, chain_needs(it).0))
        .collect();
    weighted(rng, &kinds).filter(|_| rng.random_bool(rate))
}

fn draw_theme(rng: &mut Rng, focus: Option<Family>) -> Option<Theme> {
    use Theme::*;
    let (themes, rate): (&[_], _) = match focus {
        Some(Family::History) => (&[History], FOCUSED_THEME_RATE),
        Some(Family::Commit) => (&[Rivals, Rivals, Faults], FOCUSED_THEME_RATE),
        Some(Family::MemWal) => (&[MemWal], FOCUSED_THEME_RATE),
        Some(Family::Write) => (&[Columns, Columns, Rivals, Lineage], THEME_RATE),
        Some(Family::Compact) => (&[Remaps, Remaps, Remaps, Rivals], THEME_RATE / 2.0),
        Some(Family::Read) => (&[Lineage], THEME_RATE),
        Some(_) => (&[History, Columns, Rivals, Faults], THEME_RATE / 4.0),
        None => (
            &[
                History, Lineage, Columns, Rivals, Rivals, Faults, MemWal, Remaps,
            ],
            THEME_RATE,
        ),
    };
    Some(one_of(rng, themes)).filter(|_| rng.random_bool(rate))
}

impl Swarm {
    pub fn draw(rng: &mut Rng, focus: Option<Family>) -> Self {
        let weigh = |kind: OpKind| match kind {
            _ if Some(kind.family()) == focus => Some((kind, op_weight(kind) * FOCUS_FACTOR)),
            OpKind::Scan => Some((kind, op_weight(kind))),
            _ => rng.random_bool(0.7).then(|| (kind, op_weight(kind))),
        };
        let ops = OpKind::iter().filter_map(weigh).collect();
        let classes = Class::iter().filter(|it| *it == Class::Integer || rng.random_bool(0.6));
        let mut classes: Vec<_> = classes.map(|class| (class, class_weight(class))).collect();
        let chain = draw_chain(rng, focus);
        let needed = chain.and_then(|kind| chain_needs(kind).1);
        classes.extend(needed.map(|class| (class, CHAIN_CLASS_WEIGHT)));
        let index_kinds = IndexKind::iter().filter(|it| chain == Some(*it) || rng.random_bool(0.6));
        Self {
            ops,
            classes,
            index_kinds: index_kinds.collect(),
            chain,
            theme: draw_theme(rng, focus),
            null_rate: one_of(rng, &[0.0, 0.1, 0.1, 0.25, 0.25, 0.7]),
            foreign_rate: one_of(rng, &[0.0, 0.0, 0.1, 0.5]),
            bad_request_rate: one_of(rng, &[0.0, 0.03, 0.1]),
            most_rows: one_of(rng, &[3, 6, 6, 12, 12, 40]),
            seed: rng.random(),
        }
    }

    /// Whether the named feature is on for this case, as it is for this share of all cases.
    pub fn has(&self, feature: &str, share: f64) -> bool {
        rng(self.seed ^ fingerprint(feature.as_bytes())).random_bool(share)
    }

    /// The theme of the next ops, if they are a round. A MemWAL needs a case of its own.
    pub fn next_theme(&self, rng: &mut Rng) -> Option<Theme> {
        let own = self.theme.filter(|_| rng.random_bool(OWN_ROUND_RATE));
        let stray = Theme::iter().filter(|it| *it != Theme::MemWal).choose(rng);
        own.or_else(|| stray.filter(|_| rng.random_bool(STRAY_ROUND_RATE)))
    }

    pub fn op_kind(&self, rng: &mut Rng) -> OpKind {
        weighted(rng, &self.ops).unwrap_or(OpKind::Scan)
    }

    /// One of the kinds, by weight. If the swarm has none of them, the first.
    pub fn op_kind_among(&self, rng: &mut Rng, kinds: &[OpKind]) -> OpKind {
        let mut ops = self.ops.clone();
        ops.retain(|(kind, _)| kinds.contains(kind));
        weighted(rng, &ops).unwrap_or(kinds[0])
    }

    pub fn allows(&self, kind: OpKind) -> bool {
        self.ops
            .iter()
            .any(|(it, weight)| *it == kind && *weight > 0)
    }

    pub fn class(&self, rng: &mut Rng) -> Class {
        weighted(rng, &self.classes).unwrap_or(Class::Integer)
    }
}

fn weighted<T: Copy>(rng: &mut Rng, items: &[(T, u32)]) -> Option<T> {
    let mut left = rng.random_range(0..items.iter().map(|it| it.1).sum::<u32>().max(1));
    items.iter().find_map(|(item, weight)| {
        let is_hit = left < *weight;
        left = left.saturating_sub(*weight);
        is_hit.then_some(*item)
    })
}

/// One of the items, of which there is at least one.
pub fn one_of<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items
        .choose(rng)
        .expect("there are items to choose from")
        .clone()
}
