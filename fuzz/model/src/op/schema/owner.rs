// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The struct, or the table, that has or gets a field: in the schema and in every row.

use crate::case::FileVersion;
use crate::expect::{Misfit, fits};
use crate::table::Table;
use crate::types::{Class, Field, Name, PACKED, Type};
use crate::value::Value;

const ITEM: &str = "item";

#[derive(Clone, Copy)]
enum Hop {
    Field(usize),
    Items,
}

pub struct Owner<'a> {
    /// The last part of the name, which need not exist.
    pub leaf: Name,
    pub fields: &'a [Field],
    /// The column and the fields on the way.
    pub ancestors: Vec<&'a Field>,
    /// The dotted name of the last of those.
    pub parent: Option<Name>,
    /// The lists on the way.
    pub lists: Vec<Class>,
    hops: Vec<Hop>,
}

/// The struct inside any lists, and those lists.
fn unlisted(mut ty: &Type) -> (&Type, Vec<Class>) {
    let mut lists = Vec::new();
    while let Some(item) = ty.item() {
        lists.push(ty.class());
        ty = item;
    }
    (ty, lists)
}

/// The dotted name of every column and field that is in no map.
pub fn field_names(fields: &[Field]) -> Vec<Name> {
    let mut names = Vec::new();
    for field in fields {
        names.push(field.name.clone());
        if let (Type::Struct(inner), lists) = unlisted(&field.ty) {
            let owner = lists
                .iter()
                .fold(field.name.clone(), |it, _| it.child(ITEM));
            names.extend(field_names(inner).iter().map(|it| owner.child(it)));
        }
    }
    names
}

impl<'a> Owner<'a> {
    pub fn of(schema: &'a [Field], name: &Name) -> Result<Self, Misfit> {
        let parts: Vec<_> = name.parts().collect();
        let last = parts.len() - 1;
        let mut owner = Self {
            leaf: parts[last].into(),
            fields: schema,
            ancestors: Vec::new(),
            parent: None,
            lists: Vec::new(),
            hops: Vec::new(),
        };
        let missing = || Misfit(format!("there is no struct for {name} at this step"));
        let mut at = 0;
        while at < last {
            let position = owner.fields.iter().position(|it| it.name.0 == parts[at]);
            let position = position.ok_or_else(missing)?;
            let field = &owner.fields[position];
            let (Type::Struct(fields), lists) = unlisted(&field.ty) else {
                return Err(missing());
            };
            owner.parent = Some(Name(parts[..=at].join(".")));
            let items = at + 1..at + 1 + lists.len();
            at = items.end;
            fits!(
                at <= last && parts[items].iter().all(|part| *part == ITEM),
                "{name} must pass through each list by the word `{ITEM}`"
            );
            owner.hops.push(Hop::Field(position));
            owner.hops.extend(lists.iter().map(|_| Hop::Items));
            owner.lists.extend(lists);
            owner.ancestors.push(field);
            owner.fields = fields;
        }
        owner.leaf.check()?;
        Ok(owner)
    }

    /// The named field and its position, if it exists.
    pub fn find(&self) -> Option<(usize, &'a Field)> {
        let mut fields = self.fields.iter().enumerate();
        fields.find(|(_, field)| field.name == self.leaf)
    }

    pub fn is_packed(&self) -> bool {
        self.ancestors.iter().any(|it| it.is_marked(PACKED))
    }

    /// Whether a drop takes only the field. Older files keep a list's items whole, and Lance's
    /// tests hold it to dropping the list then (`exclude_schema`).
    pub fn can_drop(&self, table: &Table) -> bool {
        self.lists.is_empty() || (table.version >= FileVersion::V2_2 && !table.has_mixed_versions)
    }

    /// A nullable column that has only the way to this field.
    pub fn around(&self, field: Field) -> Field {
        self.ancestors.iter().rfold(field, |inner, outer| {
            let mut ty = outer.ty.clone();
            *innermost(&mut ty) = Type::Struct(vec![inner]);
            Field::new(&outer.name, ty)
        })
    }

    /// The owner's fields in a copy of the schema.
    pub fn fields_in<'s>(&self, mut fields: &'s mut Vec<Field>) -> &'s mut Vec<Field> {
        for hop in &self.hops {
            if let Hop::Field(at) = hop {
                fields = match innermost(&mut fields[*at].ty) {
                    Type::Struct(inner) => inner,
                    _ => unreachable!("the way was found in the same schema"),
                };
            }
        }
        fields
    }

    /// The cells of each of the owner's values in the row, less those that are NULL.
    pub fn values_in<'r>(&self, row: &'r mut Vec<Value>) -> Vec<&'r mut Vec<Value>> {
        self.hops.iter().fold(vec![row], |reached, hop| {
            let next = reached.into_iter().flat_map(|cells| match hop {
                Hop::Field(at) => &mut cells[*at..=*at],
                Hop::Items => &mut cells[..],
            });
            let inside = |cell: &'r mut Value| match cell {
                Value::List(items) => Some(items),
                _ => None,
            };
            next.filter_map(inside).collect()
        })
    }
}

fn innermost(ty: &mut Type) -> &mut Type {
    match ty {
        Type::List(item) | Type::LargeList(item) | Type::FixedSizeList(item, _) => innermost(item),
        _ => ty,
    }
}
