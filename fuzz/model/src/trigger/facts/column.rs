// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of a column: its type, and what it holds.

use std::collections::BTreeMap;

use super::Facts;
use crate::shrink::plainest_of_class;
use crate::table::{Table, paths};
use crate::types::{Field, Name, PRIMARY_KEY, Type};
use crate::value::Value;

/// The facts of each column and nested field, by name.
pub type Columns = BTreeMap<Name, Facts>;

pub fn of_table(table: &Table) -> Columns {
    let fields = paths(&table.schema).into_iter();
    let facts = fields.map(|field| {
        let mut facts = type_facts(&field);
        facts.extend(traits("holds", table.cells(&field.name)));
        (field.name, facts)
    });
    facts.collect()
}

pub fn type_facts(field: &Field) -> Facts {
    fn gather(ty: &Type, prefix: &str, facts: &mut Facts) {
        if *ty != Type::default() {
            facts.insert(format!("{prefix}{}", ty.class()));
        }
        if std::mem::discriminant(ty) != std::mem::discriminant(&plainest_of_class(ty)) {
            let name = ty.to_string();
            facts.insert(format!(
                "{prefix}{}",
                name.split('(').next().unwrap_or(&name)
            ));
        }
        ty.children()
            .iter()
            .for_each(|child| gather(child, "of ", facts));
    }
    let mut facts = Facts::from_iter(field.required.then(|| "required".to_owned()));
    gather(&field.ty, "", &mut facts);
    facts.extend((!field.name.is_plain()).then(|| "odd name".to_owned()));
    facts.extend(field.name.is_nested().then(|| "nested field".to_owned()));
    facts.extend((field.ty.depth() > 2).then(|| "nested twice".to_owned()));
    let tree = field.tree();
    facts.extend(
        tree[1..]
            .iter()
            .any(|it| it.required)
            .then(|| "of required".to_owned()),
    );
    facts.extend(
        tree[1..]
            .iter()
            .any(|it| !it.name.is_plain())
            .then(|| "of odd name".to_owned()),
    );
    facts.extend(
        tree.iter()
            .flat_map(|it| &it.meta)
            .flat_map(|(key, value)| metadata_facts(key, value)),
    );
    facts
}

/// What is remarkable about the values.
pub fn traits<'a>(prefix: &str, values: impl IntoIterator<Item = &'a Value>) -> Facts {
    fn gather(value: &Value, is_inner: bool, found: &mut Vec<&str>) {
        let mut note = |fact: Option<&'static str>| {
            if let Some(fact) = fact.filter(|it| !found.contains(it)) {
                found.push(fact);
            }
        };
        note(matches!(value, Value::Float(it) if it.is_negative_nan()).then_some("-NaN"));
        note(match value {
            Value::Null if is_inner => Some("inner NULL"),
            Value::Null => Some("NULL"),
            Value::Float(number) if !number.0.is_finite() => Some("non-finite"),
            Value::Float(number) if number.0 == 0.0 => Some("zero"),
            Value::Float(number) if number.0.abs() > 6e4 => Some("extreme"),
            Value::Int(number) if number.unsigned_abs() > 1 << 30 => Some("extreme"),
            Value::Text(text) if text.is_empty() => Some("empty"),
            Value::Text(text) if !text.is_ascii() => Some("non-ASCII"),
            Value::Bytes(bytes) if bytes.is_empty() => Some("empty"),
            Value::List(items) if items.is_empty() => Some("empty"),
            _ => None,
        });
        value
            .items()
            .iter()
            .for_each(|item| gather(item, true, found));
    }
    let mut found = Vec::new();
    values
        .into_iter()
        .for_each(|value| gather(value, false, &mut found));
    found.iter().map(|it| format!("{prefix} {it}")).collect()
}

/// An option, and apart from that its value, so that a trigger may leave the value out.
fn metadata_facts(key: &str, value: &str) -> Vec<String> {
    match key.strip_prefix("lance-encoding:") {
        Some("packed") => vec!["packed".to_owned()],
        Some(option) => vec![format!("sets {option}"), format!("{option} {value}")],
        None if key == PRIMARY_KEY => vec!["primary key".to_owned()],
        None => vec!["metadata".to_owned()],
    }
}
