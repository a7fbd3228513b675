// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that change one column throughout a case: remove it, retype it, or replace its values.

use super::names::unnested;
use super::types::{convert, simpler_declarations, simpler_types};
use super::{chunks, without};
use crate::base::pool;
use crate::base::prelude::*;
use crate::eval::expr::Expr;
use crate::eval::predicate::Predicate;
use crate::format::case::Case;
use crate::ops::Op;
use crate::ops::read::Take;
use crate::ops::write::{Create, Overwrite, Recreate};

/// The most values of one column that a pass tries to simplify.
const MOST_VALUES: usize = 24;

/// Every column that the case declares, with its first type.
fn declared(case: &Case) -> Vec<Field> {
    let fields = case.ops.iter().flat_map(|op| {
        let added = op.field::<Name>("name").zip(op.field::<Type>("ty"));
        let added = added.map(|(name, ty)| Field::new(name, ty.clone()));
        let schema = op.field::<Vec<Field>>("schema").into_iter().flatten();
        schema.cloned().chain(added)
    });
    fields.unique_by(|field| field.name.0.clone()).collect()
}

/// The op's rows and where the column is in them.
fn cells<'a>(op: &'a mut Op, column: &Name) -> Option<(&'a mut Vec<Row>, usize)> {
    let position = op.row_columns().iter().position(|name| name == column);
    op.rows_mut().zip(position)
}

pub fn without_columns(case: &Case) -> Vec<Case> {
    let remove = |field: &Field| {
        case.edited(|case| {
            let adds = |op: &Op| matches!(op, Op::AddColumn(op) if op.name == field.name);
            case.ops.retain(|op| !adds(op));
            (case.ops.iter_mut()).for_each(|op| remove_column(op, &field.name));
        })
    };
    declared(case).iter().rev().map(remove).collect()
}

fn remove_column(op: &mut Op, column: &Name) {
    if let Some((rows, position)) = cells(op, column) {
        rows.iter_mut().for_each(|row| drop(row.remove(position)));
    }
    if let Some(bulk) = op.bulk_mut() {
        bulk.patterns.remove(column);
    }
    let stays = |name: &Name| name != column;
    for (name, field) in op.fields_mut() {
        if let Some(schema) = field.downcast_mut::<Vec<Field>>() {
            schema.retain(|field| stays(&field.name));
        } else if let Some(set) = field.downcast_mut::<Vec<(Name, Expr)>>() {
            set.retain(|(name, _)| stays(name));
        } else if let Some(Some(take)) = field.downcast_mut::<Option<Take>>() {
            take.columns.retain(stays);
        } else if let ("columns" | "on", Some(names)) = (name, field.downcast_mut::<Vec<Name>>()) {
            names.retain(stays);
        }
    }
}

/// Calls `edit` on each whole value of the column: its cells, and the literals it meets.
fn edit_values(case: &mut Case, column: &Name, edit: &mut impl FnMut(&mut Value)) {
    fn in_tree(tree: &mut Predicate, column: &Name, edit: &mut impl FnMut(&mut Value)) {
        let is_about_items = matches!(tree, Predicate::HasAny(..) | Predicate::HasAll(..));
        if let Some((name, literals)) = tree.leaf_mut()
            && name == column
            && !is_about_items
        {
            literals.into_iter().for_each(&mut *edit);
        }
        (tree.branches_mut().into_iter()).for_each(|branch| in_tree(branch, column, edit));
    }
    for op in &mut case.ops {
        if let Some((rows, position)) = cells(op, column) {
            rows.iter_mut().for_each(|row| edit(&mut row[position]));
        }
        (op.predicates_mut().into_iter()).for_each(|tree| in_tree(tree, column, edit));
        let assigned = match op {
            Op::Update(op) => {
                (op.set.iter_mut()).find_map(|(name, expr)| (name == column).then_some(expr))
            }
            Op::AddColumn(op) if op.name == *column => op.sql.as_mut(),
            Op::FragmentAddColumn(op) if op.name == *column => op.sql.as_mut(),
            _ => None,
        };
        if let Some(Expr::Literal(value) | Expr::Coalesce(_, value)) = assigned {
            edit(value);
        }
    }
}

fn values_of(case: &Case, column: &Name) -> Vec<Value> {
    let mut values = BTreeSet::new();
    let mut collect = |value: &mut Value| _ = values.insert(value.clone());
    edit_values(&mut case.clone(), column, &mut collect);
    values.into_iter().collect()
}

fn redeclare(case: &mut Case, field: &Field) {
    for op in &mut case.ops {
        if op.field("name") == Some(&field.name)
            && let Some(ty) = op.field_mut::<Type>("ty")
        {
            ty.clone_from(&field.ty);
        }
        match op {
            Op::Create(Create(op)) | Op::Overwrite(Overwrite(op)) | Op::Recreate(Recreate(op)) => {
                let same = op.schema.iter_mut().filter(|old| old.name == field.name);
                same.for_each(|old| old.clone_from(field));
            }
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
    let (values, mut retyped) = (values_of(case, &field.name), field.clone());
    retyped.ty = ty.clone();
    redeclare(case, &retyped);
    edit_values(case, &field.name, &mut |value| {
        // Another table of the case may have the name with another type.
        if field.ty.admit(value).is_ok() {
            let rank = values.partition_point(|other| other < value);
            *value = convert(value, rank, &field.ty, ty);
        }
    });
}

pub fn with_simpler_types(case: &Case) -> Vec<Case> {
    let fields = declared(case);
    let mut candidates = Vec::new();
    for field in &fields {
        for simpler in simpler_declarations(field) {
            candidates.push(case.edited(|case| redeclare(case, &simpler)));
        }
        if let Type::Struct(inner) = &field.ty {
            for lifted in inner {
                let retyped = case.edited(|case| retype(case, field, &lifted.ty));
                candidates.extend(unnested(&retyped, &field.name, &lifted.name));
            }
        }
        // Columns that are assigned to each other can only change together.
        let twins = fields.iter().filter(|other| other.ty == field.ty);
        for ty in simpler_types(&field.ty) {
            let retype_all =
                |case: &mut Case| twins.clone().for_each(|twin| retype(case, twin, &ty));
            candidates.push(case.edited(retype_all));
            candidates.push(case.edited(|case| retype(case, field, &ty)));
        }
    }
    candidates
}

/// Replacements for a value that is not ordinary: an ordinary one, or itself with a simpler part.
fn simpler_values(value: &Value, ty: &Type, taken: &[Value]) -> Vec<Value> {
    let plain = Vec::from_iter((0..MOST_VALUES + 2).map(|nth| pool::plain(ty, nth)));
    if plain.contains(value) {
        return vec![];
    }
    let fresh = plain.iter().find(|value| !taken.contains(value));
    let mut simpler = Vec::from_iter(fresh.into_iter().chain(plain.first()).cloned());
    if let (Value::Text(text), Class::String) = (value, ty.class()) {
        let words = text.split(' ').collect_vec();
        let fewer = chunks(words.len()).skip(1).take(MOST_VALUES);
        simpler.extend(fewer.map(|range| Value::Text(without(&words, range).join(" "))));
    }
    let (items, children) = (value.items(), ty.children());
    for (at, (item, item_type)) in items.iter().zip(children.iter().cycle()).enumerate() {
        match ty.class() {
            Class::Map if at % 2 == 0 => simpler.push(Value::List(without(items, at..at + 2))),
            Class::List => simpler.push(Value::List(without(items, at..at + 1))),
            _ => {}
        }
        if let Some(item) = simpler_values(item, item_type, &[]).into_iter().next() {
            let mut items = items.to_vec();
            items[at] = item;
            simpler.push(Value::List(items));
        }
    }
    simpler
}

pub fn with_simpler_values(case: &Case) -> Vec<Case> {
    let mut candidates = Vec::new();
    for Field { name, ty, .. } in declared(case) {
        let values = values_of(case, &name);
        for old in values.iter().take(MOST_VALUES) {
            for new in simpler_values(old, &ty, &values) {
                let mut replace = |value: &mut Value| {
                    if value == old {
                        value.clone_from(&new);
                    }
                };
                candidates.push(case.edited(|case| edit_values(case, &name, &mut replace)));
            }
        }
    }
    candidates
}
