// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that each cost as much as several ordinary cases, or have few forms. The default mix has few of them, and a
//! focus on their family has little else.

use super::Generator;
use crate::base::prelude::*;
use crate::ops::OpKind::*;
use crate::ops::bind::Theme;
use crate::ops::{Family, Op};

/// The chance of one such op in place of a round, and that of a search among them under `--focus search`.
const RATE: f64 = 0.006;
const FOCUSED_RATE: f64 = 0.1;

pub fn now_and_then(generator: &mut Generator<'_>) -> Option<Op> {
    let (kinds, rate): (&[_], _) = match generator.swarm.focus {
        Some(Family::Search) => (
            &[
                Recall,
                HammingClusters,
                HybridSearch,
                Analyze,
                DistributedIndex,
            ],
            FOCUSED_RATE,
        ),
        _ => (
            &[
                Recall,
                LargeColumn,
                Namespace,
                NamespaceTable,
                HammingClusters,
                HybridSearch,
                Analyze,
                DistributedIndex,
                BlobsVia,
            ],
            RATE,
        ),
    };
    let kind = one_of(&mut generator.rng, kinds);
    generator
        .rng
        .random_bool(rate)
        .then(|| generator.op_of(kind))
}

/// The ops of a case whose theme leaves no time for others.
pub fn whole_case(generator: &mut Generator<'_>) -> Option<Vec<Op>> {
    let (theme, rounds) = match generator.swarm.theme? {
        theme @ Theme::Size => (theme, 1),
        theme @ Theme::Damage => (theme, 2),
        theme @ Theme::Namespaces => (theme, 4),
        _ => return None,
    };
    let mut ops = vec![generator.op_of(Create)];
    if let Some(kind) = generator.swarm.chain.filter(|_| theme != Theme::Namespaces) {
        ops.push(generator.index_of(kind));
    }
    for _ in 0..rounds {
        ops.extend(generator.themed_round(theme));
    }
    Some(ops)
}

/// `bind` makes the writes of such a case large.
pub fn size(generator: &mut Generator<'_>) -> Vec<Op> {
    if generator.rng.random_bool(0.5) {
        return vec![generator.op_of(LargeColumn)];
    }
    let mut ops = vec![generator.op_of(Append), generator.op_of(Append)];
    ops.extend(super::rounds::indexed(generator));
    ops.extend([generator.op(), generator.op()]);
    ops
}

pub fn damage(generator: &mut Generator<'_>) -> Vec<Op> {
    let writes = [Append, Update, AddColumn, Compact, CreateIndex];
    let mut ops = vec![generator.op_among(&writes), generator.op_of(Delete)];
    ops.extend((0..12).map(|_| generator.op_of(Damage)));
    ops
}
