// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Record batches as the model's rows. Dictionaries are read by value.
//!
//! Every cell that Lance returns passes through here. As a crate of its own, this is built without
//! the driver's coverage counters and debug assertions.

pub mod types;

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, AsArray, OffsetSizeTrait, RecordBatch};
use arrow::datatypes::{DataType, Fields};
use lance_fuzz_model::base::compare::Answer;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::symptom::{Site, Symptom};
use lance_fuzz_model::base::types::{Field, Type};
use lance_fuzz_model::base::value::Value;
use types::{Half, from_fields};

pub fn fields(check: Check, fields: &Fields) -> Result<Vec<Field>, Mismatch> {
    from_fields(fields).ok_or_else(|| {
        let actual = format!("{fields:?}");
        Mismatch::new(check, Symptom::WrongSchema, "the types written", actual)
    })
}

/// The first batch declares the schema, so there must be one.
pub fn answer(check: Check, batches: &[RecordBatch]) -> Result<Answer, Mismatch> {
    let declared = batches[0].schema_ref().fields();
    let (schema, mut rows) = (fields(check, declared)?, Vec::new());
    for batch in batches {
        let types = batch.columns().iter().map(|column| column.data_type());
        let declared_types = declared.iter().map(|field| field.data_type());
        if !declared_types.eq(types.clone()) {
            let actual = format!("a batch of {:?}", types.collect::<Vec<_>>());
            let expected = format!("{declared:?}");
            return Err(Mismatch::new(check, Symptom::WrongSchema, expected, actual));
        }
        for column in batch.columns() {
            column.to_data().validate_full().map_err(|error| {
                let symptom = Symptom::Invalid(Site::of_error(&error.to_string()));
                Mismatch::new(check, symptom, "valid Arrow arrays", error)
            })?;
        }
        rows.extend(transpose(batch.columns(), batch.num_rows()));
    }
    // JSON is compared as parsed, since Lance keeps it in a binary form.
    for (at, field) in schema.iter().enumerate() {
        if field.ty.any(&|ty| *ty == Type::Json) {
            for cell in rows.iter_mut().map(|row| &mut row[at]) {
                *cell = field.ty.admit(cell).unwrap_or_else(|_| cell.clone());
            }
        }
    }
    Ok(Answer { schema, rows })
}

fn transpose(columns: &[ArrayRef], length: usize) -> Vec<Vec<Value>> {
    let rows = (0..length).map(|_| Vec::with_capacity(columns.len()));
    let mut rows: Vec<_> = rows.collect();
    for column in columns {
        for (row, cell) in rows.iter_mut().zip(values(column)) {
            row.push(cell);
        }
    }
    rows
}

pub fn values(array: &dyn Array) -> Vec<Value> {
    let each = |value: &dyn Fn(usize) -> Value| -> Vec<Value> {
        let cell = |at| match array.is_null(at) {
            true => Value::Null,
            false => value(at),
        };
        (0..array.len()).map(cell).collect()
    };
    match array.data_type() {
        DataType::Null => vec![Value::Null; array.len()],
        DataType::Boolean => each(&|at| Value::Bool(array.as_boolean().value(at))),
        DataType::Utf8 => each(&|at| Value::Text(array.as_string::<i32>().value(at).into())),
        DataType::LargeUtf8 => each(&|at| Value::Text(array.as_string::<i64>().value(at).into())),
        DataType::Binary => each(&|at| Value::Bytes(array.as_binary::<i32>().value(at).into())),
        DataType::LargeBinary => {
            each(&|at| Value::Bytes(array.as_binary::<i64>().value(at).into()))
        }
        DataType::FixedSizeBinary(_) => {
            each(&|at| Value::Bytes(array.as_fixed_size_binary().value(at).into()))
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            masked(array, spans(lists.values(), lists.offsets()))
        }
        DataType::LargeList(_) => {
            let lists = array.as_list::<i64>();
            masked(array, spans(lists.values(), lists.offsets()))
        }
        DataType::FixedSizeList(_, size) => {
            let mut items = values(array.as_fixed_size_list().values()).into_iter();
            let list = |_| items.by_ref().take(*size as usize).collect();
            masked(array, (0..array.len()).map(list))
        }
        DataType::Struct(_) => masked(array, transpose(array.as_struct().columns(), array.len())),
        DataType::Map(..) => {
            let maps = array.as_map();
            let flat = |pairs: Vec<Value>| pairs.iter().flat_map(Value::items).cloned().collect();
            masked(array, spans(maps.entries(), maps.offsets()).map(flat))
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            // A batch of one row may carry the dictionary of a whole page.
            let mut entries = HashMap::new();
            let entry = |key: &i128| values(&dictionary.values().slice(*key as usize, 1)).remove(0);
            let look_up = |key| match key {
                Value::Int(key) => entries.entry(key).or_insert_with_key(entry).clone(),
                _ => Value::Null,
            };
            values(dictionary.keys()).into_iter().map(look_up).collect()
        }
        ty => {
            let (data, width) = (array.to_data(), ty.primitive_width().unwrap_or(0));
            let bytes = &data.buffers()[0][data.offset() * width..];
            each(&|at| number(ty, &bytes[at * width..][..width]))
        }
    }
}

/// The items between each offset and the next.
fn spans<O: OffsetSizeTrait>(items: &dyn Array, offsets: &[O]) -> impl Iterator<Item = Vec<Value>> {
    let (start, end) = (offsets[0], offsets[offsets.len() - 1]);
    let mut items = values(&items.slice(start.as_usize(), (end - start).as_usize())).into_iter();
    let length = |ends: &[O]| (ends[1] - ends[0]).as_usize();
    let lengths = offsets.windows(2).map(length);
    lengths.map(move |length| items.by_ref().take(length).collect())
}

/// The cells of a nested array, from the parts of each.
fn masked(array: &dyn Array, parts: impl IntoIterator<Item = Vec<Value>>) -> Vec<Value> {
    let cell = |(at, parts)| match array.is_null(at) {
        true => Value::Null,
        false => Value::List(parts),
    };
    parts.into_iter().enumerate().map(cell).collect()
}

fn number(ty: &DataType, bytes: &[u8]) -> Value {
    let is_negative = !ty.is_unsigned_integer() && bytes.last().is_some_and(|byte| *byte >= 0x80);
    let padding = if is_negative { 0xff } else { 0 };
    let (low, high) = bytes.split_at(bytes.len().min(16));
    let mut wide = [padding; 16];
    wide[..low.len()].copy_from_slice(low);
    let number = i128::from_le_bytes(wide);
    match ty {
        DataType::Float16 => Value::float(Half::from_bits(number as u16).to_f64()),
        DataType::Float32 => Value::float(f32::from_bits(number as u32).into()),
        DataType::Float64 => Value::float(f64::from_bits(number as u64)),
        // No case writes a decimal this wide, so it equals nothing in the model.
        _ if high.iter().any(|byte| *byte != padding) || (number < 0) != is_negative => {
            Value::Bytes(bytes.to_vec())
        }
        _ => Value::Int(number),
    }
}
