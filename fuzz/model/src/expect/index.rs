// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Indices change no row, so the model only lists them.

use super::{Expectation, Misfit, Model, check_sizes, fits, refusal};
use crate::check::vector::usable;
use crate::limits::MAX_FAN_OUT;
use crate::op::index::{CreateIndex, DropIndex, IndexKind, OptimizeIndices};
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
    let index = Index {
        name: op.name.clone(),
        column: op.column.clone(),
        kind: op.kind,
        metric: op.metric,
        partitions: op.size.unwrap_or(1),
    };
    fits!(
        op.kind != IndexKind::IvfFlat || index.partitions <= MAX_FAN_OUT,
        "a vector index has at most {MAX_FAN_OUT} partitions"
    );
    // `replace` only replaces an index on the same column.
    let is_taken = (table.index(&op.name)).is_some_and(|it| !op.replace || it.column != op.column);
    let lacks_vectors = lacks_vectors(table, &index);
    let mut next = table.clone();
    next.indices.retain(|it| it.name != op.name);
    next.indices.push(index);
    Ok(Expectation::becomes(next)
        .may_refuse(lacks_vectors, refusal::TOO_FEW_VECTORS)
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

fn lacks_vectors(table: &Table, index: &Index) -> bool {
    let vectors = table
        .cells(&index.column)
        .filter_map(|it| usable(it, index.metric));
    index.kind == IndexKind::IvfFlat && vectors.count() < index.partitions as usize
}

pub fn optimize(table: &Table, _: &OptimizeIndices) -> Expectation {
    let lacks_vectors = table
        .indices
        .iter()
        .any(|index| lacks_vectors(table, index));
    Expectation::unchanged().may_refuse(lacks_vectors, refusal::TOO_FEW_VECTORS)
}

pub fn drop(table: &Table, op: &DropIndex) -> Result<Expectation, Misfit> {
    op.name.check()?;
    let mut next = table.clone();
    next.indices.retain(|index| index.name != op.name);
    let is_missing = table.index(&op.name).is_none();
    Ok(Expectation::becomes(next).must_refuse(is_missing, refusal::NO_SUCH_INDEX))
}
