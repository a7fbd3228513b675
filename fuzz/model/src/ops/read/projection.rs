// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a read returns of each row, when it names columns and nested fields.

use crate::ops::prelude::*;

/// As a scan returns them: each name is a column. No names means every column.
pub fn flattened<'a>(
    table: &Table,
    names: &[Name],
    rows: impl Iterator<Item = &'a Row>,
) -> Result<Answer, InvalidOp> {
    let names = or_all(table, names);
    let places = names.iter().map(|name| resolve(&table.schema, name));
    let places: Vec<_> = places.try_collect()?;
    let fields = names.iter().zip(&places).map(|(name, place)| Field {
        name: name.clone(),
        nullable: place.field.nullable || name.is_nested(),
        ..place.field.clone()
    });
    let cells = |row: &Row| places.iter().map(|place| place.get(row).clone()).collect();
    Ok(Answer {
        schema: fields.collect(),
        rows: rows.map(cells).collect(),
    })
}

/// As a take returns them: structs with only the named fields, all in the order of first mention.
pub fn pruned<'a>(
    table: &Table,
    names: &[Name],
    rows: impl Iterator<Item = &'a Row>,
) -> Result<Answer, InvalidOp> {
    let path = |name: Name| resolve(&table.schema, &name).map(|place| place.positions);
    let paths: Vec<_> = or_all(table, names).into_iter().map(path).try_collect()?;
    let kept = Kept::of(&paths.iter().map(Vec::as_slice).collect_vec());
    Ok(Answer {
        schema: kept.fields(&table.schema),
        rows: rows.map(|row| kept.cells(row)).collect(),
    })
}

/// The same names, with the fields of each struct in the struct's own order.
pub fn in_struct_order(table: &Table, names: &[Name]) -> Vec<Name> {
    let rank = |name: &&Name| {
        let first = names.iter().position(|column| column.root() == name.root());
        let place = resolve(&table.schema, name).ok();
        (first, place.map(|place| place.positions))
    };
    names.iter().sorted_by_key(rank).cloned().collect()
}

pub fn or_all(table: &Table, names: &[Name]) -> Vec<Name> {
    match names {
        [] => table.names(),
        _ => names.to_vec(),
    }
}

/// The positions that are kept at one level, each with what is kept in it. An empty list keeps all.
struct Kept(Vec<(usize, Self)>);

impl Kept {
    fn of(paths: &[&[usize]]) -> Self {
        let firsts = paths.iter().filter_map(|path| path.first().copied());
        let beneath = |first: usize| {
            let rests = paths.iter().filter_map(|path| path.strip_prefix(&[first]));
            (first, Self::of(&rests.collect_vec()))
        };
        Self(firsts.unique().map(beneath).collect())
    }

    fn fields(&self, fields: &[Field]) -> Vec<Field> {
        let prune = |(at, kept): &(usize, Self)| match &fields[*at].ty {
            Type::Struct(inner) if !kept.0.is_empty() => Field {
                ty: Type::Struct(kept.fields(inner)),
                ..fields[*at].clone()
            },
            _ => fields[*at].clone(),
        };
        self.0.iter().map(prune).collect()
    }

    fn cells(&self, cells: &[Value]) -> Row {
        let prune = |(at, kept): &(usize, Self)| match &cells[*at] {
            Value::List(inner) if !kept.0.is_empty() => Value::List(kept.cells(inner)),
            cell => cell.clone(),
        };
        self.0.iter().map(prune).collect()
    }
}
