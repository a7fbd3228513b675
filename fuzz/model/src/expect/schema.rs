// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Adding and dropping columns.

use super::write::writing;
use super::{Expectation, Misfit, fits, refusal};
use crate::limits::MAX_COLUMNS;
use crate::op::schema::{AddColumn, AddData, AlterColumn, DropColumn};
use crate::sql;
use crate::table::{Table, locate};
use crate::types::Field;
use crate::value::Value;

pub fn add_column(table: &Table, op: &AddColumn) -> Result<Expectation, Misfit> {
    op.name.check()?;
    op.ty.check()?;
    super::check_sizes(&[op.batch_rows])?;
    if let Some(definition) = &op.sql {
        definition.check(&op.ty, &table.schema)?;
        sql::typed_expr(definition, &op.ty, &table.schema)?;
    }
    if let Ok(existing) = table.field(&op.name) {
        fits!(
            !existing
                .ty
                .any(&|ty| ty.class() == crate::types::Class::Struct),
            "adding to the struct {} is not modelled",
            op.name
        );
        return Ok(Expectation::unchanged().must_refuse(true, refusal::COLUMN_EXISTS));
    }
    fits!(
        table.schema.len() < MAX_COLUMNS,
        "a table has at most {MAX_COLUMNS} columns"
    );

    let mut next = table.clone();
    for (old, new) in table.rows.iter().zip(&mut next.rows) {
        new.push(match &op.sql {
            Some(definition) => definition.evaluate(&op.ty, &table.schema, old)?,
            None => Value::Null,
        });
    }
    next.schema.push(Field {
        name: op.name.clone(),
        ty: op.ty.clone(),
        required: op
            .sql
            .as_ref()
            .is_some_and(|it| it.is_never_null(&table.schema)),
        ..Field::default()
    });
    if op.sql.is_none() {
        return Ok(Expectation::becomes(next));
    }
    let mut expectation = writing(next);
    if let Some(effect) = &mut expectation.success {
        effect.computed = Some(op.name.clone());
    }
    Ok(expectation)
}

pub fn drop_column(table: &Table, op: &DropColumn) -> Result<Expectation, Misfit> {
    op.name.check()?;
    let Ok((position, _)) = locate(&table.schema, &op.name) else {
        return Ok(Expectation::unchanged().must_refuse(true, refusal::NO_SUCH_COLUMN));
    };
    let mut next = table.clone();
    next.schema.remove(position);
    next.rows
        .iter_mut()
        .for_each(|row| drop(row.remove(position)));
    next.indices.retain(|index| index.column != op.name);
    Ok(Expectation::becomes(next).must_refuse(table.schema.len() == 1, refusal::LAST_COLUMN))
}

pub fn add_data(_: &Table, _: &AddData) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn alter_column(_: &Table, _: &AlterColumn) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
