// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Mutation and crossover of whole ops. `bind` then mends whatever a change broke further on.

use rand::seq::IndexedMutRandom;

use super::{Generator, rounds};
use crate::base::prelude::*;
use crate::eval::predicate;
use crate::eval::predicate::Predicate;
use crate::format::case::Case;
use crate::ops::Op;

/// Longer cases cost more time than they find.
const MOST_OPS: usize = 56;
const MOST_CHANGES: usize = 5;

pub fn mutate(case: &Case, generator: &mut Generator<'_>) -> Case {
    let (mut settings, mut ops) = (case.settings.clone(), case.ops.clone());
    for _ in 0..generator.rng.random_range(1..=MOST_CHANGES) {
        change(&mut settings, &mut ops, generator);
    }
    ops.truncate(MOST_OPS);
    generator.bind(settings, ops)
}

/// The start of one case, then a run of ops from the other, then perhaps the first one's end.
pub fn cross(first: &Case, second: &Case, generator: &mut Generator<'_>) -> Case {
    let rng = &mut generator.rng;
    let (head, tail) = first.ops.split_at(rng.random_range(0..=first.ops.len()));
    let from = rng.random_range(0..=second.ops.len());
    let run = &second.ops[from..rng.random_range(from..=second.ops.len())];
    let tail = if rng.random() { tail } else { &[] };
    let ops = [head, run, tail].concat().into_iter().take(MOST_OPS);
    generator.bind(first.settings.clone(), ops.collect())
}

/// The case as text of at most so many bytes, less its last ops if need be.
pub fn text_within(mut case: Case, most_bytes: usize) -> Option<String> {
    while !case.ops.is_empty() {
        let text = case.to_text();
        if text.len() <= most_bytes {
            return Some(text);
        }
        case.ops.pop();
    }
    None
}

fn change(settings: &mut Settings, ops: &mut Vec<Op>, generator: &mut Generator<'_>) {
    let length = ops.len();
    if length == 0 {
        return;
    }
    let at = generator.rng.random_range(0..length);
    let after_create = generator.rng.random_range(1..=length);
    let mut insert = |run: Vec<Op>| drop(ops.splice(after_create..after_create, run));
    match generator.rng.random_range(0..16) {
        0 => insert(rounds::indexed(generator)),
        1 => insert(match generator.swarm.theme {
            Some(theme) => generator.themed_round(theme),
            None => vec![generator.op()],
        }),
        2..=4 => {
            let count = generator.rng.random_range(1..=4);
            insert((0..count).map(|_| generator.op()).collect());
        }
        5..=7 if at > 0 => {
            ops.drain(at..length.min(at + generator.rng.random_range(1..=4)));
        }
        8 if at > 0 => ops.insert(after_create, ops[at].clone()),
        9 if at > 0 => ops.swap(at, after_create.min(length - 1)),
        10 => *settings = generator.settings(),
        11 | 12 => change_rows(&mut ops[at], generator),
        13 => change_predicate(&mut ops[at], generator),
        _ => ops[at] = generator.op_of(ops[at].kind()),
    }
}

/// `bind` draws the cells that a row lacks.
fn change_rows(op: &mut Op, generator: &mut Generator<'_>) {
    let rng = &mut generator.rng;
    let Some(rows) = op.rows_mut() else { return };
    let at = rng.random_range(0..=rows.len());
    match (rng.random_range(0..4), rows.get_mut(at)) {
        (0, Some(row)) => row.truncate(rng.random_range(0..=row.len())),
        (1, Some(_)) => rows.push(rows[at].clone()),
        (2, Some(_)) => drop(rows.remove(at)),
        _ => rows.insert(at, Row::new()),
    }
}

fn change_predicate(op: &mut Op, generator: &mut Generator<'_>) {
    let mut predicates = op.predicates_mut();
    let Some(tree) = predicates.choose_mut(&mut generator.rng) else {
        return;
    };
    let (old, new) = (Box::new(tree.clone()), generator.draw(predicate::tree));
    **tree = match generator.rng.random_range(0..4) {
        _ if old.depth() > 4 => new,
        0 => Predicate::Not(old),
        1 => Predicate::And(old, new.into()),
        2 => Predicate::Or(old, new.into()),
        _ => new,
    };
}
