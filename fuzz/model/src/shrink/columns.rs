// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that change one column throughout a case: remove it, retype it, or replace its values.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::edited;
use super::names::unnested;
use super::types::{convert, plainer_declarations, plainer_types};
use crate::Case;
use crate::bind::pool;
use crate::expr::Expr;
use crate::op::Op;
use crate::predicate::Predicate;
use crate::types::{Class, Field, Name, Type};
use crate::value::{Row, Value};

/// Values are worth making plain once few are left.
const MOST_VALUES: usize = 24;

/// Every column that the case declares, with its first type.
fn declared(case: &Case) -> Vec<Field> {
    let fields = case.ops.iter().flat_map(|op| match op {
        Op::Create(op) | Op::Overwrite(op) => op.schema.clone(),
        Op::AddColumn(op) => vec![Field::new(&op.name, op.ty.clone())],
        Op::FragmentAddColumn(op) => vec![Field::new(&op.name, op.ty.clone())],
        Op::AddData(op) => vec![Field::new(&op.name, op.ty.clone())],
        _ => vec![],
    });
    fields.unique_by(|field| field.name.0.clone()).collect()
}

/// The op's rows and where the column is in them.
fn cells<'a>(op: &'a mut Op, column: &Name) -> Option<(&'a mut Vec<Row>, usize)> {
    let position = match &*op {
        Op::Create(op) | Op::Overwrite(op) => op.schema.iter().position(|it| it.name == *column),
        Op::Append(op) | Op::FragmentAppend(op) => op.columns.iter().position(|it| it == column),
        Op::WriteColumns(op) | Op::UpdateColumns(op) | Op::Overlay(op) => {
            op.names().iter().position(|it| it == column)
        }
        Op::WalPut(op) | Op::WalDelete(op) => op.columns.iter().position(|it| it == column),
        Op::WalLookup(op) => op.on.iter().position(|it| it == column),
        Op::MergeInsert(op) => op.columns.iter().position(|it| it == column),
        Op::AddData(op) => [&op.on, &op.name].iter().position(|it| *it == column),
        _ => None,
    };
    op.rows_mut().zip(position)
}

pub fn without_columns(case: &Case) -> Vec<Case> {
    let remove = |field: &Field| {
        edited(case, |case| {
            case.ops
                .retain(|op| !matches!(op, Op::AddColumn(it) if it.name == field.name));
            case.ops
                .iter_mut()
                .for_each(|op| remove_column(op, &field.name));
        })
    };
    declared(case).iter().rev().map(remove).collect()
}

fn remove_column(op: &mut Op, column: &Name) {
    if let Some((rows, position)) = cells(op, column) {
        rows.iter_mut().for_each(|row| drop(row.remove(position)));
    }
    op.bulk_mut()
        .into_iter()
        .for_each(|bulk| _ = bulk.patterns.remove(column));
    let stays = |name: &Name| name != column;
    match op {
        Op::Create(op) | Op::Overwrite(op) => op.schema.retain(|it| stays(&it.name)),
        Op::Append(op) | Op::FragmentAppend(op) => op.columns.retain(stays),
        Op::WriteColumns(op) | Op::UpdateColumns(op) | Op::Overlay(op) => op.columns.retain(stays),
        Op::WalPut(op) | Op::WalDelete(op) => op.columns.retain(stays),
        Op::WalScan(op) => op.columns.retain(stays),
        Op::WalLookup(op) => {
            op.columns.retain(stays);
            op.on.retain(stays);
        }
        Op::MergeInsert(op) => {
            op.columns.retain(stays);
            op.on.retain(stays);
        }
        Op::Update(op) => op.set.retain(|(name, _)| stays(name)),
        Op::Scan(op) => op.columns.retain(stays),
        Op::TakeRows(op) => op.columns.retain(stays),
        Op::Take(op) => op.columns.retain(stays),
        Op::Legacy(op) => {
            op.scan.columns.retain(stays);
            op.take.iter_mut().for_each(|it| it.columns.retain(stays));
        }
        _ => {}
    }
}

/// Calls `visit` on each whole value of the column: its cells, and the literals it meets.
fn visit_values(case: &mut Case, column: &Name, visit: &mut impl FnMut(&mut Value)) {
    fn in_tree(tree: &mut Predicate, column: &Name, visit: &mut impl FnMut(&mut Value)) {
        let is_about_items = matches!(tree, Predicate::HasAny(..) | Predicate::HasAll(..));
        if let Some((name, literals)) = tree.leaf_mut()
            && name == column
            && !is_about_items
        {
            literals.into_iter().for_each(&mut *visit);
        }
        tree.branches_mut()
            .into_iter()
            .for_each(|it| in_tree(it, column, visit));
    }
    for op in &mut case.ops {
        if let Some((rows, position)) = cells(op, column) {
            rows.iter_mut().for_each(|row| visit(&mut row[position]));
        }
        op.predicates_mut()
            .into_iter()
            .for_each(|it| in_tree(it, column, visit));
        let assigned = match op {
            Op::Update(op) => op
                .set
                .iter_mut()
                .find(|it| it.0 == *column)
                .map(|it| &mut it.1),
            Op::AddColumn(op) if op.name == *column => op.sql.as_mut(),
            Op::FragmentAddColumn(op) if op.name == *column => op.sql.as_mut(),
            _ => None,
        };
        if let Some(Expr::Literal(value) | Expr::Coalesce(_, value)) = assigned {
            visit(value);
        }
    }
}

fn values_of(case: &Case, column: &Name) -> Vec<Value> {
    let mut values = BTreeSet::new();
    visit_values(&mut case.clone(), column, &mut |value| {
        values.extend([value.clone()])
    });
    values.into_iter().collect()
}

fn redeclare(case: &mut Case, field: &Field) {
    for op in &mut case.ops {
        match op {
            Op::Create(op) | Op::Overwrite(op) => {
                op.schema
                    .iter_mut()
                    .filter(|it| it.name == field.name)
                    .for_each(|it| *it = field.clone());
            }
            Op::AddColumn(op) if op.name == field.name => op.ty = field.ty.clone(),
            Op::FragmentAddColumn(op) if op.name == field.name => op.ty = field.ty.clone(),
            Op::AddData(op) if op.name == field.name => op.ty = field.ty.clone(),
            Op::Nearest(op) if op.column == field.name => op.cut_to(&field.ty),
            Op::WalNearest(op) if op.column == field.name => {
                op.query.truncate(field.ty.dimension().unwrap_or(0))
            }
            Op::CreateIndex(op) if op.column == field.name => op.vector.cut_to(&field.ty),
            _ => {}
        }
    }
}

fn retype(case: &mut Case, field: &Field, ty: &Type) {
    let values = values_of(case, &field.name);
    redeclare(
        case,
        &Field {
            ty: ty.clone(),
            ..field.clone()
        },
    );
    visit_values(case, &field.name, &mut |value| {
        // Another table of the case may have the name with another type.
        if field.ty.admit(value).is_ok() {
            *value = convert(
                value,
                values.partition_point(|it| it < value),
                &field.ty,
                ty,
            );
        }
    });
}

pub fn with_plainer_types(case: &Case) -> Vec<Case> {
    let fields = declared(case);
    let mut candidates = Vec::new();
    for field in &fields {
        for plainer in plainer_declarations(field) {
            candidates.push(edited(case, |case| redeclare(case, &plainer)));
        }
        if let Type::Struct(inner) = &field.ty {
            for lifted in inner {
                let retyped = edited(case, |case| retype(case, field, &lifted.ty));
                candidates.extend(unnested(&retyped, &field.name, &lifted.name));
            }
        }
        // Columns that are assigned to each other can only change together.
        let twins = fields.iter().filter(|it| it.ty == field.ty).collect_vec();
        for ty in plainer_types(&field.ty) {
            candidates.push(edited(case, |case| {
                twins.iter().for_each(|it| retype(case, it, &ty))
            }));
            candidates.push(edited(case, |case| retype(case, field, &ty)));
        }
    }
    candidates
}

/// Replacements for a value that is not plain yet: a plain one, or itself with a plainer inside.
fn plainer_values(value: &Value, ty: &Type, taken: &[Value]) -> Vec<Value> {
    let plain = (0..MOST_VALUES + 2)
        .map(|nth| pool::plain(ty, nth))
        .collect_vec();
    if plain.contains(value) {
        return vec![];
    }
    let fresh = plain.iter().find(|it| !taken.contains(it));
    let mut plainer = fresh
        .into_iter()
        .chain(plain.first())
        .cloned()
        .collect_vec();
    if let (Value::Text(text), Class::String) = (value, ty.class()) {
        let words = text.split(' ').collect_vec();
        let fewer = super::chunks(words.len()).skip(1).take(MOST_VALUES);
        let without = |it: std::ops::Range<usize>| [&words[..it.start], &words[it.end..]].concat();
        plainer.extend(fewer.map(|it| Value::Text(without(it).join(" "))));
    }
    let children = ty.children();
    for (at, (item, item_type)) in value
        .items()
        .iter()
        .zip(children.iter().cycle())
        .enumerate()
    {
        let others = || value.items().to_vec();
        if ty.class() == Class::Map && at % 2 == 0 {
            plainer.push(Value::List([&others()[..at], &others()[at + 2..]].concat()));
        }
        if ty.class() == Class::List {
            plainer.push(Value::List([&others()[..at], &others()[at + 1..]].concat()));
        }
        if let Some(item) = plainer_values(item, item_type, &[]).into_iter().next() {
            let mut items = others();
            items[at] = item;
            plainer.push(Value::List(items));
        }
    }
    plainer
}

pub fn with_plainer_values(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for Field { name, ty, .. } in declared(case) {
        let values = values_of(case, &name);
        for old in values.iter().take(MOST_VALUES) {
            for new in plainer_values(old, &ty, &values) {
                let mut replace = |value: &mut Value| {
                    if value == old {
                        value.clone_from(&new);
                    }
                };
                candidates.push(edited(case, |case| visit_values(case, &name, &mut replace)));
            }
        }
    }
    candidates
}
