// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's rows as record batches. Arrow validates each array in full before Lance sees it.

use std::sync::Arc;

use arrow::array::{ArrayData, RecordBatch, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow::datatypes::Schema;
use arrow::error::ArrowError;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::types::{Field, Type};
use lance_fuzz_model::value::{Row, Value};

use super::Half;
use super::schema::{to_arrow, to_fields};

/// At least one batch, so that no rows still have a schema.
pub fn batches(
    fields: &[Field],
    rows: &[Row],
    batch_rows: Option<u32>,
) -> Result<Vec<RecordBatch>, Mismatch> {
    // Arrow would refuse a NULL in a required column before Lance could.
    let loosen = |(at, field): (usize, &Field)| Field {
        required: field.required && rows.iter().all(|row| !row[at].is_null()),
        ..field.clone()
    };
    let declared: Vec<_> = fields.iter().enumerate().map(loosen).collect();
    let schema = Arc::new(Schema::new(to_fields(&declared)));
    let size = batch_rows.map_or(usize::MAX, |size| size as usize);
    let chunks = rows.chunks(size).chain(rows.is_empty().then_some(rows));
    let batch = |chunk: &[Row]| {
        let column = |(at, field): (usize, &Field)| {
            let cells: Vec<_> = chunk.iter().map(|row| &row[at]).collect();
            array(&field.ty, &cells).map(make_array)
        };
        let columns: Result<_, _> = fields.iter().enumerate().map(column).collect();
        RecordBatch::try_new(schema.clone(), columns?)
    };
    chunks
        .map(batch)
        .collect::<Result<_, _>>()
        .map_err(Mismatch::harness)
}

fn array(ty: &Type, cells: &[&Value]) -> Result<ArrayData, ArrowError> {
    let validity: NullBuffer = cells.iter().map(|cell| !cell.is_null()).collect();
    let data = ArrayData::builder(to_arrow(ty)).len(cells.len());
    let data = data.nulls((*ty != Type::Null).then_some(validity));
    let is_large = matches!(ty, Type::LargeUtf8 | Type::LargeBinary | Type::LargeList(_));
    match ty {
        Type::Null => data,
        Type::Boolean => {
            let bits: BooleanBuffer = cells.iter().map(|it| **it == Value::Bool(true)).collect();
            data.add_buffer(bits.into_inner())
        }
        Type::Utf8 | Type::LargeUtf8 | Type::Binary | Type::LargeBinary => data
            .add_buffer(offsets(cells.iter().map(|it| bytes(it).len()), is_large))
            .add_buffer(cells.iter().flat_map(|it| bytes(it)).copied().collect()),
        Type::List(item) | Type::LargeList(item) => {
            let items: Vec<_> = cells.iter().flat_map(|it| it.items()).collect();
            data.add_buffer(offsets(cells.iter().map(|it| it.items().len()), is_large))
                .add_child_data(array(item, &items)?)
        }
        Type::FixedSizeList(item, size) => {
            let padded = |cell| (0..usize::from(*size)).map(move |at| item_at(cell, at));
            let items: Vec<_> = cells.iter().flat_map(|it| padded(it)).collect();
            data.add_child_data(array(item, &items)?)
        }
        Type::Struct(fields) => {
            let child = |(at, field): (usize, &Field)| {
                array(
                    &field.ty,
                    &cells.iter().map(|it| item_at(it, at)).collect::<Vec<_>>(),
                )
            };
            data.child_data(
                fields
                    .iter()
                    .enumerate()
                    .map(child)
                    .collect::<Result<_, _>>()?,
            )
        }
        Type::Dictionary(key_type, value_type) => {
            let (keys, values) = dictionary(cells);
            data.add_buffer(fixed_width(key_type, &keys.iter().collect::<Vec<_>>()))
                .add_child_data(array(value_type, &values)?)
        }
        _ => data.add_buffer(fixed_width(ty, cells)),
    }
    .build()
}

fn item_at(cell: &Value, at: usize) -> &Value {
    cell.items().get(at).unwrap_or(&Value::Null)
}

fn bytes(cell: &Value) -> &[u8] {
    match cell {
        Value::Text(text) => text.as_bytes(),
        Value::Bytes(bytes) => bytes,
        _ => &[],
    }
}

fn offsets(lengths: impl Iterator<Item = usize>, is_large: bool) -> Buffer {
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    let offsets = std::iter::once(0).chain(ends);
    match is_large {
        true => offsets.map(|it| it as i64).collect(),
        false => offsets.map(|it| it as i32).collect(),
    }
}

/// Keys, and values in the order of their first use.
fn dictionary<'a>(cells: &[&'a Value]) -> (Vec<Value>, Vec<&'a Value>) {
    let mut values = Vec::new();
    let mut key_of = |cell: &&'a Value| {
        if cell.is_null() {
            return Value::Null;
        }
        let key = values
            .iter()
            .position(|it| it == cell)
            .unwrap_or(values.len());
        values.extend((key == values.len()).then_some(*cell));
        Value::Int(key as i128)
    };
    (cells.iter().map(&mut key_of).collect(), values)
}

/// Little-endian values, with zeros beneath each NULL.
fn fixed_width(ty: &Type, cells: &[&Value]) -> Buffer {
    let width = match ty {
        Type::FixedSizeBinary(size) => usize::from(*size),
        _ => to_arrow(ty).primitive_width().unwrap_or(0),
    };
    let mut buffer = MutableBuffer::new(width * cells.len());
    for cell in cells {
        let (mut encoded, padding) = match (ty.admit(cell).unwrap_or_default(), width) {
            (Value::Int(number), _) => (
                number.to_le_bytes().to_vec(),
                if number < 0 { 0xff } else { 0 },
            ),
            (Value::Float(number), 2) => (Half::from_f64(number.0).to_le_bytes().to_vec(), 0),
            (Value::Float(number), 4) => ((number.0 as f32).to_le_bytes().to_vec(), 0),
            (Value::Float(number), _) => (number.0.to_le_bytes().to_vec(), 0),
            (other, _) => (bytes(&other).to_vec(), 0),
        };
        encoded.resize(width, padding);
        buffer.extend_from_slice(&encoded);
    }
    buffer.into()
}
