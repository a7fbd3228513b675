// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer ops on versions.

use super::{each, resets, thinned};
use crate::op::Op;
use crate::op::history::{
    At, AutoCleanup, Branch, Cleanup, CloneTable, DropBranch, Restore, Select, Tag, Visit,
};

/// The latest version, and those nearer to it.
fn nearer(at: &At) -> impl Iterator<Item = At> + use<> {
    let others = match at {
        At::Latest => vec![],
        At::Back(back) => (1..*back).map(At::Back).collect(),
        At::Tag(_) => (1..=3).map(At::Back).collect(),
        At::Line(name, back) => {
            let on_it = (0..*back).map(|it| At::Line(name.clone(), it));
            on_it.chain([At::Back(*back)]).collect()
        }
    };
    std::iter::once(At::Latest).chain(others)
}

pub fn tag(op: &Tag) -> Vec<Op> {
    let mut variants = resets!(op, update);
    variants.extend(nearer(&op.at).map(|at| Tag { at, ..op.clone() }));
    each(Op::Tag, variants)
}

pub fn restore(op: &Restore) -> Vec<Op> {
    let variants = (0..op.back.unwrap_or_default()).map(|back| Restore {
        back: Some(back),
        ..Restore::default()
    });
    variants.map(Op::Restore).collect()
}

pub fn visit(op: &Visit) -> Vec<Op> {
    nearer(&op.at).map(|at| Op::Visit(Visit { at })).collect()
}

pub fn branch(op: &Branch) -> Vec<Op> {
    let mut variants = resets!(op, switch);
    variants.extend(nearer(&op.from).map(|from| Branch { from, ..op.clone() }));
    if !op.name.is_plain() {
        variants.push(Branch {
            name: "b9".into(),
            ..op.clone()
        });
    }
    each(Op::Branch, variants)
}

pub fn drop_branch(op: &DropBranch) -> Vec<Op> {
    each(Op::DropBranch, resets!(op, force))
}

pub fn clone_table(op: &CloneTable) -> Vec<Op> {
    let mut variants = resets!(op, deep, switch);
    variants.extend(nearer(&op.from).map(|from| CloneTable { from, ..op.clone() }));
    each(Op::Clone, variants)
}

pub fn cleanup(op: &Cleanup) -> Vec<Op> {
    let mut variants = resets!(op, select, unverified, skip_tagged, cascade, respelled);
    let selections: Vec<_> = match &op.select {
        Select::All => vec![],
        Select::Before(back) => (0..*back).map(Select::Before).collect(),
        Select::OlderThan(back) => vec![Select::Before(*back)],
        Select::Only(backs) => thinned(backs).map(Select::Only).collect(),
        Select::Retain(count) => vec![Select::Retain(count / 2)],
    };
    variants.extend(selections.into_iter().map(|select| Cleanup {
        select,
        ..op.clone()
    }));
    each(Op::Cleanup, variants)
}

pub fn auto_cleanup(op: &AutoCleanup) -> Vec<Op> {
    let one = |number: Option<u32>| number.and(Some(1));
    let variants = vec![
        AutoCleanup {
            cascade: false,
            ..*op
        },
        AutoCleanup {
            retain: None,
            ..*op
        },
        AutoCleanup {
            older_than_days: None,
            ..*op
        },
        AutoCleanup {
            interval: one(op.interval),
            ..*op
        },
        AutoCleanup {
            retain: one(op.retain),
            ..*op
        },
    ];
    each(Op::AutoCleanup, variants)
}
