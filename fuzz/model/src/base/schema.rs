// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds columns and nested fields in a schema.

use crate::base::prelude::*;

/// Finds a column in a schema.
pub fn locate<'a>(schema: &'a [Field], name: &Name) -> Result<(usize, &'a Field), InvalidOp> {
    let found = schema.iter().find_position(|field| field.name == *name);
    found.ok_or_else(|| invalid!("there is no column {name} at this step"))
}

/// A column, or a field that is reached from one through structs.
pub struct Place<'a> {
    /// Its position in the row, then in each struct on the way.
    pub positions: Vec<usize>,
    pub field: &'a Field,
}

impl Place<'_> {
    /// NULL if a struct on the way is.
    pub fn get<'r>(&self, row: &'r [Value]) -> &'r Value {
        let (mut items, mut cell) = (row, &Value::Null);
        for at in &self.positions {
            cell = items.get(*at).unwrap_or(&Value::Null);
            items = cell.items();
        }
        cell
    }
}

/// Finds a column or, by a dotted name, a nested field.
pub fn resolve<'a>(schema: &'a [Field], name: &Name) -> Result<Place<'a>, InvalidOp> {
    let missing = || invalid!("there is no column {name} at this step");
    let (mut among, mut positions, mut found) = (schema, Vec::new(), None);
    for part in name.parts() {
        let next = among.iter().find_position(|field| *field.name == *part);
        let (at, field) = next.ok_or_else(missing)?;
        positions.push(at);
        found = Some(field);
        among = match &field.ty {
            Type::Struct(fields) => fields,
            _ => &[],
        };
    }
    let field = found.ok_or_else(missing)?;
    Ok(Place { positions, field })
}

/// Every column and nested field under its dotted name, each before those in it.
pub fn paths(schema: &[Field]) -> Vec<Field> {
    let mut all = Vec::new();
    for field in schema {
        all.push(field.clone());
        if let Type::Struct(inner) = &field.ty {
            all.extend(paths(inner).into_iter().map(|nested| Field {
                name: field.name.child(&nested.name),
                nullable: field.nullable || nested.nullable,
                ..nested
            }));
        }
    }
    all
}

/// The items at the given positions.
pub fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|at| items[*at].clone()).collect()
}
