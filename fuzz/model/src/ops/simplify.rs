// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Simpler forms of ops and of predicates, for the shrinker to try.

use crate::eval::predicate::Comparison;
use crate::ops::prelude::*;
use crate::ops::read::Scan;

/// Copies of a value, each with one of the given values in a field: `vary!(op, k = [1, 10])`.
macro_rules! vary {
    ($value:expr, $($($field:ident).+ = $values:expr),+ $(,)?) => {{
        let mut copies = Vec::new();
        $(for value in IntoIterator::into_iter($values) {
            let mut copy = $value.clone();
            copy.$($field).+ = value;
            copies.push(copy.into());
        })+
        copies
    }};
}
pub(crate) use vary;

impl Op {
    /// Simpler ops, the boldest first.
    pub fn simplify(&self, table: &Table) -> Vec<Self> {
        let (resets, own) = self.variants(table);
        let (same_kind, others) = own.into_iter().partition(|op| op.kind() == self.kind());
        let scan = Vec::from_iter(self.filter().map(|filter| scan_of(Some(filter))));
        let pruned = with_simpler_predicates(self);
        let mut simpler = [scan, others, resets, same_kind, pruned].concat();
        simpler.retain(|op| op != self);
        simpler
    }
}

pub fn into_ops(ops: impl IntoIterator<Item = impl Into<Op>>) -> Vec<Op> {
    ops.into_iter().map(Into::into).collect()
}

/// Copies of the list, each without one item.
pub fn thinned<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat())
}

pub fn scan_of(filter: Option<&Predicate>) -> Op {
    Op::Scan(Scan {
        filter: filter.cloned(),
        ..Scan::default()
    })
}

/// Copies of the list, each without one item or with a simpler one in its place.
pub fn simpler_lists<T: Clone>(items: &[T], simpler: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut lists: Vec<_> = thinned(items).collect();
    for (at, item) in items.iter().enumerate() {
        let replace = |new| [&items[..at], &[new], &items[at + 1..]].concat();
        lists.extend(simpler(item).into_iter().map(replace));
    }
    lists
}

/// Each word alone, then the text without each word.
pub fn shorter(text: &str) -> Vec<String> {
    let words = text.split_ascii_whitespace().collect_vec();
    let alone = words.iter().map(|word| (*word).to_owned());
    let fewer = thinned(&words).map(|thinned| thinned.join(" "));
    alone.chain(fewer).filter(|text| !text.is_empty()).collect()
}

/// How many characters of a text are tried for removal.
const MOST_CUTS: usize = 24;

fn with_simpler_predicates(op: &Op) -> Vec<Op> {
    let mut variants = Vec::new();
    for (at, tree) in op.clone().predicates_mut().into_iter().enumerate() {
        for simpler in simpler_predicates(tree) {
            let mut variant = op.clone();
            *variant.predicates_mut()[at] = simpler;
            variants.push(variant);
        }
    }
    variants
}

fn simpler_predicates(tree: &Predicate) -> Vec<Predicate> {
    let mut simpler: Vec<_> = tree.nodes().into_iter().skip(1).cloned().collect();
    for (at, branch) in tree.branches().into_iter().enumerate() {
        for variant in simpler_predicates(branch) {
            let mut copy = tree.clone();
            *copy.branches_mut()[at] = variant;
            simpler.push(copy);
        }
    }
    let Some((column, literals)) = tree.leaf() else {
        return simpler;
    };
    let equal = |value: &&Value| Predicate::Eq(column.clone(), (*value).clone());
    simpler.extend(literals.iter().map(equal));
    match tree.clone() {
        Predicate::In(name, values) => {
            simpler.extend(thinned(&values).map(|fewer| Predicate::In(name.clone(), fewer)));
        }
        Predicate::HasAny(name, values) | Predicate::HasAll(name, values) => {
            let has = |value| Predicate::HasAny(name.clone(), vec![value]);
            simpler.extend(values.into_iter().map(has));
        }
        Predicate::Between(name, low, high) => {
            simpler.extend([Predicate::Ge(name.clone(), low), Predicate::Le(name, high)]);
        }
        Predicate::Like(_, Value::Text(text))
        | Predicate::Contains(_, Value::Text(text))
        | Predicate::StartsWith(_, Value::Text(text))
        | Predicate::HasTokens(_, Value::Text(text)) => {
            // The text never becomes empty, which is a case of its own.
            let letters = text.chars().collect_vec();
            let shorter = thinned(&letters).take(MOST_CUTS);
            for fewer in shorter.filter(|fewer| !fewer.is_empty()) {
                let mut copy = tree.clone();
                for literal in copy.leaf_mut().into_iter().flat_map(|(_, texts)| texts) {
                    *literal = Value::Text(fewer.iter().collect());
                }
                simpler.push(copy);
            }
        }
        Predicate::Columns(name, comparison, other) => {
            simpler.push(Predicate::Columns(name.clone(), Comparison::Eq, other));
            simpler.push(Predicate::Columns(name.clone(), comparison, name));
        }
        Predicate::Chain(name, first, terms) => {
            let fewer = [2, terms / 2, terms - terms / 8]
                .into_iter()
                .filter(|fewer| *fewer < terms);
            simpler.extend(fewer.map(|terms| Predicate::Chain(name.clone(), first.clone(), terms)));
        }
        Predicate::Flag(name) => simpler.push(Predicate::Eq(name, Value::Bool(true))),
        Predicate::Of(name, calls, test) => {
            simpler.push(renamed(*test.clone(), &name));
            let of = |calls, test| Predicate::Of(name.clone(), calls, Box::new(test));
            simpler.extend(thinned(&calls).map(|calls| of(calls, *test.clone())));
            let tests = simpler_predicates(&test).into_iter();
            simpler.extend(tests.map(|test| of(calls.clone(), test)));
        }
        _ => {}
    }
    simpler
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
