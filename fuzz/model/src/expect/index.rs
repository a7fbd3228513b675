// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Indices change no row, so the model only lists them.

use super::{Expectation, Misfit, Model, check_sizes, fits, refusal, text, vector};
use crate::op::index::{CreateIndex, DropIndex, IndexKind, OptimizeIndices, Prewarm};
use crate::table::{Index, Table};
use crate::types::{Class, Type};

pub fn create(model: &Model, op: &CreateIndex) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    op.name.check()?;
    check_sizes(&[op.size])?;
    let ty = &table.field(&op.column)?.ty;
    fits!(
        op.kind.suits(ty),
        "a {:?} index does not suit {} {ty}",
        op.kind,
        op.column
    );
    // `replace` only replaces an index on the same column.
    let is_taken = (table.index(&op.name)).is_some_and(|it| !op.replace || it.column != op.column);
    let mut next = table.clone();
    next.indices.retain(|it| it.name != op.name);
    next.indices.push(op.clone());
    Ok(training(table, op, Expectation::becomes(next))?
        .may_refuse(!is_promised(op.kind, ty), refusal::INDEX_TYPE)
        .may_refuse(
            model.settings.stable_row_ids && table.has_deferred_remap,
            refusal::DEFERRED_STABLE_IDS,
        )
        .must_refuse(is_taken, refusal::INDEX_EXISTS))
}

/// Whether Lance says that the index takes the type. On others it may refuse, or else be right.
fn is_promised(kind: IndexKind, ty: &Type) -> bool {
    let is_hashed = match ty.class() {
        Class::Integer | Class::String | Class::Binary => !matches!(ty, Type::FixedSizeBinary(_)),
        Class::Float | Class::Temporal => !matches!(ty, Type::Float16 | Type::Duration(_)),
        _ => false,
    };
    kind != IndexKind::BloomFilter || is_hashed
}

fn training(table: &Table, index: &Index, expectation: Expectation) -> Result<Expectation, Misfit> {
    match index.kind {
        IndexKind::Inverted => text::training(table, index, expectation),
        kind if kind.is_vector() => vector::training(table, index, expectation),
        _ => Ok(expectation),
    }
}

pub fn optimize(model: &Model, _: &OptimizeIndices) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    let mut indices = table.indices.iter();
    indices.try_fold(Expectation::unchanged(), |it, index| {
        training(table, index, it)
    })
}

pub fn drop(table: &Table, op: &DropIndex) -> Result<Expectation, Misfit> {
    op.name.check()?;
    let mut next = table.clone();
    next.indices.retain(|index| index.name != op.name);
    let is_missing = table.index(&op.name).is_none();
    Ok(Expectation::becomes(next).must_refuse(is_missing, refusal::NO_SUCH_INDEX))
}

pub fn prewarm(_: &Table, _: &Prewarm) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
