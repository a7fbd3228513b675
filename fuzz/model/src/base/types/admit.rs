// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which values each type admits.

use half::f16;

use crate::base::prelude::*;

impl Type {
    /// The value as a column of this type stores it: floats are rounded to the column's width.
    pub fn admit(&self, value: &Value) -> Result<Value, InvalidOp> {
        let admitted = match (self.plain(), value) {
            (_, Value::Null) | (Self::Boolean, Value::Bool(_)) => Some(value.clone()),
            (ty, Value::Int(number)) if ty.class() == Class::Float => ty.round(*number as f64),
            (ty, Value::Int(number)) if ty.range().is_some_and(|range| range.contains(number)) => {
                Some(value.clone())
            }
            (ty, Value::Float(number)) => ty.round(number.0),
            (Self::Utf8 | Self::LargeUtf8, Value::Text(text)) => sized(value, text.len())?,
            (Self::Json, Value::Text(text)) => {
                sized(value, text.len())?.and(canonical_json(text).map(Value::Text))
            }

            (Self::Geometry, _) => Bounds::of(value).map(Bounds::value),
            (Self::FixedSizeBinary(size), Value::Bytes(bytes)) => {
                (bytes.len() == usize::from(*size)).then(|| value.clone())
            }
            (ty, Value::Bytes(bytes)) if matches!(ty.class(), Class::Binary | Class::Blob) => {
                sized(value, bytes.len())?
            }
            (ty, Value::List(items)) => ty.admit_items(items)?.map(Value::List),
            _ => None,
        };
        admitted.ok_or_else(|| invalid!("{value} is not a value of type {self}"))
    }

    fn admit_items(&self, items: &[Value]) -> Result<Option<Vec<Value>>, InvalidOp> {
        match self {
            Self::FixedSizeList(_, size) if items.len() != usize::from(*size) => None,
            Self::Struct(fields) if fields.len() == items.len() => {
                let admit = |(field, item): (&Field, &Value)| {
                    let is_allowed = field.nullable || !item.is_null();
                    ensure!(is_allowed, "the required field {} is NULL", field.name);
                    field.ty.admit(item)
                };
                Some(fields.iter().zip(items).map(admit).collect())
            }
            Self::Map(key_type, value_type) => {
                let keys = BTreeSet::from_iter(items.iter().step_by(2));
                let is_sound = keys.len() * 2 == items.len() && !keys.contains(&Value::Null);
                let pairs = [key_type, value_type].into_iter().cycle().zip(items);
                is_sound.then(|| pairs.map(|(ty, item)| ty.admit(item)).collect())
            }
            _ => (self.item()).map(|ty| items.iter().map(|item| ty.admit(item)).collect()),
        }
        .transpose()
    }

    /// A NaN keeps its sign, and loses its payload.
    fn round(&self, number: f64) -> Option<Value> {
        let rounded = match self {
            _ if self.class() != Class::Float => return None,
            _ if number.is_nan() => f64::NAN.copysign(number),
            Self::Float16 => f16::from_f64_const(number).to_f64(),
            Self::Float32 => f64::from(number as f32),
            _ => number,
        };
        Some(Value::float(rounded))
    }

    /// Whether the value is, or holds, a NULL struct.
    pub fn has_null_struct(&self, value: &Value) -> bool {
        let children = self.children();
        let mut inner = children.iter().cycle().zip(value.items());
        (self.class() == Class::Struct && value.is_null())
            || inner.any(|(ty, item)| ty.has_null_struct(item))
    }
}

fn sized(value: &Value, bytes: usize) -> Result<Option<Value>, InvalidOp> {
    ensure!(
        bytes <= MAX_VALUE_BYTES,
        "a value has at most {MAX_VALUE_BYTES} bytes, and this one has {bytes}"
    );
    Ok(Some(value.clone()))
}

/// JSON as Lance returns it: with sorted keys and no spaces.
pub fn canonical_json(text: &str) -> Option<String> {
    let mut parsed: serde_json::Value = serde_json::from_str(text).ok()?;
    parsed.sort_all_objects();
    Some(parsed.to_string())
}
