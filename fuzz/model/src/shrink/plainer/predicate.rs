// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer predicates.

use super::thinned;
use crate::op::Op;
use crate::predicate::Predicate;
use crate::value::Value;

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
        _ => {}
    }
    plainer
}
