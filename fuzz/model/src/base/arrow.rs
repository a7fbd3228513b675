// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How values sit in Arrow arrays. The driver and the exporters both build arrays by these rules.

use super::pool;
use crate::base::prelude::*;

/// The value in the slot of a NULL of this type, under `values_under_nulls`.
pub fn value_under_null(ty: &Type) -> Value {
    pool::plain(ty, 6)
}

/// The dictionary key in the slot of a NULL, likewise. Every key type can hold it.
pub const KEY_UNDER_NULL: i128 = 127;

/// A field's metadata in Arrow, with the key that tells its type from the one it is stored as.
pub fn arrow_metadata(field: &Field) -> Metadata {
    let (key, value) = match field.ty {
        Type::Json => ("ARROW:extension:name", "arrow.json"),
        Type::Geometry => ("ARROW:extension:name", "geoarrow.wkt"),
        Type::Blob => ("ARROW:extension:name", "lance.blob.v2"),
        Type::LegacyBlob => ("lance-encoding:blob", "true"),
        _ => return field.metadata.clone(),
    };
    let marker = (key.to_owned(), value.to_owned());
    field.metadata.clone().into_iter().chain([marker]).collect()
}

/// The fields of a map's entries.
pub fn entry_fields(keys: &Type, values: &Type) -> Vec<Field> {
    let mut key = Field::new("key", keys.clone());
    key.nullable = false;
    vec![key, Field::new("value", values.clone())]
}

/// The cells of a nested array's child. A NULL struct or fixed-size list gives NULLs, others none.
pub fn child_cells<'a>(
    ty: &Type,
    child: usize,
    cells: impl IntoIterator<Item = &'a Value>,
) -> Vec<&'a Value> {
    let mut children = Vec::new();
    for items in cells.into_iter().map(Value::items) {
        let item = |at: usize| items.get(at).unwrap_or(&Value::Null);
        match ty {
            Type::Struct(_) => children.push(item(child)),
            Type::FixedSizeList(_, size) => children.extend((0..usize::from(*size)).map(item)),
            Type::Map(..) => children.extend(items.iter().skip(child).step_by(2)),
            _ => children.extend(items),
        }
    }
    children
}

/// A key for each cell, and the values in the order of their first use.
pub fn dictionary<'a>(cells: impl IntoIterator<Item = &'a Value>) -> (Vec<Value>, Vec<&'a Value>) {
    let (mut values, mut known) = (Vec::new(), BTreeMap::new());
    let key_of = |cell: &'a Value| match cell {
        Value::Null => Value::Null,
        _ => Value::Int(*known.entry(cell).or_insert_with(|| {
            values.push(cell);
            values.len() as i128 - 1
        })),
    };
    (cells.into_iter().map(key_of).collect(), values)
}
