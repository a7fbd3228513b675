// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Renames, casts and changes of nullability. Indices follow a rename.

use std::collections::BTreeSet;

use super::rewriting;
use crate::expect::refusal::{self, Refusal};
use crate::expect::{Expectation, Misfit};
use crate::op::schema::cast::{self, Fault};
use crate::op::schema::{AlterColumn, Owner};
use crate::release;
use crate::table::Table;
use crate::types::{Class, Field, PRIMARY_KEY, Type};
use crate::value::Value;

pub fn alter_column(table: &Table, op: &AlterColumn) -> Result<Expectation, Misfit> {
    let owner = Owner::of(&table.schema, &op.name)?;
    let is_reserved = (op.rename.as_deref())
        .is_some_and(|name| AlterColumn::RESERVED.contains(&name) && !op.name.is_nested());
    if let Some(name) = op.rename.as_ref().filter(|_| !is_reserved) {
        name.check()?;
    }
    op.cast.iter().try_for_each(Type::check)?;
    let Some((position, old)) = owner.find() else {
        return Ok(Expectation::unchanged().must_refuse(true, refusal::NO_SUCH_COLUMN));
    };
    let new = Field {
        name: op.rename.clone().unwrap_or_else(|| old.name.clone()),
        required: op.required.unwrap_or(old.required),
        ty: op.cast.clone().unwrap_or_else(|| old.ty.clone()),
        meta: old.meta.clone(),
    };
    let mut next = table.clone();
    owner.fields_in(&mut next.schema)[position] = new.clone();
    for index in &mut next.indices {
        index.column = op.renamed(&index.column);
    }
    let rows = next.rows.iter_mut();
    let cells = rows.flat_map(|row| owner.values_in(row));
    let cells: Vec<_> = cells.map(|it| &mut it[position]).collect();
    let holds_null = cells.iter().any(|cell| cell.is_null());
    let is_under_null = cells.len() < table.rows.len();

    let expectation = match op.cast {
        None => Expectation::becomes(next),
        Some(_) => {
            let (allowed, certain) = cast_cells(cells, &old.ty, &new.ty)?;
            next.schema.iter().try_for_each(|it| it.ty.check())?;
            let mut expectation = rewriting(next);
            expectation.refusals.extend(allowed);
            let is_indexed = table.indices_on(&op.name).count() > 0;
            certain
                .into_iter()
                .fold(expectation, |it, refusal| it.must_refuse(true, refusal))
                .may_refuse(owner.is_packed(), refusal::CAST_PACKED)
                .must_refuse(new.required && !old.required, refusal::CAST_REQUIRED)
                .must_refuse(is_indexed, refusal::CAST_INDEXED)
        }
    };
    let tightens = new.required && !old.required;
    let has_key = old.tree().iter().any(|it| it.is_marked(PRIMARY_KEY));
    let is_taken = new.name != old.name && owner.fields.iter().any(|it| it.name == new.name);
    let may_store_null = tightens && table.earlier.is_some() && release::has_refusals_of_15();
    Ok(expectation
        .may_refuse(tightens && is_under_null, refusal::HOLDS_NULL)
        .may_refuse(may_store_null, refusal::DELETED_NULL)
        .may_refuse(may_store_null, refusal::OVERLAID_NULL)
        .may_refuse(
            tightens && !owner.lists.is_empty(),
            refusal::REQUIRED_IN_LIST,
        )
        .must_refuse(tightens && holds_null, refusal::HOLDS_NULL)
        .must_refuse(has_key && !new.required, refusal::NULLABLE_KEY)
        .must_refuse(is_reserved, refusal::NAME_RESERVED)
        .must_refuse(is_taken, refusal::NAME_TAKEN))
}

/// Casts the cells. Returns the refusals that are allowed, and those that some cell demands.
fn cast_cells(
    cells: Vec<&mut Value>,
    from: &Type,
    to: &Type,
) -> Result<(Vec<Refusal>, Vec<Refusal>), Misfit> {
    let is_promised = cast::is_promised(from, to)?;
    let (mut certain, mut entries) = (Vec::new(), BTreeSet::new());
    let keys = key_count(to);
    let (has_way_back, mut is_lossy) = (cast::is_promised(to, from).is_ok(), false);
    for cell in cells {
        match cast::value(cell, from, to) {
            Ok(value) => {
                is_lossy |=
                    has_way_back && !cast::value(&value, to, from).is_ok_and(|it| it == *cell);
                *cell = value;
            }
            Err(Fault::Refused(refusal)) if certain.contains(&refusal) => {}
            Err(Fault::Refused(refusal)) => certain.push(refusal),
            Err(Fault::Misfit(misfit)) => return Err(misfit),
        }
        if keys.is_some() {
            gather_leaves(cell, &mut entries);
        }
    }
    // Arrow casts all that these store, and so also values that no row shows.
    let has_hidden = from.any(&|ty| matches!(ty.class(), Class::Dictionary | Class::FixedSizeList));
    let lacks_keys = keys.is_some_and(|keys| has_hidden || entries.len() as i128 > keys);
    let allowed = [
        (!is_promised).then_some(refusal::CAST_TYPES),
        has_hidden.then(|| cast::overflow(to)),
        lacks_keys.then_some(refusal::CAST_KEYS),
        (is_lossy || has_hidden).then_some(refusal::CAST_LOSSY),
    ];
    Ok((allowed.into_iter().flatten().collect(), certain))
}

/// How many values the dictionary in the type can number, if it has one.
fn key_count(ty: &Type) -> Option<i128> {
    match ty {
        Type::Dictionary(keys, _) => Some(keys.range()?.end() + 1),
        _ => key_count(ty.item()?),
    }
}

fn gather_leaves(value: &Value, leaves: &mut BTreeSet<Value>) {
    match value {
        Value::Null => {}
        Value::List(items) => items.iter().for_each(|it| gather_leaves(it, leaves)),
        _ => leaves.extend([value.clone()]),
    }
}
