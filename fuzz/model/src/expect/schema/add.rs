// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! New columns and fields: all NULL, computed by SQL, or given as data.

use std::collections::BTreeMap;

use super::rewriting;
use crate::case::FileVersion;
use crate::expect::storage::column_limits;
use crate::expect::write::{admit_rows, writing};
use crate::expect::{Expectation, Misfit, check_sizes, fits, refusal, total_bytes};
use crate::mark::Mark;
use crate::op::schema::{AddColumn, AddData, Owner, Source};
use crate::sql;
use crate::table::{Table, locate};
use crate::types::{Class, Field, check_fields};
use crate::value::{Row, Value};

pub fn add_column(table: &Table, op: &AddColumn) -> Result<Expectation, Misfit> {
    let owner = Owner::of(&table.schema, &op.name)?;
    op.ty.check()?;
    let mut field = Field::new(&owner.leaf, op.ty.clone());
    let Some(definition) = &op.sql else {
        // No file is written, but the schema must be able to name the type.
        let is_unnamed = column_limits(&field, table.version).contains(&refusal::FIXED_LIST_ITEM);
        let expectation = adding(
            table,
            &owner,
            field,
            |_| Ok(Value::Null),
            Expectation::becomes,
        )?;
        return Ok(expectation.may_refuse(is_unnamed, refusal::FIXED_LIST_ITEM));
    };
    fits!(!op.name.is_nested(), "SQL computes only whole columns");
    definition.check(&op.ty, &table.schema)?;
    sql::typed_expr(definition, &op.ty, &table.schema)?;
    let value = |row: &Row| definition.evaluate(&op.ty, &table.schema, row);
    // The caller names no nullability (`NewColumnTransform::SqlExpressions`), so a NULL is no ground
    // for a refusal. A function can give one for a required column, as for a key that JSON lacks.
    let gives_null = |row: &Row| value(row).is_ok_and(|it| it.is_null());
    field.required = definition.is_never_null(&table.schema) && !table.rows.iter().any(gives_null);
    // Lance writes no file where it sees that the SQL is NULL (`SqlToAllNullsOptimizer`).
    let outcome = |mut next: Table| {
        let is_null = next.cells(&op.name).all(Value::is_null);
        let mark = if is_null {
            Mark::perhaps_write
        } else {
            Mark::write
        };
        next.marks.iter_mut().for_each(mark);
        writing(next)
    };
    let mut expectation = adding(table, &owner, field, value, outcome)?;
    if let Some(effect) = &mut expectation.success {
        effect.computed = Some(op.name.clone());
    }
    Ok(expectation.may_refuse(op.batch_rows == Some(0), refusal::EMPTY_READ_BATCH))
}

pub fn add_data(table: &Table, op: &AddData) -> Result<Expectation, Misfit> {
    let owner = Owner::of(&table.schema, &op.name)?;
    check_sizes(&[op.source_rows])?;
    let is_miscounted = matches!(op.from, Source::ShortStream | Source::LongStream);
    fits!(
        !op.name.is_nested() || (op.name.parts().count() == 2 && op.from != Source::Join),
        "a stream or a UDF fills a column or a field of one, and a join only a column"
    );
    fits!(
        !(is_miscounted && table.rows.is_empty()),
        "a stream of the wrong length is made from at least one row"
    );
    let [_, field] = op.lookup(&table.schema)?;
    let (lookup, key) = (lookup(table, op)?, locate(&table.schema, &op.on)?.0);
    let value = |row: &Row| {
        let value = lookup.get(&row[key]).cloned().unwrap_or_default();
        // Arrow lets no batch contradict its schema.
        fits!(
            !(op.required && value.is_null()),
            "the lookup has no value of the required {} for {}",
            op.name,
            row[key]
        );
        Ok(value)
    };
    // The source is built even for a name that Lance must refuse.
    table.rows.iter().try_for_each(|row| value(row).map(drop))?;
    Ok(adding(table, &owner, field, value, rewriting)?
        .may_refuse(op.batch_rows == Some(0), refusal::EMPTY_READ_BATCH)
        .must_refuse(is_miscounted, refusal::STREAM_LENGTH))
}

/// Lance does not say how a join treats a NULL key or a repeated one.
fn lookup(table: &Table, op: &AddData) -> Result<BTreeMap<Value, Value>, Misfit> {
    let fields = op.lookup(&table.schema)?;
    check_fields(&fields)?;
    let key = &fields[0].ty;
    fits!(
        key.can_be_key() && key.class() != Class::Dictionary,
        "{} {key} cannot be looked up",
        op.on
    );
    let rows = admit_rows(&fields, &op.rows)?;
    let lookup: BTreeMap<_, _> = rows
        .iter()
        .map(|it| (it[0].clone(), it[1].clone()))
        .collect();
    fits!(
        !rows.is_empty() && lookup.len() == rows.len() && !lookup.contains_key(&Value::Null),
        "a lookup has keys, which are distinct and not NULL"
    );
    fits!(
        !(op.required && lookup.values().any(Value::is_null)),
        "the required {} has a NULL in its lookup",
        op.name
    );
    Ok(lookup)
}

/// The field goes last in its owner. `outcome` says what the op may do with the new table.
fn adding(
    table: &Table,
    owner: &Owner<'_>,
    field: Field,
    value: impl Fn(&Row) -> Result<Value, Misfit>,
    outcome: impl FnOnce(Table) -> Expectation,
) -> Result<Expectation, Misfit> {
    if let Some((_, existing)) = owner.find() {
        fits!(
            !existing.ty.any(&|ty| ty.class() == Class::Struct),
            "a field is added to the struct {} by a dotted name",
            existing.name
        );
        return Ok(Expectation::unchanged().must_refuse(true, refusal::COLUMN_EXISTS));
    }
    let is_nested = owner.parent.is_some();
    fits!(
        !is_nested || (!field.required && field.ty.class() != Class::Blob),
        "a struct gains no required field and no blob"
    );
    let values = table.rows.iter().map(&value);
    total_bytes(values.map(|value| value.map_or(0, |value| value.bytes())))?;
    let mut next = table.clone();
    owner.fields_in(&mut next.schema).push(field);
    check_fields(owner.fields_in(&mut next.schema))?;
    next.schema.iter().try_for_each(|it| it.ty.check())?;
    for (old, new) in table.rows.iter().zip(&mut next.rows) {
        let value = value(old)?;
        for cells in owner.values_in(new) {
            cells.push(value.clone());
        }
    }
    let is_early = table.version < FileVersion::V2_2;
    Ok(outcome(next)
        .may_refuse(is_nested && is_early, refusal::EARLY_SUBFIELD)
        .may_refuse(owner.is_packed(), refusal::PACKED_SUBFIELD))
}
