// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Create, overwrite, append, delete and update.

use super::{Expectation, Misfit, check_sizes, fits, merge, refusal, storage, total_bytes};
use crate::case::FileVersion;
use crate::limits::{MAX_BULK_ROWS, MAX_BULK_WEIGHT, MAX_ROWS};
use crate::op::data::{Bulk, Files, Pattern};
use crate::op::write::{Append, Delete, Fill, MergeInsert, Update};
use crate::table::{Table, locate, paths, pick};
use crate::types::{Class, Field, PRIMARY_KEY, Type, check_fields, check_metadata};
use crate::value::{Row, Value};

/// An op's literal rows, as columns of these types store them.
pub fn admit_rows(fields: &[Field], rows: &[Row]) -> Result<Vec<Row>, Misfit> {
    fits!(!fields.is_empty(), "the op names no column");
    fits!(
        rows.len() <= MAX_ROWS,
        "an op has at most {MAX_ROWS} rows, and this one has {}",
        rows.len()
    );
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
    let rows: Vec<_> = rows
        .iter()
        .enumerate()
        .map(admit)
        .collect::<Result<_, _>>()?;
    check_key_ranges(fields, &rows)?;
    Ok(rows)
}

fn check_key_ranges(fields: &[Field], rows: &[Row]) -> Result<(), Misfit> {
    for (at, field) in fields.iter().enumerate() {
        if field.ty.any(&|ty| ty.class() == Class::Dictionary)
            && let Some((ty, values)) =
                storage::overfull(&field.ty, rows.iter().map(|row| &row[at]).collect(), false)
        {
            return Err(Misfit(format!("{ty} cannot hold {values} distinct values")));
        }
    }
    Ok(())
}

/// The rows that an op writes.
pub fn rows_of(fields: &[Field], literal: &[Row], bulk: Option<&Bulk>) -> Result<Vec<Row>, Misfit> {
    let literal = admit_rows(fields, literal)?;
    let Some(bulk) = bulk else {
        return Ok(literal);
    };
    fits!(
        !literal.is_empty(),
        "bulk rows are made of at least one literal row"
    );
    fits!(
        bulk.rows <= MAX_BULK_ROWS,
        "an op makes at most {MAX_BULK_ROWS} bulk rows"
    );
    let heaviest = |at: usize| {
        literal
            .iter()
            .map(|row| row[at].weight())
            .max()
            .unwrap_or(0)
    };
    let weight: usize = (0..fields.len()).map(heaviest).sum();
    fits!(
        weight * bulk.rows as usize <= MAX_BULK_WEIGHT,
        "bulk rows hold at most {MAX_BULK_WEIGHT} values and bytes"
    );
    for (name, pattern) in &bulk.patterns {
        locate(fields, name)?;
        fits!(
            !matches!(pattern, Pattern::Runs(0) | Pattern::Sparse(0)),
            "the pattern of {name} counts to at least 1"
        );
    }
    let rows = bulk.expand(fields, &literal);
    check_key_ranges(fields, &rows)?;
    Ok(rows)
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
    let columns = table.schema.iter().enumerate();
    let mut required = columns.filter(|(_, field)| field.required);
    required.any(|(at, _)| table.rows.iter().any(|row| row[at].is_null()))
}

/// The outcome of writing rows so that the table becomes `next`.
pub fn writing(next: Table) -> Expectation {
    writing_in(next, None)
}

/// The same, for an op that may name a file version of its own.
pub fn writing_in(next: Table, version: Option<FileVersion>) -> Expectation {
    let (limits, has_required_null) = (
        storage::limits(&next, next.version),
        has_required_null(&next),
    );
    let mut expectation = Expectation::becomes(next);
    expectation.refusals = limits;
    expectation
        .in_version(version)
        .must_refuse(has_required_null, refusal::REQUIRED_NULL)
}

/// Sizes of zero make no sense, and may be refused or ignored.
fn has_zero_size(file_rows: Option<u32>, files: &Files) -> bool {
    [
        file_rows,
        files.cache_bytes,
        files.page_bytes,
        files.file_bytes,
    ]
    .contains(&Some(0))
}

/// `Schema::verify_primary_key` in `lance-core`.
fn check_primary_key(schema: &[Field]) -> Result<(), Misfit> {
    let is_key = |it: &&Field| it.is_marked(PRIMARY_KEY);
    let declared = schema.iter().flat_map(Field::tree).filter(is_key).count();
    let is_sound = |it: &&Field| it.required && it.ty.is_comparable();
    fits!(
        paths(schema).iter().filter(is_key).filter(is_sound).count() == declared,
        "a primary key is a required field of a flat type, in no list and no nullable struct"
    );
    Ok(())
}

pub fn fill(table: &Table, op: &Fill) -> Result<Expectation, Misfit> {
    check_fields(&op.schema)?;
    check_metadata(&op.meta)?;
    check_primary_key(&op.schema)?;
    check_sizes(&[op.batch_rows])?;
    let mut next = Table {
        schema: op.schema.clone(),
        meta: op.meta.clone(),
        ..table.emptied()
    };
    next.insert(rows_of(&op.schema, &op.rows, op.bulk.as_ref())?);
    // From 2.2 on, Lance stores a legacy blob column as a new one (`lance/src/dataset/write.rs`).
    for field in &mut next.schema {
        if field.ty == Type::LegacyBlob && table.version >= FileVersion::V2_2 {
            field.ty = Type::Blob;
        }
    }
    // The schema comes from the batches here, and Arrow lets no batch contradict its own.
    fits!(!has_required_null(&next), "a required column holds a NULL");
    Ok(writing(next).may_refuse(has_zero_size(op.file_rows, &op.files), refusal::BAD_OPTION))
}

pub fn append(table: &Table, op: &Append) -> Result<Expectation, Misfit> {
    check_sizes(&[op.batch_rows])?;
    let positions = table.positions(&op.columns)?;
    let rows = rows_of(&pick(&table.schema, &positions), &op.rows, op.bulk.as_ref())?;
    let mut next = table.clone();
    let width = table.schema.len();
    next.insert(rows.iter().map(|row| widen(row, &positions, width)));
    Ok(writing_in(next, op.version)
        .may_refuse(has_zero_size(op.file_rows, &op.files), refusal::BAD_OPTION)
        .must_refuse(omits_required(table, &positions), refusal::REQUIRED_MISSING))
}

pub fn delete(table: &Table, op: &Delete) -> Result<Expectation, Misfit> {
    op.filter.check(&table.schema)?;
    let mut next = table.clone();
    next.retain(|row, _| !op.filter.keeps(&table.schema, row));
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
        fits!(
            schema[*position].ty.class() != Class::Blob,
            "SQL assigns no blob"
        );
        value.check(&schema[*position].ty, schema)?;
    }
    op.filter.iter().try_for_each(|it| it.check(schema))?;

    let is_chosen = |row: &&Row| op.filter.iter().all(|filter| filter.keeps(schema, row));
    total_bytes(table.rows.iter().filter(is_chosen).flat_map(|row| {
        let values = assignments().map(|(at, value)| value.evaluate(&schema[*at].ty, schema, row));
        values.map(|value| value.map_or(0, |value| value.bytes()))
    }))?;

    let mut next = table.clone();
    let mut updated = 0;
    for ((old, new), mark) in table.rows.iter().zip(&mut next.rows).zip(&mut next.marks) {
        if is_chosen(&old) {
            updated += 1;
            mark.write();
            for (position, value) in assignments() {
                new[*position] = value.evaluate(&schema[*position].ty, schema, old)?;
            }
        }
    }
    Ok(writing_in(next, op.version).counting("updated", updated..=updated))
}

pub fn merge_insert(table: &Table, op: &MergeInsert) -> Result<Expectation, Misfit> {
    fits!(
        !op.by_primary_key || op.on == table.primary_key(),
        "`on` is not the declared primary key"
    );
    merge::merge_insert(table, op)
}
