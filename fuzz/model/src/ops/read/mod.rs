// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that read rows. They change nothing, and each filter is asked with indices on and off.
//! [`check`] judges their answers, but [`blob`], [`lineage`] and [`sql`] judge their own.

pub mod blob;
pub mod check;
pub mod errors;
mod legacy;
pub mod lineage;
pub mod projection;
mod route;
mod scan;
pub mod sql;
mod take;
mod tuning;

pub use self::blob::TakeBlobs;
pub use self::legacy::*;
pub use self::lineage::{Delta, Lineage, SystemColumnFilter, TakeRows};
pub use self::route::*;
pub use self::scan::*;
pub use self::sql::Sql;
pub use self::take::*;
pub use self::tuning::*;
use crate::eval::predicate::apply;
pub use crate::eval::substrait::Producer;
use crate::ops::prelude::*;

/// The expectation of a read of these columns.
pub fn query(
    table: &Table,
    columns: &[Name],
    filter: Option<&Predicate>,
) -> Result<Expectation, InvalidOp> {
    check_distinct(columns)?;
    for column in columns {
        table.field(column)?;
    }
    filter.map_or(Ok(()), |filter| filter.check(&table.schema))?;
    Ok(Expectation::unchanged())
}

/// Lets Lance refuse an op on a table with a column that is named like one of its own, if the error
/// says which.
pub fn with_name_errors(mut expectation: Expectation, table: &Table) -> Expectation {
    let after = expectation
        .success
        .as_ref()
        .and_then(|effect| effect.table.clone());
    for name in Name::OF_RESULTS {
        let has = |table: &Table| table.schema.iter().any(|field| *field.name == *name);
        let is_taken = has(table) || after.as_deref().is_some_and(has);
        expectation = expectation.may_refuse(is_taken, errors::name_clash(name));
    }
    expectation
}

/// Lets Lance refuse any op in which a JSON accessor meets a value that it cannot convert.
pub fn with_json_errors(expectation: Expectation, table: &Table, op: &Op) -> Expectation {
    let is_json = |ty: &Type| *ty == Type::Json;
    if !table.schema.iter().any(|field| field.ty.any(&is_json)) {
        return expectation;
    }
    // Only a merge has predicates on rows other than the table's.
    let source = match op {
        Op::MergeInsert(op) => table.positions(&op.columns).unwrap_or_default(),
        _ => Vec::new(),
    };
    let source = pick(&table.schema, &source);
    let fails = |(column, calls): (&Name, &[Function])| {
        let evaluated = calls.iter().take_while(|call| call.is_evaluated()).count();
        let place = resolve(&source, column).ok();
        let in_source = (op.rows().iter()).filter_map(|row| Some(place.as_ref()?.get(row)));
        let mut cells = table.cells(column).chain(in_source);
        evaluated > 0 && cells.any(|cell| apply(&calls[..evaluated], cell, table.release).is_none())
    };
    let mut copy = op.clone();
    let mut trees = copy.predicates_mut().into_iter();
    let mut is_refused = trees.any(|tree| tree.calls().into_iter().any(fails));
    if let Op::Sql(op) = op {
        is_refused |= op.terms().any(|term| fails((&term.column, &term.calls)));
    }
    expectation.may_refuse(is_refused, errors::JSON_CONVERSION)
}

impl Binder<'_> {
    /// Keeps the names if they are all among the places, and else draws as many others.
    pub(crate) fn projection(&mut self, columns: &mut Vec<Name>, places: &[Field]) {
        let mut names = places.iter().map(|field| field.name.clone()).collect_vec();
        if !columns.iter().all(|column| names.contains(column)) {
            names.shuffle(self.rng);
            names.truncate(columns.len());
            *columns = names;
        }
    }

    /// What a query becomes when the table has nothing for it to search.
    pub(crate) fn plain_scan(&mut self, filter: Option<Predicate>) -> Op {
        let hole = || Predicate::Eq(Name::default(), Value::Null);
        scan_of(Some(&filter.unwrap_or_else(hole))).bind(self)
    }
}

impl StepFacts {
    pub(crate) fn projection(&mut self, columns: &[Name]) {
        self.note(Fact::Projection, !columns.is_empty());
        for column in columns.iter().filter(|column| column.is_nested()) {
            self.on(column, [Fact::ProjectedNested]);
        }
    }
}

fn projections(columns: &[Name]) -> Vec<Vec<Name>> {
    simpler_lists(columns, |name| vec![name.root()])
}
