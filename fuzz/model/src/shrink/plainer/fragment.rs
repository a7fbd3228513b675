// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer writes that are made fragment by fragment. The plainest is one call on the dataset.

use super::{each, resets, write};
use crate::op::Op;
use crate::op::fragment::{FragmentAddColumn, FragmentDelete, Patch, Via};
use crate::op::write::{Append, Delete, Matched, MergeInsert};
use crate::table::{Table, pick};

pub fn patch(op: &Patch, via: Via, table: &Table) -> Vec<Op> {
    let merge = Op::MergeInsert(MergeInsert {
        on: vec![op.on.clone()],
        columns: op.names(),
        rows: op.rows.clone(),
        matched: Matched::Update,
        ..MergeInsert::default()
    });
    let mut variants = resets!(op, flaw, batch_rows, everywhere, sparse, version);
    let all = 0..op.columns.len();
    for left_out in all.clone() {
        let kept: Vec<_> = all.clone().filter(|at| *at != left_out).collect();
        variants.push(with_columns(op, &kept));
    }
    let own = |name: &_| op.columns.iter().position(|it| it == name);
    let in_order: Vec<_> = table.names().iter().filter_map(own).collect();
    variants.push(with_columns(op, &in_order));
    let variants = variants.into_iter().map(|it| via.op(it));
    let replacement = Op::WriteColumns(op.clone());
    [merge, replacement].into_iter().chain(variants).collect()
}

fn with_columns(op: &Patch, kept: &[usize]) -> Patch {
    let cells: Vec<_> = [0]
        .into_iter()
        .chain(kept.iter().map(|at| at + 1))
        .collect();
    Patch {
        columns: pick(&op.columns, kept),
        rows: op.rows.iter().map(|row| pick(row, &cells)).collect(),
        ..op.clone()
    }
}

pub fn append(op: &Append, table: &Table) -> Vec<Op> {
    let variants = write::append(op, table).into_iter().map(|it| match it {
        Op::Append(it) => Op::FragmentAppend(it),
        other => other,
    });
    let whole = Op::Append(op.clone());
    [whole].into_iter().chain(variants).collect()
}

pub fn delete(op: &FragmentDelete) -> Vec<Op> {
    let filter = op.filter.clone();
    let variants = each(Op::FragmentDelete, resets!(op, by_offset));
    [vec![Op::Delete(Delete { filter })], variants].concat()
}

pub fn add_column(op: &FragmentAddColumn) -> Vec<Op> {
    let variants = resets!(op, renumbered, batch_rows, sql);
    let whole = vec![Op::AddColumn(op.whole())];
    [whole, each(Op::FragmentAddColumn, variants)].concat()
}
