// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The tunables of generation, and swarm selection: each case turns a random part of them off.
//!
//! A case that uses few features uses each of them often, and so reaches the long sequences (index,
//! write, optimize, compact) that an even mix of everything rarely does.

use rand::seq::IteratorRandom;
use strum::IntoEnumIterator;

use crate::base::prelude::*;
use crate::base::random::{Rng, weighted};
use crate::format::case::Case;
use crate::ops::bind::{Swarm, Theme};
use crate::ops::{Family, Op, OpKind};
use crate::state::index::IndexKind;

/// How much likelier `--focus` makes the ops of its family.
const FOCUS_FACTOR: u32 = 10;

/// The share of cases that are [built around an index](Swarm::chain), and under `--focus index`.
const CHAIN_RATE: f64 = 0.35;
const FOCUSED_CHAIN_RATE: f64 = 0.7;

/// The weight of the class that such an index needs: about that of all others together, so that
/// most tables have such a column.
const CHAIN_CLASS_WEIGHT: u32 = 40;

/// The share of cases with a [theme](Swarm::theme), and the same where `--focus` names one.
const THEME_RATE: f64 = 0.55;
const FOCUSED_THEME_RATE: f64 = 0.9;

const RECREATION_RATE: f64 = 0.03;
/// The chance that a case goes on with a round of its theme, and with a round of any.
const OWN_ROUND_RATE: f64 = 0.4;
const ANY_ROUND_RATE: f64 = 0.06;

fn class_weight(class: Class) -> u32 {
    use Class::*;
    match class {
        Null => 1,
        Map | Json | Blob | Geometry => 2,
        Boolean | Decimal | Binary | Dictionary | Struct => 3,
        Float | Temporal | List => 5,
        FixedSizeList => 6,
        Integer | String => 8,
    }
}

fn draw_chain(rng: &mut Rng, focus: Option<Family>) -> Option<IndexKind> {
    let rate = match focus {
        Some(Family::Index | Family::Damage) => FOCUSED_CHAIN_RATE,
        _ => CHAIN_RATE,
    };
    let kinds = IndexKind::iter().map(|kind| (kind, kind.weight()));
    weighted(rng, &kinds.collect_vec()).filter(|_| rng.random_bool(rate))
}

fn draw_theme(rng: &mut Rng, focus: Option<Family>) -> Option<Theme> {
    use Theme::*;
    let common = [History, Lineage, Columns, Concurrency, Concurrency];
    let all = [&common[..], &[Faults, MemWal, Remaps, Races]].concat();
    let (themes, rate): (&[_], _) = match focus {
        Some(Family::History) => (&[History], FOCUSED_THEME_RATE),
        Some(Family::Commit) => (&[Concurrency, Races, Races, Faults], FOCUSED_THEME_RATE),
        Some(Family::Size) => (&[Size], 1.0),
        Some(Family::Damage) => (&[Damage], 1.0),
        Some(Family::Namespace) => (&[Namespaces], 1.0),
        None if rng.random_bool(RECREATION_RATE) => (&[Recreation], 1.0),
        Some(Family::MemWal) => (&[MemWal], FOCUSED_THEME_RATE),
        Some(Family::Write) => (
            &[Columns, Columns, Concurrency, Lineage, Recreation],
            THEME_RATE,
        ),
        Some(Family::Compact) => (&[Remaps, Remaps, Remaps, Concurrency], THEME_RATE / 2.0),
        Some(Family::Read) => (&[Lineage], THEME_RATE),
        Some(_) => (&[History, Columns, Concurrency, Faults], THEME_RATE / 4.0),
        None => (&all, THEME_RATE),
    };
    Some(one_of(rng, themes)).filter(|_| rng.random_bool(rate))
}

impl Swarm {
    pub fn draw(rng: &mut Rng, focus: Option<Family>) -> Self {
        let weigh = |kind: OpKind| match kind.properties().weight {
            weight if Some(kind.family()) == focus => Some((kind, weight * FOCUS_FACTOR)),
            weight => (kind == OpKind::Scan || rng.random_bool(0.7)).then_some((kind, weight)),
        };
        let ops = OpKind::iter().filter_map(weigh).collect();
        let classes =
            Class::iter().filter(|class| *class == Class::Integer || rng.random_bool(0.6));
        let mut classes: Vec<_> = classes.map(|class| (class, class_weight(class))).collect();
        let theme = draw_theme(rng, focus);
        let mut chain = draw_chain(rng, focus);
        // A session caches the most for a search.
        if theme == Some(Theme::Recreation) && chain.is_none() {
            chain = one_of(
                rng,
                &[None, Some(IndexKind::IvfFlat), Some(IndexKind::Inverted)],
            );
        }
        let needed = chain.and_then(IndexKind::column_class);
        classes.extend(needed.map(|class| (class, CHAIN_CLASS_WEIGHT)));
        let index_kinds =
            IndexKind::iter().filter(|kind| chain == Some(*kind) || rng.random_bool(0.6));
        Self {
            ops,
            classes,
            index_kinds: index_kinds.collect(),
            chain,
            theme,
            null_rate: one_of(rng, &[0.0, 0.1, 0.1, 0.25, 0.25, 0.7]),
            foreign_rate: one_of(rng, &[0.0, 0.0, 0.1, 0.5]),
            bad_request_rate: one_of(rng, &[0.0, 0.03, 0.1]),
            most_rows: one_of(rng, &[3, 6, 6, 12, 12, 40]),
            seed: rng.random(),
            focus,
        }
    }

    /// Turns on what the case uses, and gives it more weight.
    pub(super) fn imitate(&mut self, rng: &mut Rng, case: &Case, most: OpKind) {
        for kind in BTreeSet::from_iter(case.ops.iter().map(Op::kind)) {
            let factor = if kind == most { FOCUS_FACTOR } else { 2 };
            self.ops.push((kind, kind.properties().weight * factor));
        }
        let schemas = case
            .ops
            .iter()
            .filter_map(|op| op.field::<Vec<Field>>("schema"));
        let classes = schemas
            .flatten()
            .map(|field| field.ty.class())
            .collect_vec();
        let weight = 2 * CHAIN_CLASS_WEIGHT / classes.len().max(1) as u32;
        self.classes
            .extend(classes.into_iter().map(|class| (class, weight)));
        let indices = case.ops.iter().filter_map(|op| match op {
            Op::CreateIndex(index) => Some(index.kind),
            _ => None,
        });
        self.chain = indices.choose(rng);
        self.index_kinds.extend(self.chain);
        let needed = self.chain.and_then(IndexKind::column_class);
        self.classes
            .extend(needed.map(|class| (class, CHAIN_CLASS_WEIGHT)));
        let has_wal = case
            .ops
            .iter()
            .any(|op| op.kind().family() == Family::MemWal);
        let needs_set_up = matches!(self.theme, Some(Theme::MemWal | Theme::Recreation));
        self.theme = match has_wal {
            true => Some(Theme::MemWal),
            false => self.theme.filter(|_| !needs_set_up && rng.random_bool(0.5)),
        };
    }

    /// The theme of the next ops, if they are a round. Some themes need a case of their own.
    pub fn next_theme(&self, rng: &mut Rng) -> Option<Theme> {
        let own = self.theme.filter(|_| rng.random_bool(OWN_ROUND_RATE));
        use Theme::{Damage, MemWal, Namespaces, Recreation, Size};
        let others = Theme::iter()
            .filter(|theme| ![MemWal, Recreation, Size, Damage, Namespaces].contains(theme));
        let any = others.choose(rng);
        own.or_else(|| any.filter(|_| rng.random_bool(ANY_ROUND_RATE)))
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
}
