// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a write's rows are multiplied, laid out in Arrow, and split into batches, pages and files.

use super::{admitting_nulls, rows_of};
use crate::ops::prelude::*;

/// Describes thousands of rows. They take the place of the op's literal rows, from whose cells
/// each column is made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bulk {
    pub rows: u32,
    /// A column that is not named here repeats its literal cells in turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patterns: BTreeMap<Name, Pattern>,
}

impl Bulk {
    /// There is at least one literal row, and no pattern counts to zero.
    pub fn expand(&self, fields: &[Field], literal: &[Row]) -> Vec<Row> {
        let rows = (0..self.rows).map(|_| Row::with_capacity(fields.len()));
        let mut rows: Vec<_> = rows.collect();
        for (at, field) in fields.iter().enumerate() {
            let cell = |nth: usize| literal[nth % literal.len()][at].clone();
            let first = (0..literal.len()).map(cell).find(|cell| !cell.is_null());
            let mut risen = 0;
            for (nth, row) in rows.iter_mut().enumerate() {
                row.push(match (self.patterns.get(&field.name), &first) {
                    (Some(Pattern::Constant), _) => cell(0),
                    (Some(Pattern::Runs(length)), _) => cell(nth / *length as usize),
                    (Some(Pattern::Sparse(gap)), _) if nth % *gap as usize > 0 => Value::Null,
                    (Some(Pattern::Sparse(gap)), _) => cell(nth / *gap as usize),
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pattern {
    /// The first cell, in every row.
    Constant,
    /// Each cell this many times, then the next.
    Runs(u32),
    /// The next cell in one of this many rows, and NULL between.
    Sparse(u32),
    /// Distinct values, as far as the type has room, with NULL where the literal cells have it.
    Rising,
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
        (Type::Geometry, _) => Bounds::point((nth % 64) as i16, (nth / 64) as i16).value(),
        (_, Value::Text(text)) => Value::Text(format!("{text}{nth}")),
        (Type::FixedSizeBinary(size), _) => {
            let bytes = nth.to_le_bytes().into_iter().cycle();
            Value::Bytes(bytes.take(usize::from(*size)).collect())
        }
        (_, Value::Bytes(bytes)) => Value::Bytes([bytes, nth.to_string().as_bytes()].concat()),
        // Only the last item or field rises, which keeps a map's keys apart.
        (_, Value::List(items)) => {
            let mut items = items.clone();
            let types = ty.children().into_iter().cycle();
            if let Some((item, ty)) = items.iter_mut().zip(types).last() {
                *item = rise(ty, item, nth);
            }
            Value::List(items)
        }
        (_, Value::Null) => Value::Null,
    }
}

/// How the same values sit in Arrow's buffers.
#[options]
#[derive(Copy, Eq)]
pub struct Layout {
    /// Arrow's buffers hold a value under each NULL, and a NULL's dictionary key is out of range.
    #[field(draw = seldom)]
    pub values_under_nulls: bool,
    /// Each batch is a slice from the middle of a longer one.
    #[field(draw = seldom)]
    pub sliced: bool,
    /// Columns of `Utf8` and `Binary` are given as `Utf8View` and `BinaryView`.
    #[field(draw = one_in(8))]
    pub view_types: bool,
}

/// How Lance is to write a request's data files.
#[options(no_arbitrary)]
#[derive(Eq)]
pub struct Files {
    /// A column's page ends once this much of it is buffered.
    pub data_cache_bytes: Option<u32>,
    pub max_page_bytes: Option<u32>,
    pub max_bytes_per_file: Option<u32>,
    /// Values of `Blob` columns are given as the URIs of local files.
    pub external_blob_mode: Option<External>,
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
            data_cache_bytes: bytes(3)?,
            max_page_bytes: bytes(6)?,
            max_bytes_per_file: bytes(20)?,
            external_blob_mode: None,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum External {
    /// The table refers to the files.
    Reference,
    /// Lance copies their bytes.
    Ingest,
}

impl Layout {
    pub(in crate::ops) fn facts(self, facts: &mut StepFacts) {
        facts.note(Fact::ValuesUnderNulls, self.values_under_nulls);
        facts.note(Fact::SlicedArrays, self.sliced);
        facts.note(Fact::ViewTypes, self.view_types);
    }
}

impl Files {
    pub(super) fn facts(&self, max_rows_per_file: Option<u32>, facts: &mut StepFacts) {
        facts.note(Fact::NoRowsPerFile, max_rows_per_file == Some(0));
        let page_bytes = self.data_cache_bytes.or(self.max_page_bytes);
        facts.note(Fact::SmallPages, page_bytes.is_some());
        facts.note(Fact::SmallFiles, self.max_bytes_per_file.is_some());
        facts.note(Fact::ExternalBlobs, self.external_blob_mode.is_some());
        let is_ingested = self.external_blob_mode == Some(External::Ingest);
        facts.note(Fact::IngestedBlobs, is_ingested);
    }

    /// Sizes of zero make no sense, and may be refused or ignored.
    pub(super) fn has_zero_size(&self, max_rows_per_file: Option<u32>) -> bool {
        [self.data_cache_bytes, self.max_page_bytes].contains(&Some(0))
            || [self.max_bytes_per_file, max_rows_per_file].contains(&Some(0))
    }
}

/// A write's rows as the batches that Lance is given. The driver and the exports both build these.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub fields: Vec<Field>,
    pub metadata: Metadata,
    /// There is at least one, so that a source without rows still has a schema.
    pub batches: Vec<Batch>,
    pub has_values_under_nulls: bool,
    pub has_view_types: bool,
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
    /// The positions of the columns that are given as views.
    pub fn views(&self) -> Vec<usize> {
        let has_view =
            |field: &Field| self.has_view_types && matches!(field.ty, Type::Utf8 | Type::Binary);
        self.fields.iter().positions(has_view).collect()
    }

    pub fn of(op: &Op, table: &Table) -> Result<Self, InvalidOp> {
        let fields = match op.field::<Vec<Field>>("schema") {
            Some(schema) => schema.clone(),
            None => pick(&table.schema, &table.positions(&op.row_columns())?),
        };
        let rows = rows_of(&fields, op.rows(), op.bulk())?;
        let batch_size = op.field("source_batch_size").copied().flatten();
        let layout = op.field("layout").copied().unwrap_or_default();
        Ok(Self {
            metadata: op.field("metadata").cloned().unwrap_or_default(),
            external: op.field("external_blob_mode").copied().flatten(),
            ..Self::new(&fields, &rows, batch_size, layout)
        })
    }

    pub fn new(fields: &[Field], rows: &[Row], batch_size: Option<u32>, layout: Layout) -> Self {
        let batch = |rows: &[Row]| {
            let is_padded = layout.sliced && !rows.is_empty();
            let padding = usize::from(is_padded);
            let rows = [&rows[rows.len() - padding..], rows, &rows[..padding]].concat();
            Batch { rows, is_padded }
        };
        let chunks = rows.chunks(batch_size.map_or(usize::MAX, |size| size as usize));
        let chunks = chunks.chain(rows.is_empty().then_some(rows));
        Self {
            fields: admitting_nulls(fields.to_vec(), rows),
            batches: chunks.map(batch).collect(),
            has_values_under_nulls: layout.values_under_nulls,
            has_view_types: layout.view_types,
            ..Self::default()
        }
    }
}
