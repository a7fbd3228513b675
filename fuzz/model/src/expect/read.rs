// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads succeed and change nothing. Their answers are judged in [`crate::check`].

use itertools::Itertools;

use super::{Expectation, Misfit, fits, refusal};
use crate::check::read::or_all;
use crate::limits::MAX_COLUMNS;
use crate::op::Op;
use crate::op::read::{Count, Paging, Partition, Scan, Sql, Take, Tuning};
use crate::predicate::{Function, Predicate, apply};
use crate::table::{Table, pick, resolve};
use crate::types::{Class, Name, Type, check_distinct};

pub fn query(
    table: &Table,
    columns: &[Name],
    filter: Option<&Predicate>,
) -> Result<Expectation, Misfit> {
    check_distinct(columns)?;
    columns
        .iter()
        .try_for_each(|it| table.field(it).map(drop))?;
    filter.iter().try_for_each(|it| it.check(&table.schema))?;
    Ok(Expectation::unchanged())
}

pub fn scan(table: &Table, op: &Scan) -> Result<Expectation, Misfit> {
    let expectation = query(table, &op.columns, op.filter.as_ref())?;
    tuned(expectation, table, &op.tuning)
}

/// A degenerate setting works, or is refused by its name.
fn tuned(
    mut expectation: Expectation,
    table: &Table,
    tuning: &Tuning,
) -> Result<Expectation, Misfit> {
    let rows = table.rows.len();
    fits!(
        *tuning == tuning.affordable(rows),
        "the batches are too small for {rows} rows"
    );
    for (name, size) in tuning.sizes() {
        let is_degenerate = size == 0 || size >= Tuning::HUGE;
        expectation = expectation.may_refuse(is_degenerate, refusal::degenerate_size(name));
    }
    let is_torn = tuning.strict_batch_size && tuning.batch_size_bytes.is_some();
    Ok(expectation.may_refuse(is_torn, refusal::STRICT_BYTES))
}

pub fn count(table: &Table, op: &Count) -> Result<Expectation, Misfit> {
    query(table, &[], op.filter.as_ref())
}

pub fn take(table: &Table, op: &Take) -> Result<Expectation, Misfit> {
    fits!(
        op.fragment.is_none() || !table.rows.is_empty(),
        "the table has no fragment at this step"
    );
    let names = or_all(table, &op.columns);
    for name in &names {
        fits!(
            table.field(name)?.ty.class() != Class::Blob,
            "a take cannot return the bytes of the blob column {name}"
        );
        fits!(
            !names.iter().any(|it| it != name && name.is_within(it)),
            "{name} is taken by itself and as part of its struct"
        );
    }
    query(table, &op.columns, None)
}

pub fn sql(table: &Table, op: &Sql) -> Result<Expectation, Misfit> {
    let outputs = op.outputs(table)?;
    fits!(
        outputs.len().max(op.order.len()) <= MAX_COLUMNS,
        "a query returns, and is ordered by, at most {MAX_COLUMNS} columns"
    );
    check_distinct(op.order.iter().map(|it| &it.column))?;
    for key in &op.order {
        let ty = &table.field(&key.column)?.ty;
        fits!(ty.is_comparable(), "values of the type {ty} have no order");
    }
    if !op.aggregates.is_empty() {
        check_aggregation(table, op)?;
    }
    fits!(
        op.scanner || op.tuning == op.tuning.for_statement(),
        "Dataset::sql is tuned only by batch_size, batch_size_bytes and cache_bytes"
    );
    tuned(query(table, &[], op.filter.as_ref())?, table, &op.tuning)
}

fn check_aggregation(table: &Table, op: &Sql) -> Result<(), Misfit> {
    fits!(
        op.order.is_empty() && op.limit.or(op.offset).is_none(),
        "aggregates take no order, limit or offset"
    );
    for key in &op.select {
        let ty = key.result(&table.schema)?;
        fits!(ty.can_be_key(), "rows cannot be grouped by the type {ty}");
    }
    let mut columns = op.select.iter().map(|it| &it.column.0);
    fits!(columns.all_unique(), "rows are grouped twice by one column");
    // DataFusion names an aggregate without its casts, and refuses two of one name.
    let mut inputs =
        (op.aggregates.iter()).filter_map(|it| Some((it.name(), &it.term()?.column.0)));
    fits!(
        inputs.all_unique(),
        "one aggregate is taken of one column twice"
    );
    fits!(
        !op.scanner
            || op
                .terms()
                .all(|it| it.calls.is_empty() && !it.column.is_nested()),
        "the scanner aggregates only whole columns"
    );
    Ok(())
}

pub fn partition(table: &Table, op: &Partition) -> Result<Expectation, Misfit> {
    op.parts()
        .iter()
        .try_for_each(|it| it.check_fit(&table.schema))?;
    Ok(Expectation::unchanged())
}

pub fn paging(table: &Table, op: &Paging) -> Result<Expectation, Misfit> {
    super::check_sizes(&[Some(op.rows)])?;
    query(table, &[], op.filter.as_ref())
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
    let mut is_refused = trees.any(|tree| tree.calls().into_iter().any(fails));
    if let Op::Sql(op) = op {
        is_refused |= op.terms().any(|it| fails((&it.column, &it.calls)));
    }
    expectation.may_refuse(is_refused, refusal::JSON_CONVERSION)
}
