// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads succeed and change nothing. Their answers are judged in [`crate::check`].

use super::{Expectation, Misfit, refusal};
use crate::op::Op;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use crate::predicate::{Function, Predicate, apply};
use crate::table::{Table, pick, resolve};
use crate::types::{Name, Type};

pub fn query(
    table: &Table,
    columns: &[Name],
    filter: Option<&Predicate>,
) -> Result<Expectation, Misfit> {
    table.projection(columns)?;
    filter.iter().try_for_each(|it| it.check(&table.schema))?;
    Ok(Expectation::unchanged())
}

pub fn scan(table: &Table, op: &Scan) -> Result<Expectation, Misfit> {
    query(table, &op.columns, op.filter.as_ref())
}

pub fn count(table: &Table, op: &Count) -> Result<Expectation, Misfit> {
    query(table, &[], op.filter.as_ref())
}

pub fn take(table: &Table, op: &Take) -> Result<Expectation, Misfit> {
    query(table, &op.columns, None)
}

pub fn sql(_: &Table, _: &Sql) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn partition(_: &Table, _: &Partition) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn paging(_: &Table, _: &Paging) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

/// Lets Lance refuse any op in which a JSON accessor meets a value that it cannot convert.
pub fn converting(expectation: Expectation, table: &Table, op: &Op) -> Expectation {
    let is_json = |ty: &Type| *ty == Type::Json;
    if !table.schema.iter().any(|it| it.ty.any(&is_json)) {
        return expectation;
    }
    let source = match op {
        Op::MergeInsert(op) => pick(
            &table.schema,
            &table.positions(&op.columns).unwrap_or_default(),
        ),
        _ => Vec::new(),
    };
    let fails = |(column, calls): (&Name, &[Function])| {
        let evaluated = calls.iter().take_while(|it| it.is_evaluated()).count();
        let place = resolve(&source, column).ok();
        let theirs = op
            .rows()
            .iter()
            .filter_map(|row| Some(place.as_ref()?.get(row)));
        let mut cells = table.cells(column).chain(theirs);
        evaluated > 0 && cells.any(|cell| apply(&calls[..evaluated], cell).is_none())
    };
    let mut copy = op.clone();
    let mut trees = copy.predicates_mut().into_iter();
    let is_refused = trees.any(|tree| tree.calls().into_iter().any(fails));
    expectation.may_refuse(is_refused, refusal::JSON_CONVERSION)
}
