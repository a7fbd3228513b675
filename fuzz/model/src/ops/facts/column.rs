// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of a column: its type, and what it holds.

use std::mem::discriminant;

use super::{Facts, Trait, holding};
use crate::ops::prelude::*;

/// The facts of each column and nested field, by name.
pub type Columns = BTreeMap<Name, Facts>;

pub fn of_table(table: &Table) -> Columns {
    let facts = |field: Field| {
        let values = traits(Fact::Holds, table.cells(&field.name));
        (field.name.clone(), &type_facts(&field) | &values)
    };
    paths(&table.schema).into_iter().map(facts).collect()
}

fn type_facts(field: &Field) -> Facts {
    fn gather(ty: &Type, class: fn(Class) -> Fact, name: fn(String) -> Fact, facts: &mut Facts) {
        facts.extend((*ty != Type::default()).then(|| class(ty.class())));
        if discriminant(ty) != discriminant(&ty.simplest_of_class()) {
            let text = ty.to_string();
            facts.extend(text.split('(').next().map(|head| name(head.to_owned())));
        }
        for child in ty.children() {
            gather(child, Fact::OfClass, Fact::OfType, facts);
        }
    }
    let tree = field.tree();
    let inner = |test: fn(&Field) -> bool| tree[1..].iter().any(|field| test(field));
    let mut facts = Facts::from_iter(holding([
        (Fact::Required, !field.nullable),
        (Fact::OddName, !field.name.is_plain()),
        (Fact::NestedField, field.name.is_nested()),
        (Fact::NestedTwice, field.ty.depth() > 2),
        (Fact::OfRequired, inner(Field::is_required)),
        (Fact::OfOddName, inner(|field| !field.name.is_plain())),
    ]));
    gather(&field.ty, Fact::Class, Fact::Type, &mut facts);
    let is_taken = Name::OF_RESULTS.contains(&&*field.name);
    facts.extend(is_taken.then(|| Fact::NamedLikeResult(field.name.0.clone())));
    for (key, value) in tree.iter().flat_map(|field| &field.metadata) {
        let option = key.strip_prefix("lance-encoding:");
        facts.insert(match option {
            Some("packed") => Fact::Packed,
            Some(option) => Fact::EncodingValue(option.to_owned(), value.clone()),
            None if key == PRIMARY_KEY => Fact::PrimaryKey,
            None => Fact::Metadata,
        });
        // The option is a fact of its own, so that a trigger may leave the value out.
        let option = option.filter(|option| *option != "packed");
        facts.extend(option.map(|option| Fact::Encoding(option.to_owned())));
    }
    facts
}

/// What is remarkable about the values.
pub fn traits<'a>(fact: fn(Trait) -> Fact, values: impl IntoIterator<Item = &'a Value>) -> Facts {
    fn gather(value: &Value, is_inner: bool, found: &mut BTreeSet<Trait>) {
        let is_negative_nan = matches!(value, Value::Float(number) if number.is_negative_nan());
        found.extend(is_negative_nan.then_some(Trait::NegativeNan));
        found.extend(match value {
            Value::Null if is_inner => Some(Trait::InnerNull),
            Value::Null => Some(Trait::Null),
            Value::Float(number) if !number.0.is_finite() => Some(Trait::NonFinite),
            Value::Float(number) if number.0 == 0.0 => Some(Trait::Zero),
            Value::Float(number) if number.0.abs() > 6e4 => Some(Trait::Extreme),
            Value::Int(number) if number.unsigned_abs() > 1 << 30 => Some(Trait::Extreme),
            Value::Text(text) if text.is_empty() => Some(Trait::Empty),
            Value::Text(text) if !text.is_ascii() => Some(Trait::NonAscii),
            Value::Bytes(bytes) if bytes.is_empty() => Some(Trait::Empty),
            Value::List(items) if items.is_empty() => Some(Trait::Empty),
            _ => None,
        });
        for item in value.items() {
            gather(item, true, found);
        }
    }
    let mut found = BTreeSet::new();
    for value in values {
        gather(value, false, &mut found);
    }
    found.into_iter().map(fact).collect()
}
