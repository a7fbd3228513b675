// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Simpler declarations of a column, and its values under them.

use crate::base::pool;
use crate::base::prelude::*;

/// The field with the same type, and less said about it.
pub fn simpler_declarations(field: &Field) -> Vec<Field> {
    let mut simpler = vec![Field::new(&field.name, field.ty.clone())];
    simpler.extend(field.resets());
    for key in field.metadata.keys() {
        let mut copy = field.clone();
        copy.metadata.remove(key);
        simpler.push(copy);
    }
    simpler.retain(|other| other != field);
    simpler
}

pub fn simpler_types(ty: &Type) -> Vec<Type> {
    let mut simpler = vec![Type::Int32, ty.plain().clone(), ty.simplest_of_class()];
    simpler.extend(ty.children().into_iter().cloned());
    match ty {
        Type::FixedSizeList(item, size) => {
            simpler.push(Type::List(item.clone()));
            simpler.push(Type::FixedSizeList(item.clone(), (*size).min(2)));
        }
        Type::Map(_, values) => simpler.push(Type::List(values.clone())),
        Type::Struct(fields) => {
            for (at, field) in fields.iter().enumerate() {
                let instead = |others: &[Field]| {
                    Type::Struct([&fields[..at], others, &fields[at + 1..]].concat())
                };
                simpler.extend((fields.len() > 1).then(|| instead(&[])));
                let declarations = simpler_declarations(field).into_iter();
                simpler.extend(declarations.map(|field| instead(&[field])));
            }
        }
        _ => {}
    }
    for (at, child) in ty.children().into_iter().enumerate() {
        for variant in simpler_types(child) {
            let mut copy = ty.clone();
            *copy.children_mut()[at] = variant;
            simpler.push(copy);
        }
    }
    simpler.retain(|other| other != ty);
    simpler
}

/// A value of the new type, with the NULLs and the lengths of the old one. `rank` is the old
/// value's place in the column's order, so that distinct values stay distinct.
pub fn convert(value: &Value, rank: usize, from: &Type, to: &Type) -> Value {
    let items = value.items();
    let lifted = from.children().iter().position(|child| *child == to);
    let each = |items: &mut dyn Iterator<Item = &Value>, old, new| {
        Value::List(items.map(|item| convert(item, rank, old, new)).collect())
    };
    match (from, to) {
        _ if value.is_null() || from == to => value.clone(),
        _ if let Some(at) = lifted => items.get(at).cloned().unwrap_or_default(),
        (Type::Struct(old), Type::Struct(new)) => {
            let field = |new: &Field| {
                let at = locate(old, &new.name).map_or(0, |(at, _)| at);
                convert(&items[at], rank, &old[at].ty, &new.ty)
            };
            Value::List(new.iter().map(field).collect())
        }
        (Type::Map(_, old), Type::List(new)) => {
            each(&mut items.iter().skip(1).step_by(2), old, new)
        }
        (Type::Map(..), Type::Map(..)) => {
            let types = from.children().into_iter().zip(to.children()).cycle();
            let entries = items.iter().zip(types).enumerate();
            let entries =
                entries.map(|(at, (item, (old, new)))| convert(item, rank + at / 2, old, new));
            Value::List(entries.collect())
        }
        (_, Type::FixedSizeList(new, size)) if let Some(old) = from.item() => {
            each(&mut items.iter().take(usize::from(*size)), old, new)
        }
        _ if let (Some(old), Some(new)) = (from.item(), to.item()) => {
            each(&mut items.iter(), old, new)
        }
        _ if from.plain().class() == to.plain().class() && to.admit(value).is_ok() => value.clone(),
        _ => pool::plain(to, rank),
    }
}
