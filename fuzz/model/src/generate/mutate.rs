// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Mutation of whole ops. `bind` then mends whatever a change broke further on.

use rand::seq::IndexedMutRandom;

use super::{Generator, rounds};
use crate::base::prelude::*;
use crate::eval::predicate;
use crate::eval::predicate::Predicate;
use crate::format::case::Case;
use crate::ops::{Family, Op, OpKind};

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

/// Takes a case up to a step that did something rare, and tries that step in other ways.
///
/// The ops before it are thinned out, so that what leads to the step gets cheaper with each
/// generation. The step is then repeated with changes, so that one run of those ops serves several
/// tries. After a write come the queries that would show a fault in it.
pub fn branch(case: &Case, step: usize, repeats: usize, generator: &mut Generator<'_>) -> Case {
    let (mut settings, ops) = (case.settings.clone(), &case.ops[..=step]);
    let mut start = step - usize::from(step > 0 && ops[step - 1].is_prefix());
    // A race or a commit is nothing without the ops that were staged for it.
    while start >= 2 && matches!(ops[start - 2], Op::Stage(_)) {
        start -= 2;
    }
    let (before, rare) = ops.split_at(start);
    let mut ops = thinned(before, generator);
    for _ in 0..generator.rng.random_range(0..=2) {
        change(&mut settings, &mut ops, generator);
    }
    ops.truncate(MOST_OPS);
    ops.extend_from_slice(rare);
    if generator.rng.random_bool(0.2) {
        change_type(&mut ops, generator);
    }
    if generator.rng.random_bool(0.4) {
        ops.iter_mut().for_each(|op| redraw_rows(op, generator));
    }
    let is_query = case.ops[step].kind().is_query();
    for _ in 0..repeats {
        if !is_query || generator.rng.random_bool(0.3) {
            ops.extend(rounds::after(is_query, generator));
        }
        ops.extend(rare.iter().map(|op| varied(op, generator)));
    }
    if !is_query {
        ops.extend(rounds::after(is_query, generator));
    }
    ops.truncate(MAX_OPS);
    generator.bind(settings, ops)
}

/// The case with other types, settings, data and ops, and with more ops after it.
pub fn neighbour(case: &Case, generator: &mut Generator<'_>) -> Case {
    let (mut settings, mut ops) = (case.settings.clone(), case.ops.clone());
    match generator.rng.random_range(0..5) {
        0 => change_type(&mut ops, generator),
        1 => settings = generator.settings(),
        2 => ops.iter_mut().for_each(|op| redraw_rows(op, generator)),
        _ => {}
    }
    for _ in 0..generator.rng.random_range(0..=2) {
        change(&mut settings, &mut ops, generator);
    }
    let last = case.ops.last().map(|op| varied(op, generator));
    ops.extend(generator.next_ops().into_iter().chain(last));
    ops.truncate(MAX_OPS);
    generator.bind(settings, ops)
}

/// The case as it is, and then as many ops as a short case has.
pub fn continued(case: &Case, generator: &mut Generator<'_>) -> Case {
    let mut ops = case.ops.clone();
    while ops.len() < case.ops.len() + super::OPS.start() {
        ops.extend(generator.next_ops());
    }
    generator.bind(case.settings.clone(), ops)
}

fn thinned(ops: &[Op], generator: &mut Generator<'_>) -> Vec<Op> {
    let rate = one_of(&mut generator.rng, &[0.0, 0.3, 0.6, 0.9]);
    let mut is_kept = |op: &Op| {
        let dropped = match op.kind() {
            OpKind::Create => 0.0,
            // Later ops mean little without these.
            OpKind::CreateIndex => rate / 3.0,
            kind if kind.family() == Family::MemWal && !kind.is_query() => rate / 3.0,
            kind if kind.is_query() && kind.properties().weight > 0 => 0.9,
            _ => rate,
        };
        !generator.rng.random_bool(dropped)
    };
    // An op stays or goes with its prefix.
    let steps = ops.chunk_by(|op, _| op.is_prefix());
    let kept = steps.filter(|step| step.last().is_some_and(&mut is_kept));
    kept.flatten().cloned().collect()
}

/// The op with some of its fields drawn again.
fn varied(op: &Op, generator: &mut Generator<'_>) -> Op {
    let (mut varied, other) = (op.clone(), generator.op_of(op.kind()));
    let names = Vec::from_iter(varied.fields_mut().into_iter().map(|(name, _)| name));
    let rate = one_of(&mut generator.rng, &[0.1, 0.3, 0.7]);
    for name in names {
        if generator.rng.random_bool(rate) {
            varied.copy_field(name, &other);
        }
    }
    if generator.rng.random_bool(0.5) {
        change_rows(&mut varied, generator);
        change_predicate(&mut varied, generator);
    }
    varied
}

/// `bind` draws the cells that the new type does not admit.
fn change_type(ops: &mut [Op], generator: &mut Generator<'_>) {
    let schema = ops
        .first_mut()
        .and_then(|op| op.field_mut::<Vec<Field>>("schema"));
    let Some(field) = schema.and_then(|schema| schema.choose_mut(&mut generator.rng)) else {
        return;
    };
    let Op::Create(other) = generator.table() else {
        return;
    };
    // One of the same class keeps more of the case's indices and filters valid.
    let is_alike = |other: &&Field| other.ty.class() == field.ty.class() && other.ty != field.ty;
    if let Some(other) = other.schema.iter().rfind(is_alike).or(other.schema.last()) {
        *field = Field::new(&field.name, other.ty.clone());
    }
}

/// The first cell stays, since it is mostly the key by which later ops find the row.
fn redraw_rows(op: &mut Op, generator: &mut Generator<'_>) {
    if let Some(rows) = op.rows_mut().filter(|_| generator.rng.random_bool(0.6)) {
        rows.iter_mut().for_each(|row| row.truncate(1));
        let more = generator.rng.random_range(0..generator.swarm.most_rows);
        rows.resize(MAX_ROWS.min(rows.len() + more), Row::new());
    }
}

/// The case as text of at most so many bytes, less its last ops if need be.
pub fn text_within(case: &mut Case, most_bytes: usize) -> Option<String> {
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
