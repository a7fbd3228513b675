// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's rows as record batches. Arrow validates each array in full before Lance sees it.

use std::path::Path;
use std::sync::Mutex;

use arrow::array::{ArrayData, ArrayRef, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Schema, SchemaBuilder};
use arrow::error::ArrowError;
use lance::BlobArrayBuilder;
use lance_fuzz_decode::types::Half;
use lance_fuzz_model::base::arrow::{
    KEY_UNDER_NULL, child_cells, dictionary, entry_fields, value_under_null,
};
use lance_fuzz_model::base::random::fingerprint;
use lance_fuzz_model::ops::write::{Batch, Layout, Source};

use super::schema::{to_arrow, to_fields};
use crate::prelude::*;
use crate::process::lock;
use crate::store::file_uri;

/// At least one batch, so that even no rows have a schema.
pub fn batches(fields: &[Field], rows: &[Row], size: Option<u32>) -> Verdict<Vec<RecordBatch>> {
    let plain = Source::new(fields, rows, size, Layout::default());
    source(&plain, None)
}

/// With a folder, each blob is put there as a file and given by its URI.
pub fn source(source: &Source, folder: Option<&Path>) -> Verdict<Vec<RecordBatch>> {
    let metadata = source.metadata.clone().into_iter().collect();
    let schema = Arc::new(Schema::new(to_fields(&source.fields)).with_metadata(metadata));
    let fills_nulls = source.has_values_under_nulls;
    let batch = |batch: &Batch| {
        let column = |(at, field): (usize, &Field)| {
            let cells: Vec<_> = batch.rows.iter().map(|row| &row[at]).collect();
            match field.ty {
                Type::Blob => blobs(&cells, folder),
                _ => Ok(make_array(array(&field.ty, &cells, fills_nulls)?)),
            }
        };
        let columns: lance::Result<_> = source.fields.iter().enumerate().map(column).collect();
        let whole = with_views(
            RecordBatch::try_new(schema.clone(), columns?)?,
            &source.views(),
        )?;
        lance::Result::Ok(whole.slice(batch.is_padded.into(), batch.visible().len()))
    };
    let batches: lance::Result<_> = source.batches.iter().map(batch).collect();
    batches.map_err(Mismatch::harness)
}

fn with_views(batch: RecordBatch, positions: &[usize]) -> Result<RecordBatch, ArrowError> {
    let (schema, mut columns, _) = batch.into_parts();
    let mut schema = SchemaBuilder::from(&*schema);
    for at in positions {
        let ty = match columns[*at].data_type() {
            DataType::Utf8 => DataType::Utf8View,
            _ => DataType::BinaryView,
        };
        columns[*at] = cast(&columns[*at], &ty)?;
        Arc::make_mut(schema.field_mut(*at)).set_data_type(ty);
    }
    RecordBatch::try_new(schema.finish().into(), columns)
}

fn blobs(cells: &[&Value], folder: Option<&Path>) -> lance::Result<ArrayRef> {
    let mut builder = BlobArrayBuilder::new(cells.len());
    for cell in cells {
        match (cell, folder) {
            (Value::Null, _) => builder.push_null()?,
            (_, None) => builder.push_bytes(bytes(cell))?,
            (_, Some(folder)) => builder.push_uri(external_blob(folder, bytes(cell))?)?,
        }
    }
    builder.finish()
}

/// Returns its URI. A file is written just once, since another client of a race may be reading it.
fn external_blob(folder: &Path, bytes: &[u8]) -> std::io::Result<String> {
    static WRITING: Mutex<()> = Mutex::new(());
    let file = folder.join(format!("{:016x}", fingerprint(bytes)));
    let _writing = lock(&WRITING);
    if !file.exists() {
        std::fs::write(&file, bytes)?;
    }
    file_uri(&file)
}

/// With `fills_nulls`, there are values under the NULLs, where Arrow allows any.
fn array(ty: &Type, cells: &[&Value], fills_nulls: bool) -> Result<ArrayData, ArrowError> {
    if *ty == Type::Blob {
        return Ok(blobs(cells, None)?.to_data());
    }
    let validity: NullBuffer = cells.iter().map(|cell| !cell.is_null()).collect();
    let data = ArrayData::builder(to_arrow(ty)).len(cells.len());
    let data = data.nulls((*ty != Type::Null).then_some(validity));
    if let Type::Dictionary(key_type, value_type) = ty {
        let (keys, values) = dictionary(cells.iter().copied());
        let hidden = fills_nulls.then_some(Value::Int(KEY_UNDER_NULL));
        let hidden = hidden.unwrap_or_default();
        let keys = fixed_width(key_type, &unmasked(keys.iter(), &hidden));
        let values = array(value_type, &values, false)?;
        return data.add_buffer(keys).add_child_data(values).build();
    }
    let hidden = fills_nulls.then(|| value_under_null(ty));
    let hidden = hidden.unwrap_or_default();
    let cells = &unmasked(cells.iter().copied(), &hidden)[..];
    let mut children = Vec::new();
    for (at, child) in ty.children().into_iter().enumerate() {
        let cells = child_cells(ty, at, cells.iter().copied());
        children.push(array(child, &cells, fills_nulls)?);
    }
    let is_large = matches!(
        ty,
        Type::LargeUtf8 | Type::LargeBinary | Type::LegacyBlob | Type::LargeList(_)
    );
    let lengths =
        |length: fn(&Value) -> usize| offsets(cells.iter().map(|cell| length(cell)), is_large);
    match ty {
        Type::Null => data,
        Type::Boolean => {
            let bits = cells.iter().map(|cell| **cell == Value::Bool(true));
            data.add_buffer(BooleanBuffer::from_iter(bits).into_inner())
        }
        Type::Utf8
        | Type::LargeUtf8
        | Type::Json
        | Type::Geometry
        | Type::Binary
        | Type::LargeBinary
        | Type::LegacyBlob => data
            .add_buffer(lengths(|value| bytes(value).len()))
            .add_buffer(cells.iter().flat_map(|cell| bytes(cell)).copied().collect()),
        Type::List(_) | Type::LargeList(_) => data
            .add_buffer(lengths(|value| value.items().len()))
            .child_data(children),
        Type::Map(keys, values) => {
            let entries = ArrayData::builder(to_arrow(&Type::Struct(entry_fields(keys, values))));
            let entries = entries.len(children[0].len()).child_data(children);
            data.add_buffer(lengths(|value| value.items().len() / 2))
                .add_child_data(entries.build()?)
        }
        Type::FixedSizeList(..) | Type::Struct(_) => data.child_data(children),
        _ => data.add_buffer(fixed_width(ty, cells)),
    }
    .build()
}

/// The cells, with the value that lies under each NULL in its place.
fn unmasked<'a>(cells: impl Iterator<Item = &'a Value>, hidden: &'a Value) -> Vec<&'a Value> {
    let shown = cells.map(|cell| if cell.is_null() { hidden } else { cell });
    shown.collect()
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
        true => offsets.map(|offset| offset as i64).collect(),
        false => offsets.map(|offset| offset as i32).collect(),
    }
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
            (Value::Int(number), _) if number < 0 => (number.to_le_bytes().to_vec(), 0xff),
            (Value::Int(number), _) => (number.to_le_bytes().to_vec(), 0),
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
