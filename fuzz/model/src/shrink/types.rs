// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer declarations of a column, and its values under them.

use crate::bind::pool;
use crate::types::{Class, Field, Type};
use crate::value::Value;

/// The type that stands for all of its class.
pub fn plainest_of_class(ty: &Type) -> Type {
    match (ty.class(), ty) {
        (Class::Integer, _) => Type::Int32,
        (Class::Float, _) => Type::Float32,
        (Class::Decimal, _) => Type::Decimal128(9, 2),
        (Class::Temporal, _) => Type::Date32,
        (Class::String, _) => Type::Utf8,
        (Class::Binary, _) => Type::Binary,
        (_, Type::Dictionary(..)) => Type::Dictionary(Type::Int32.into(), Type::Utf8.into()),
        (_, Type::LargeList(item)) => Type::List(item.clone()),
        (Class::Blob, _) => Type::Blob,
        _ => ty.clone(),
    }
}

/// The field with the same type, and less said about it.
pub fn plainer_declarations(field: &Field) -> Vec<Field> {
    let bare = Field::new(&field.name, field.ty.clone());
    let mut plainer = vec![
        bare,
        Field {
            required: false,
            ..field.clone()
        },
    ];
    for key in field.meta.keys() {
        let mut copy = field.clone();
        copy.meta.remove(key);
        plainer.push(copy);
    }
    plainer.retain(|it| it != field);
    plainer
}

pub fn plainer_types(ty: &Type) -> Vec<Type> {
    let mut plainer = vec![Type::Int32, ty.plain().clone(), plainest_of_class(ty)];
    plainer.extend(ty.children().into_iter().cloned());
    match ty {
        Type::FixedSizeList(item, size) => {
            plainer.push(Type::List(item.clone()));
            plainer.push(Type::FixedSizeList(item.clone(), (*size).min(2)));
        }
        Type::Map(_, values) => plainer.push(Type::List(values.clone())),
        Type::Struct(fields) => {
            for (at, field) in fields.iter().enumerate() {
                let instead = |others: &[Field]| {
                    Type::Struct([&fields[..at], others, &fields[at + 1..]].concat())
                };
                plainer.extend((fields.len() > 1).then(|| instead(&[])));
                plainer.extend(
                    plainer_declarations(field)
                        .into_iter()
                        .map(|it| instead(&[it])),
                );
            }
        }
        _ => {}
    }
    for (at, child) in ty.children().into_iter().enumerate() {
        for variant in plainer_types(child) {
            let mut copy = ty.clone();
            *copy.children_mut()[at] = variant;
            plainer.push(copy);
        }
    }
    plainer.retain(|it| it != ty);
    plainer
}

/// A value of the new type in place of the one of this rank, with its NULLs and lengths.
pub fn convert(value: &Value, rank: usize, from: &Type, to: &Type) -> Value {
    let items = value.items();
    let lifted = from.children().iter().position(|child| *child == to);
    let each = |items: &mut dyn Iterator<Item = &Value>, old, new| {
        Value::List(items.map(|it| convert(it, rank, old, new)).collect())
    };
    match (from, to) {
        _ if value.is_null() || from == to => value.clone(),
        _ if let Some(at) = lifted => items.get(at).cloned().unwrap_or_default(),
        (Type::Struct(old), Type::Struct(new)) => {
            let field = |new: &Field| {
                let at = old.iter().position(|it| it.name == new.name).unwrap_or(0);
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
            Value::List(
                entries
                    .map(|(at, (it, (old, new)))| convert(it, rank + at / 2, old, new))
                    .collect(),
            )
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
