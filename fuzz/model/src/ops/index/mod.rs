// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that build, update, inspect and remove indices. None changes a row.

pub mod check;
mod create;
mod distributed;
pub mod errors;
mod manage;
mod optimize;
mod probe;

pub use self::create::*;
pub use self::distributed::{Build, DistributedIndex};
pub use self::manage::*;
pub use self::optimize::*;
pub use self::probe::query_about;
use crate::ops::facts::holding;
use crate::ops::fts::text_training;
use crate::ops::prelude::*;
use crate::ops::vector::vector_training;
use crate::state::index::IndexClass;

pub fn existing<'a>(table: &'a Table, name: &Name) -> Result<&'a Index, InvalidOp> {
    let missing = || InvalidOp(format!("there is no index {name} at this step"));
    table.index(name).ok_or_else(missing)
}

/// Adds the errors that building or optimizing the index may meet.
fn training(
    table: &Table,
    index: &Index,
    expectation: Expectation,
) -> Result<Expectation, InvalidOp> {
    match index.kind.class() {
        IndexClass::Text => text_training(table, index, expectation),
        IndexClass::Ivf(_) | IndexClass::Hnsw(_) => vector_training(table, index, expectation),
        IndexClass::Exact | IndexClass::Inexact => Ok(expectation
            .may_refuse(!index.holds_its_path(table), errors::MIXED_JSON)
            .must_refuse(index.shingle_size == Some(0), super::errors::EMPTY_SHINGLE)),
    }
}

impl Binder<'_> {
    fn new_index_name(&self) -> Name {
        unused_name("i", |name| self.model.table.index(name).is_some())
    }

    /// Calls `op` with the name of an index, or for a bad request with an unused name. If the table
    /// has no index, the result builds one.
    pub(crate) fn with_index<T: Into<Op>>(&mut self, op: impl FnOnce(&mut Self, Name) -> T) -> Op {
        let name = match self.wants_bad_request() {
            true => Some(self.new_index_name()),
            false => (self.table().indices.choose(self.rng)).map(|index| index.name.clone()),
        };
        match name {
            Some(name) => op(self, name).into(),
            None => CreateIndex::default().bind(self),
        }
    }
}

impl StepFacts {
    /// Notes a fact about the column of the index.
    pub(crate) fn on_index(&mut self, name: &Name, fact: Fact, table: &Table) {
        if let Some(index) = table.index(name) {
            self.on(&index.column, [fact]);
        }
    }
}

/// A BTree is the simplest exact index, so a bug that needs just a BTree is taken to need either.
pub fn index_facts(
    index: &Index,
    of_kind: fn(IndexKind) -> Fact,
    exact: Fact,
) -> impl Iterator<Item = Fact> {
    let is_exact = matches!(index.kind, IndexKind::BTree | IndexKind::Bitmap);
    let is_other = index.kind != IndexKind::BTree;
    holding([(of_kind(index.kind), is_other), (exact, is_exact)])
}
