// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Record batches as the model's rows. Dictionaries are read by value.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{DataType, Fields};
use lance_fuzz_model::check::Answer;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::symptom::{Site, Symptom};
use lance_fuzz_model::types::{Field, Type};
use lance_fuzz_model::value::Value;

use super::Half;
use super::schema::from_fields;

pub fn fields(check: Check, fields: &Fields) -> Result<Vec<Field>, Mismatch> {
    from_fields(fields).ok_or_else(|| {
        Mismatch::new(
            check,
            Symptom::WrongSchema,
            "the types written",
            format!("{fields:?}"),
        )
    })
}

pub fn answer(
    check: Check,
    declared: &Fields,
    batches: &[RecordBatch],
) -> Result<Answer, Mismatch> {
    let mut answer = Answer {
        schema: fields(check, declared)?,
        rows: Vec::new(),
    };
    for batch in batches {
        let types = batch.columns().iter().map(|it| it.data_type());
        if !types.clone().eq(declared.iter().map(|it| it.data_type())) {
            let actual = format!("a batch of {:?}", types.collect::<Vec<_>>());
            return Err(Mismatch::new(
                check,
                Symptom::WrongSchema,
                format!("{declared:?}"),
                actual,
            ));
        }
        for column in batch.columns() {
            column.to_data().validate_full().map_err(|error| {
                let symptom = Symptom::Invalid(Site::of_error(&error.to_string()));
                Mismatch::new(check, symptom, "valid Arrow arrays", error)
            })?;
        }
        answer
            .rows
            .extend(transpose(batch.columns(), batch.num_rows()));
    }
    // JSON is compared as parsed, since Lance keeps it in a binary form.
    for (at, field) in answer.schema.iter().enumerate() {
        if field.ty.any(&|ty| *ty == Type::Json) {
            for cell in answer.rows.iter_mut().map(|row| &mut row[at]) {
                *cell = field.ty.admit(cell).unwrap_or_else(|_| cell.clone());
            }
        }
    }
    Ok(answer)
}

fn transpose(columns: &[ArrayRef], length: usize) -> Vec<Vec<Value>> {
    let mut rows = vec![Vec::with_capacity(columns.len()); length];
    for column in columns {
        rows.iter_mut()
            .zip(values(column))
            .for_each(|(row, cell)| row.push(cell));
    }
    rows
}

pub fn values(array: &dyn Array) -> Vec<Value> {
    let each = |value: &dyn Fn(usize) -> Value| -> Vec<Value> {
        let cell = |at| {
            if array.is_null(at) {
                Value::Null
            } else {
                value(at)
            }
        };
        (0..array.len()).map(cell).collect()
    };
    let list = |items: ArrayRef| Value::List(values(&items));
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
        DataType::List(_) => each(&|at| list(array.as_list::<i32>().value(at))),
        DataType::LargeList(_) => each(&|at| list(array.as_list::<i64>().value(at))),
        DataType::FixedSizeList(..) => each(&|at| list(array.as_fixed_size_list().value(at))),
        DataType::Struct(_) => {
            let rows = transpose(array.as_struct().columns(), array.len());
            each(&|at| Value::List(rows[at].clone()))
        }
        DataType::Map(..) => each(&|at| {
            let entries = values(&array.as_map().value(at));
            Value::List(entries.iter().flat_map(Value::items).cloned().collect())
        }),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let entries = values(dictionary.values());
            let look_up = |key| match key {
                Value::Int(key) => entries[key as usize].clone(),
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

fn number(ty: &DataType, bytes: &[u8]) -> Value {
    let is_negative = !ty.is_unsigned_integer() && bytes.last().is_some_and(|it| *it >= 0x80);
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
        _ if high.iter().any(|it| *it != padding) || (number < 0) != is_negative => {
            Value::Bytes(bytes.to_vec())
        }
        _ => Value::Int(number),
    }
}
