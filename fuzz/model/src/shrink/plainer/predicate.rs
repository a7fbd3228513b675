// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer predicates.

use super::thinned;
use crate::op::Op;
use crate::predicate::{Comparison, Predicate};
use crate::types::Name;
use crate::value::Value;

const MOST_CUTS: usize = 24;

pub fn with_plainer_predicates(op: &Op) -> Vec<Op> {
    let mut variants = Vec::new();
    for (at, tree) in op.clone().predicates_mut().into_iter().enumerate() {
        for plainer in plainer_predicate(tree) {
            let mut variant = op.clone();
            *variant.predicates_mut()[at] = plainer;
            variants.push(variant);
        }
    }
    variants
}

fn plainer_predicate(tree: &Predicate) -> Vec<Predicate> {
    let mut plainer: Vec<_> = tree.nodes().into_iter().skip(1).cloned().collect();
    for (at, branch) in tree.branches().into_iter().enumerate() {
        for variant in plainer_predicate(branch) {
            let mut copy = tree.clone();
            *copy.branches_mut()[at] = variant;
            plainer.push(copy);
        }
    }
    let Some((column, literals)) = tree.leaf() else {
        return plainer;
    };
    let equal = |value: &&Value| Predicate::Eq(column.clone(), (*value).clone());
    plainer.extend(literals.iter().map(equal));
    match tree.clone() {
        Predicate::In(name, values) => {
            plainer.extend(thinned(&values).map(|it| Predicate::In(name.clone(), it)))
        }
        Predicate::HasAny(name, values) | Predicate::HasAll(name, values) => {
            plainer.extend(
                values
                    .into_iter()
                    .map(|it| Predicate::HasAny(name.clone(), vec![it])),
            );
        }
        Predicate::Between(name, low, high) => {
            plainer.extend([Predicate::Ge(name.clone(), low), Predicate::Le(name, high)]);
        }
        Predicate::Like(_, Value::Text(text))
        | Predicate::Contains(_, Value::Text(text))
        | Predicate::StartsWith(_, Value::Text(text))
        | Predicate::HasTokens(_, Value::Text(text)) => {
            plainer.extend(shorter(&text).map(|text| {
                let mut copy = tree.clone();
                if let Some((_, literals)) = copy.leaf_mut() {
                    literals.into_iter().for_each(|it| *it = text.clone());
                }
                copy
            }));
        }
        Predicate::Columns(name, comparison, other) => {
            plainer.push(Predicate::Columns(name.clone(), Comparison::Eq, other));
            plainer.push(Predicate::Columns(name.clone(), comparison, name));
        }
        Predicate::Flag(name) => plainer.push(Predicate::Eq(name, Value::Bool(true))),
        Predicate::Of(name, calls, test) => {
            plainer.push(renamed(*test.clone(), &name));
            let of = |calls, test| Predicate::Of(name.clone(), calls, Box::new(test));
            plainer.extend(thinned(&calls).map(|calls| of(calls, *test.clone())));
            let tests = plainer_predicate(&test).into_iter();
            plainer.extend(tests.map(|test| of(calls.clone(), test)));
        }
        _ => {}
    }
    plainer
}

/// The text without one of its characters. It never becomes empty, which is a case of its own.
fn shorter(text: &str) -> impl Iterator<Item = Value> {
    let letters: Vec<_> = text.chars().collect();
    let variants: Vec<_> = thinned(&letters).take(MOST_CUTS).collect();
    let variants = variants.into_iter().filter(|it| !it.is_empty());
    variants.map(|it| Value::Text(it.into_iter().collect()))
}

/// The test of an `Of`, on the column itself.
fn renamed(mut test: Predicate, column: &Name) -> Predicate {
    if let Some((name, _)) = test.leaf_mut() {
        *name = column.clone();
    }
    for branch in test.branches_mut() {
        *branch = renamed(branch.clone(), column);
    }
    test
}
