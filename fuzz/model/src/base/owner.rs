// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the struct, or the table, that a dotted name is a field of: in the schema and in a row.

use crate::base::prelude::*;

const ITEM: &str = "item";

#[derive(Clone, Copy)]
enum Descent {
    Field(usize),
    Items,
}

/// The struct or the table that has the named field, or would have it.
pub struct Owner<'a> {
    /// The last part of the name, which need not exist.
    pub leaf: Name,
    pub fields: &'a [Field],
    /// The column and the fields that the name passes through.
    pub ancestors: Vec<&'a Field>,
    /// The dotted name of the last of those.
    pub parent: Option<Name>,
    /// The lists that the name passes through.
    pub lists: Vec<Class>,
    path: Vec<Descent>,
}

/// The struct inside any lists, and those lists.
fn inside_lists(mut ty: &Type) -> (&Type, Vec<Class>) {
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
        if let (Type::Struct(inner), lists) = inside_lists(&field.ty) {
            let owner = (lists.iter()).fold(field.name.clone(), |name, _| name.child(ITEM));
            names.extend(field_names(inner).iter().map(|name| owner.child(name)));
        }
    }
    names
}

impl<'a> Owner<'a> {
    pub fn of(schema: &'a [Field], name: &Name) -> Result<Self, InvalidOp> {
        let parts: Vec<_> = name.parts().collect();
        let last = parts.len() - 1;
        let mut owner = Self {
            leaf: parts[last].into(),
            fields: schema,
            ancestors: Vec::new(),
            parent: None,
            lists: Vec::new(),
            path: Vec::new(),
        };
        let missing = || invalid!("there is no struct for {name} at this step");
        let mut at = 0;
        while at < last {
            let (position, field) =
                locate(owner.fields, &parts[at].into()).map_err(|_| missing())?;
            let (Type::Struct(fields), lists) = inside_lists(&field.ty) else {
                return Err(missing());
            };
            owner.parent = Some(Name(parts[..=at].join(".")));
            let items = at + 1..at + 1 + lists.len();
            at = items.end;
            ensure!(
                at <= last && parts[items].iter().all(|part| *part == ITEM),
                "{name} must pass through each list by the word `{ITEM}`"
            );
            owner.path.push(Descent::Field(position));
            owner.path.extend(lists.iter().map(|_| Descent::Items));
            owner.lists.extend(lists);
            owner.ancestors.push(field);
            owner.fields = fields;
        }
        owner.leaf.check()?;
        Ok(owner)
    }

    /// The named field and its position, if it exists.
    pub fn find(&self) -> Option<(usize, &'a Field)> {
        locate(self.fields, &self.leaf).ok()
    }

    pub fn is_packed(&self) -> bool {
        self.ancestors.iter().any(|field| field.is_marked(PACKED))
    }

    /// Whether a drop takes only the field. Before file version 2.2, a list's items are stored
    /// whole, and Lance's tests demand that the whole list is dropped (`exclude_schema`).
    pub fn can_drop(&self, oldest: FileVersion) -> bool {
        self.lists.is_empty() || oldest >= FileVersion::V2_2
    }

    /// A nullable column that has only the structs and lists that lead to this field.
    pub fn around(&self, field: Field) -> Field {
        self.ancestors.iter().rfold(field, |inner, outer| {
            let mut ty = outer.ty.clone();
            *innermost(&mut ty) = Type::Struct(vec![inner]);
            Field::new(&outer.name, ty)
        })
    }

    /// The owner's fields in a copy of the schema.
    pub fn fields_in<'s>(&self, mut fields: &'s mut Vec<Field>) -> &'s mut Vec<Field> {
        for descent in &self.path {
            if let Descent::Field(at) = descent {
                fields = match innermost(&mut fields[*at].ty) {
                    Type::Struct(inner) => inner,
                    _ => unreachable!("the path was found in the same schema"),
                };
            }
        }
        fields
    }

    /// The cells of each of the owner's values in the row, less those that are NULL.
    pub fn values_in<'r>(&self, row: &'r mut Vec<Value>) -> Vec<&'r mut Vec<Value>> {
        self.path.iter().fold(vec![row], |reached, descent| {
            let next = reached.into_iter().flat_map(|cells| match descent {
                Descent::Field(at) => &mut cells[*at..=*at],
                Descent::Items => &mut cells[..],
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
