// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A write's rows as the batches that Lance is given. The driver and the exports both build these.

use crate::bind::pool;
use crate::expect::{Misfit, rows_of};
use crate::op::Op;
use crate::op::data::{External, Layout};
use crate::table::{Table, pick};
use crate::types::{Field, Metadata, Type};
use crate::value::{Row, Value};

#[derive(Debug, Clone, Default)]
pub struct Source {
    pub fields: Vec<Field>,
    pub meta: Metadata,
    /// At least one, so that no rows still have a schema.
    pub batches: Vec<Batch>,
    pub has_junk: bool,
    pub external: Option<External>,
}

#[derive(Debug, Clone)]
pub struct Batch {
    pub rows: Vec<Row>,
    /// The first and the last row are to be sliced off.
    pub is_padded: bool,
}

impl Batch {
    /// The rows that are left after slicing.
    pub fn visible(&self) -> &[Row] {
        let padding = usize::from(self.is_padded);
        &self.rows[padding..self.rows.len() - padding]
    }
}

impl Source {
    pub fn of(op: &Op, table: &Table) -> Result<Self, Misfit> {
        let named = |names| Ok(pick(&table.schema, &table.positions(names)?));
        let (fields, batch_rows, layout, external) = match op {
            Op::Create(op) | Op::Overwrite(op) => (
                op.schema.clone(),
                op.batch_rows,
                op.layout,
                op.files.external,
            ),
            Op::Append(op) | Op::FragmentAppend(op) => (
                named(&op.columns)?,
                op.batch_rows,
                op.layout,
                op.files.external,
            ),
            Op::MergeInsert(op) => (named(&op.columns)?, op.batch_rows, op.layout, None),
            op => return Err(Misfit(format!("{} writes no literal rows", op.kind()))),
        };
        let rows = rows_of(&fields, op.rows(), op.bulk())?;
        let meta = match op {
            Op::Create(op) | Op::Overwrite(op) => op.meta.clone(),
            _ => Metadata::new(),
        };
        Ok(Self {
            meta,
            external,
            ..Self::new(&fields, &rows, batch_rows, layout)
        })
    }

    pub fn new(fields: &[Field], rows: &[Row], batch_rows: Option<u32>, layout: Layout) -> Self {
        let mut fields = fields.to_vec();
        // Arrow would refuse a NULL in a required column before Lance could.
        for (at, field) in fields.iter_mut().enumerate() {
            field.required &= rows.iter().all(|row| !row[at].is_null());
        }
        let batch = |rows: &[Row]| match (rows.first(), rows.last()) {
            (Some(first), Some(last)) if layout.sliced => Batch {
                rows: [last]
                    .into_iter()
                    .chain(rows)
                    .chain([first])
                    .cloned()
                    .collect(),
                is_padded: true,
            },
            _ => Batch {
                rows: rows.to_vec(),
                is_padded: false,
            },
        };
        let chunks = rows.chunks(batch_rows.map_or(usize::MAX, |size| size as usize));
        Self {
            fields,
            batches: chunks
                .chain(rows.is_empty().then_some(rows))
                .map(batch)
                .collect(),
            has_junk: layout.junk,
            ..Self::default()
        }
    }
}

/// What lies beneath a NULL of this type, in a source with junk.
pub fn junk(ty: &Type) -> Value {
    pool::plain(ty, 6)
}

/// The dictionary key beneath a NULL, in a source with junk. Every key type can hold it.
pub const JUNK_KEY: i128 = 127;

/// The field metadata by which Arrow tells a type from the one that it is stored as.
pub fn type_marker(ty: &Type) -> Option<(&'static str, &'static str)> {
    match ty {
        Type::Json => Some(("ARROW:extension:name", "arrow.json")),
        Type::Blob => Some(("ARROW:extension:name", "lance.blob.v2")),
        Type::LegacyBlob => Some(("lance-encoding:blob", "true")),
        _ => None,
    }
}

/// All that a field's metadata holds in Arrow.
pub fn arrow_metadata(field: &Field) -> Metadata {
    let marker = type_marker(&field.ty).map(|(key, value)| (key.to_owned(), value.to_owned()));
    field.meta.clone().into_iter().chain(marker).collect()
}

/// The fields of a map's entries.
pub fn entry_fields(keys: &Type, values: &Type) -> Vec<Field> {
    let key = Field {
        required: true,
        ..Field::new("key", keys.clone())
    };
    vec![key, Field::new("value", values.clone())]
}

/// The cells of a nested array's child. A NULL has no items, but NULLs of a fixed number.
pub fn child_cells<'a>(
    ty: &Type,
    child: usize,
    cells: impl IntoIterator<Item = &'a Value>,
) -> Vec<&'a Value> {
    let item_at = |cell: &'a Value, at: usize| cell.items().get(at).unwrap_or(&Value::Null);
    let cells = cells.into_iter();
    match ty {
        Type::Struct(_) => cells.map(|cell| item_at(cell, child)).collect(),
        Type::FixedSizeList(_, size) => cells
            .flat_map(|cell| (0..usize::from(*size)).map(move |at| item_at(cell, at)))
            .collect(),
        Type::Map(..) => cells
            .flat_map(|it| it.items().iter().skip(child).step_by(2))
            .collect(),
        _ => cells.flat_map(Value::items).collect(),
    }
}

/// A key for each cell, and the values in the order of their first use.
pub fn dictionary<'a>(cells: impl IntoIterator<Item = &'a Value>) -> (Vec<Value>, Vec<&'a Value>) {
    let (mut values, mut known) = (Vec::new(), std::collections::BTreeMap::new());
    let key_of = |cell: &'a Value| match cell {
        Value::Null => Value::Null,
        _ => Value::Int(*known.entry(cell).or_insert_with(|| {
            values.push(cell);
            values.len() as i128 - 1
        })),
    };
    (cells.into_iter().map(key_of).collect(), values)
}
