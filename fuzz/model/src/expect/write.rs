// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete and update.

use std::collections::BTreeSet;

use super::refusal::Refusal;
use super::{Expectation, Misfit, check_sizes, fits, refusal};
use crate::case::FileVersion;
use crate::limits::MAX_ROWS;
use crate::op::write::{Append, Delete, Fill, Update};
use crate::table::{Table, pick};
use crate::types::{Field, Type, check_fields};
use crate::value::{Row, Value};

/// An op's literal rows, as columns of these types store them.
pub fn admit_rows(fields: &[Field], rows: &[Row]) -> Result<Vec<Row>, Misfit> {
    fits!(!fields.is_empty(), "the op names no column");
    fits!(
        rows.len() <= MAX_ROWS,
        "an op has at most {MAX_ROWS} rows, and this one has {}",
        rows.len()
    );
    for (position, field) in fields.iter().enumerate() {
        let cells = rows.iter().filter_map(|row| row.get(position));
        check_key_range(&field.ty, &cells.collect::<Vec<_>>())?;
    }
    let admit = |(number, row): (usize, &Row)| {
        fits!(
            row.len() == fields.len(),
            "row {} has {} values for {} columns",
            number + 1,
            row.len(),
            fields.len()
        );
        let cell = |(field, value): (&Field, &Value)| {
            let context = |misfit| format!("row {}, column {}: {misfit}", number + 1, field.name);
            field
                .ty
                .admit(value)
                .map_err(|misfit| Misfit(context(misfit)))
        };
        fields.iter().zip(row).map(cell).collect()
    };
    rows.iter().enumerate().map(admit).collect()
}

/// Checks that each dictionary's keys can number its distinct values.
fn check_key_range(ty: &Type, cells: &[&Value]) -> Result<(), Misfit> {
    if let Type::Dictionary(keys, _) = ty {
        let distinct: BTreeSet<_> = cells.iter().filter(|cell| !cell.is_null()).collect();
        let last_key = distinct.len() as i128 - 1;
        let has_room = keys.range().is_some_and(|keys| last_key <= *keys.end());
        fits!(
            has_room,
            "{ty} cannot hold {} distinct values",
            distinct.len()
        );
    }
    let children = ty.children();
    for (position, child) in children.iter().enumerate() {
        let inner = cells
            .iter()
            .flat_map(|cell| cell.items().iter().skip(position).step_by(children.len()));
        check_key_range(child, &inner.collect::<Vec<_>>())?;
    }
    Ok(())
}

/// A row of the table's width, with NULL in the columns that the op leaves out.
pub fn widen(row: &Row, positions: &[usize], width: usize) -> Row {
    let mut wide = vec![Value::Null; width];
    patch(&mut wide, row, positions);
    wide
}

pub fn patch(target: &mut Row, source: &Row, positions: &[usize]) {
    for (position, value) in positions.iter().zip(source) {
        target[*position] = value.clone();
    }
}

pub fn omits_required(table: &Table, positions: &[usize]) -> bool {
    let mut columns = table.schema.iter().enumerate();
    columns.any(|(position, field)| field.required && !positions.contains(&position))
}

pub fn has_required_null(table: &Table) -> bool {
    table.any_cell(|field, cell| field.required && cell.is_null())
}

/// The refusals that any write may meet if it has to put these rows into data files. A table can
/// come to hold such rows without storing them, in a column that no data file has.
pub fn storage_limits(table: &Table) -> Vec<Refusal> {
    let has_null_struct = || table.any_cell(|field, cell| field.ty.has_null_struct(cell));
    let lacks_key_for_null = |field: &Field| {
        let Type::Dictionary(keys, _) = &field.ty else {
            return false;
        };
        let entries: BTreeSet<_> = table.cells(&field.name).collect();
        let is_over = keys
            .range()
            .is_some_and(|it| entries.len() as i128 - 1 > *it.end());
        is_over && entries.contains(&Value::Null)
    };
    let mut limits = Vec::new();
    if table.version == FileVersion::V2_0 {
        limits.extend(has_null_struct().then_some(refusal::NULL_STRUCT));
        let is_full = table.schema.iter().any(lacks_key_for_null);
        limits.extend(is_full.then_some(refusal::FULL_DICTIONARY));
    }
    limits
}

/// The outcome of writing rows so that the table becomes `next`.
pub fn writing(next: Table) -> Expectation {
    let (limits, has_required_null) = (storage_limits(&next), has_required_null(&next));
    let mut expectation = Expectation::becomes(next);
    expectation.refusals = limits;
    expectation.must_refuse(has_required_null, refusal::REQUIRED_NULL)
}

pub fn fill(version: FileVersion, op: &Fill) -> Result<Expectation, Misfit> {
    check_fields(&op.schema)?;
    check_sizes(&[op.batch_rows, op.file_rows])?;
    let next = Table {
        schema: op.schema.clone(),
        rows: admit_rows(&op.schema, &op.rows)?,
        version,
        ..Table::default()
    };
    // The schema comes from the batches here, and Arrow lets no batch contradict its own.
    fits!(!has_required_null(&next), "a required column holds a NULL");
    Ok(writing(next))
}

pub fn append(table: &Table, op: &Append) -> Result<Expectation, Misfit> {
    check_sizes(&[op.batch_rows, op.file_rows])?;
    let positions = table.positions(&op.columns)?;
    let rows = admit_rows(&pick(&table.schema, &positions), &op.rows)?;
    let mut next = table.clone();
    let width = table.schema.len();
    next.rows
        .extend(rows.iter().map(|row| widen(row, &positions, width)));
    Ok(writing(next).must_refuse(omits_required(table, &positions), refusal::REQUIRED_MISSING))
}

pub fn delete(table: &Table, op: &Delete) -> Result<Expectation, Misfit> {
    op.filter.check(&table.schema)?;
    let mut next = table.clone();
    next.rows.retain(|row| !op.filter.keeps(&table.schema, row));
    let deleted = table.rows.len() - next.rows.len();
    Ok(Expectation::becomes(next).counting("deleted", deleted..=deleted))
}

pub fn update(table: &Table, op: &Update) -> Result<Expectation, Misfit> {
    let schema = &table.schema;
    let targets: Vec<_> = op.set.iter().map(|(name, _)| name.clone()).collect();
    let positions = table.positions(&targets)?;
    fits!(!positions.is_empty(), "the update sets no column");
    let assignments = || positions.iter().zip(op.set.iter().map(|(_, value)| value));
    for (position, value) in assignments() {
        value.check(&schema[*position].ty, schema)?;
    }
    op.filter.iter().try_for_each(|it| it.check(schema))?;

    let mut next = table.clone();
    let mut updated = 0;
    for (old, new) in table.rows.iter().zip(&mut next.rows) {
        if op.filter.iter().all(|it| it.keeps(schema, old)) {
            updated += 1;
            for (position, value) in assignments() {
                new[*position] = value.evaluate(&schema[*position].ty, schema, old)?;
            }
        }
    }
    Ok(writing(next).counting("updated", updated..=updated))
}
