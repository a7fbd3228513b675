// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a write's rows are multiplied, laid out in Arrow, and split into pages and files.

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::seldom;
use crate::case::FileVersion;
use crate::is_default;
use crate::types::{Field, Name, Type};
use crate::value::{Row, Value};

/// Thousands of rows in a few words. They take the place of the op's literal rows, from whose
/// cells each column is made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bulk {
    pub rows: u32,
    /// A column that is not named here cycles.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patterns: BTreeMap<Name, Pattern>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pattern {
    /// The first cell, in every row.
    Constant,
    /// Each cell this many times, then the next.
    Runs(u32),
    /// The next cell in one of this many rows, and NULL between.
    Sparse(u32),
    /// Cycles, with every value that is not NULL made distinct as far as its type has room.
    Rising,
}

impl Bulk {
    /// There is at least one literal row, and no pattern counts to zero.
    pub fn expand(&self, fields: &[Field], literal: &[Row]) -> Vec<Row> {
        let rows = (0..self.rows).map(|_| Row::with_capacity(fields.len()));
        let mut rows: Vec<_> = rows.collect();
        for (at, field) in fields.iter().enumerate() {
            let cell = |nth: usize| literal[nth % literal.len()][at].clone();
            let first = literal.iter().map(|row| &row[at]).find(|it| !it.is_null());
            let mut risen = 0;
            for (nth, row) in rows.iter_mut().enumerate() {
                row.push(match (self.patterns.get(&field.name), first) {
                    (Some(Pattern::Constant), _) => cell(0),
                    (Some(Pattern::Runs(length)), _) => cell(nth / *length as usize),
                    (Some(Pattern::Sparse(gap)), _) => match nth % *gap as usize {
                        0 => cell(nth / *gap as usize),
                        _ => Value::Null,
                    },
                    (Some(Pattern::Rising), Some(first)) if !cell(nth).is_null() => {
                        risen += 1;
                        rise(&field.ty, first, risen - 1)
                    }
                    _ => cell(nth),
                });
            }
        }
        rows
    }
}

/// The nth value from `first` on. Stored cases rest on this, so it never changes.
fn rise(ty: &Type, first: &Value, nth: i128) -> Value {
    match (ty, first) {
        (Type::Dictionary(keys, values), _) => {
            let entries = keys.range().map_or(1, |keys| keys.end() + 1);
            rise(values, first, nth % entries)
        }
        // Arrow asks for whole days.
        (Type::Date64, _) => Value::Int(nth * 86_400_000),
        (_, Value::Int(number)) => match ty.range() {
            Some(range) if *number <= range.end() - nth => Value::Int(number + nth),
            Some(range) => Value::Int(nth % (range.end() + 1)),
            None => first.clone(),
        },
        (_, Value::Float(_)) => Value::float((nth % 2048) as f64 / 32.0),
        (_, Value::Bool(_)) => Value::Bool(nth % 2 == 1),
        (Type::Json, _) => Value::Text(format!(r#"{{"i":{nth}}}"#)),
        (_, Value::Text(text)) => Value::Text(format!("{text}{nth}")),
        (Type::FixedSizeBinary(size), _) => {
            let bytes = nth.to_le_bytes().into_iter().cycle();
            Value::Bytes(bytes.take(usize::from(*size)).collect())
        }
        (_, Value::Bytes(bytes)) => Value::Bytes([bytes, nth.to_string().as_bytes()].concat()),
        // Only the last item or field rises, which keeps a map's keys apart.
        (_, Value::List(items)) => {
            let mut items = items.clone();
            if let Some((item, ty)) = items
                .iter_mut()
                .zip(ty.children().into_iter().cycle())
                .last()
            {
                *item = rise(ty, item, nth);
            }
            Value::List(items)
        }
        (_, Value::Null) => Value::Null,
    }
}

/// How the same values sit in Arrow's buffers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// Values lie beneath each NULL, and a NULL's dictionary key is out of range.
    #[arbitrary(with = seldom)]
    #[serde(skip_serializing_if = "is_default")]
    pub junk: bool,
    /// Each batch is a slice from the middle of a longer one.
    #[arbitrary(with = seldom)]
    #[serde(skip_serializing_if = "is_default")]
    pub sliced: bool,
}

/// How Lance is to write a request's data files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// `data_cache_bytes`: a column's page ends once this much of it is buffered.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_bytes: Option<u32>,
    /// `max_page_bytes`.
    #[serde(skip_serializing_if = "is_default")]
    pub page_bytes: Option<u32>,
    /// `max_bytes_per_file`.
    #[serde(skip_serializing_if = "is_default")]
    pub file_bytes: Option<u32>,
    /// Values of `Blob` columns are given as the URIs of local files.
    #[serde(skip_serializing_if = "is_default")]
    pub external: Option<External>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum External {
    /// The table refers to the files.
    Reference,
    /// Lance copies their bytes.
    Ingest,
}

impl Arbitrary<'_> for Files {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        let mut bytes = |one_in: u8| {
            let size = match u.ratio(1, 40)? {
                true => *u.choose(&[0, u32::MAX])?,
                false => *u.choose(&[1, 1, 8, 16, 64, 256])?,
            };
            Ok::<_, arbitrary::Error>(u.ratio(1, one_in)?.then_some(size))
        };
        Ok(Self {
            cache_bytes: bytes(3)?,
            page_bytes: bytes(6)?,
            file_bytes: bytes(20)?,
            external: None,
        })
    }
}

/// One time in ten, a file version of the op's own.
pub fn rare_version(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<FileVersion>> {
    u.ratio(1, 10)?.then(|| u.arbitrary()).transpose()
}

/// As `small_size`, and once in a while zero or a huge one.
pub fn file_rows(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    match u.int_in_range(0..=255_u8)? {
        255 => Ok(Some(*u.choose(&[0, u32::MAX, u32::MAX, u32::MAX])?)),
        _ => super::small_size(u),
    }
}
