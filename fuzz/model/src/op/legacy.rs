// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The legacy file format, on a copy of the table that has only what it can store.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::read::{Scan, Take};
use super::{Op, seldom, small_size};
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::table::Table;
use crate::types::{Class, Field, Type};
use crate::value::{Row, Value};

/// Writes the copy, perhaps deletes from it and compacts it, and reads it.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Legacy {
    #[arbitrary(with = small_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub file_rows: Option<u32>,
    /// Rows in a group, which has statistics of its own.
    #[arbitrary(with = small_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub group_rows: Option<u32>,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(skip_serializing_if = "is_default")]
    pub delete: Option<Predicate>,
    #[arbitrary(with = seldom)]
    #[serde(skip_serializing_if = "is_default")]
    pub compact: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub scan: Scan,
    #[serde(skip_serializing_if = "is_default")]
    pub take: Option<Take>,
}

impl Legacy {
    /// Each file and each group costs a few requests.
    pub const MOST_PARTS: usize = 64;

    /// The copy as it is written.
    pub fn copy(table: &Table) -> Table {
        let columns = table.schema.iter().enumerate();
        let columns: Vec<_> = columns.filter(|(_, it)| is_storable(&it.ty)).collect();
        let cell = |field: &Field, cell: &Value| match field.ty {
            // `validate_nulls` in `lance/src/dataset/versions/mod.rs`.
            Type::Utf8 | Type::LargeUtf8 | Type::Binary if cell.is_null() => Value::Null,
            _ => filled(&field.ty, cell),
        };
        let row = |row: &Row| columns.iter().map(|(at, it)| cell(it, &row[*at])).collect();
        let field = |(_, it): &(_, &Field)| Field::new(&it.name, it.ty.returned());
        let mut copy = Table {
            schema: columns.iter().map(field).collect(),
            ..Table::default()
        };
        copy.insert(table.rows.iter().map(row));
        copy
    }

    /// The copy as it is read.
    pub fn left(&self, table: &Table) -> Table {
        let mut copy = Self::copy(table);
        if let Some(delete) = &self.delete {
            let schema = copy.schema.clone();
            copy.retain(|row, _| !delete.keeps(&schema, row));
        }
        copy
    }

    pub fn reads(&self) -> impl Iterator<Item = Op> {
        let take = self.take.clone().map(Op::Take);
        [Op::Scan(self.scan.clone())].into_iter().chain(take)
    }
}

fn is_storable(ty: &Type) -> bool {
    use Class::*;
    match (ty.class(), ty.item()) {
        (Null | Map | Json | Blob | Dictionary, _) => false,
        (FixedSizeList, Some(item)) => matches!(item.class(), Integer | Float),
        _ => ty.children().into_iter().all(is_storable),
    }
}

/// The format has no validity bitmaps, and takes an empty string for a NULL
/// (`BinaryDecoder::count_nulls`). So the copy has a plain value in place of either.
fn filled(ty: &Type, cell: &Value) -> Value {
    let item = |at: usize, ty| filled(ty, cell.items().get(at).unwrap_or(&Value::Null));
    let items = |count, ty| Value::List((0..count).map(|at| item(at, ty)).collect());
    match (ty, cell) {
        (Type::List(ty) | Type::LargeList(ty), _) => items(cell.items().len(), ty),
        (Type::FixedSizeList(ty, size), _) => items(usize::from(*size), ty),
        (Type::Struct(fields), _) => {
            let fields = fields.iter().enumerate();
            Value::List(fields.map(|(at, it)| item(at, &it.ty)).collect())
        }
        (_, Value::Text(text)) if text.is_empty() => filled(ty, &Value::Null),
        (_, Value::Bytes(bytes)) if bytes.is_empty() => filled(ty, &Value::Null),
        (Type::FixedSizeBinary(size), Value::Null) => Value::Bytes(vec![0; usize::from(*size)]),
        (_, Value::Null) => match ty.class() {
            Class::Boolean => Value::Bool(false),
            Class::Float => Value::float(0.0),
            Class::String => Value::Text("-".to_owned()),
            Class::Binary => Value::Bytes(vec![0]),
            _ => Value::Int(0),
        },
        _ => cell.clone(),
    }
}
