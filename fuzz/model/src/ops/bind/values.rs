// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws cells, rows, bulk writes and the literals of predicates.

use super::Theme;
use crate::ops::prelude::*;
use crate::ops::write::{Bulk, Pattern};

/// A column of this name gets a new number in each row.
pub const KEY_COLUMN: &str = "id";

/// How many of a column's past values are remembered.
const MEMORY: usize = 64;

/// The largest value that is taken from the driver's source, which keeps a case's text short.
const HEAVIEST_FOREIGN: usize = 600;

/// Just past each of: Int8 keys and a posting block; UInt8 keys; a bit-packing block; a miniblock
/// chunk and a BTree page; a bitmap of deletions; a scan batch and a zone; inline scheduling.
const BULK_SIZES: [u32; 20] = [
    128, 129, 130, 140, 150, 200, 256, 257, 270, 300, 400, 600, 1025, 1030, 1100, 2050, 4100, 5600,
    8200, 16_400,
];

/// Just past 2^16 rows in a write, and 2^17 row ids.
const LARGE_SIZES: [u32; 2] = [65_600, 131_100];
/// Every later step reads the whole table, so one large write a case is enough.
const MOST_ROWS_BEFORE: usize = 600;

impl Binder<'_> {
    pub(crate) fn remember_values(&mut self) {
        let table = self.table();
        for field in &paths(&table.schema) {
            let seen = self.seen.entry(field.name.clone()).or_default();
            for cell in table.cells(&field.name) {
                if let (KEY_COLUMN, Value::Int(key @ ..=1_000_000)) = (&*field.name, cell) {
                    self.last_key = self.last_key.max(*key);
                }
                if seen.len() < MEMORY && !cell.is_null() && !seen.contains(cell) {
                    seen.push(cell.clone());
                }
            }
        }
    }

    pub(crate) fn row_count(&mut self) -> usize {
        match self.chance(0.03) {
            true => 0,
            false => self.rng.random_range(1..=self.swarm.most_rows),
        }
    }

    /// Keeps the cells that fit their column, and draws the others.
    pub(crate) fn repair_rows(&mut self, fields: &[Field], rows: &mut [Row]) {
        for row in rows.iter_mut() {
            row.truncate(fields.len());
            for (position, field) in fields.iter().enumerate() {
                match row.get(position) {
                    Some(cell) if field.ty.admit(cell).is_ok() => {}
                    Some(_) => row[position] = self.cell(field),
                    None => row.push(self.cell(field)),
                }
            }
        }
    }

    pub(crate) fn cell(&mut self, field: &Field) -> Value {
        if &*field.name == KEY_COLUMN && matches!(field.ty, Type::Int32 | Type::Int64) {
            self.last_key += 1;
            return Value::Int(self.last_key);
        }
        // A NULL that gets the whole write refused must be rare, or little else would be tested.
        let null_rate = match self.may_be_null(field) {
            true => self.swarm.null_rate,
            false if self.model.table.exists() => self.swarm.bad_request_rate / 4.0,
            false => 0.0,
        };
        match self.chance(null_rate) {
            true => Value::Null,
            false => self.value(&field.ty),
        }
    }

    pub(crate) fn may_be_null(&self, field: &Field) -> bool {
        field.nullable && self.stores_null(&field.ty)
    }

    fn stores_null(&self, ty: &Type) -> bool {
        self.version() != FileVersion::V2_0 || ty.class() != Class::Struct
    }

    /// A value that is not NULL, unless the type has no other.
    pub(crate) fn value(&mut self, ty: &Type) -> Value {
        if let Some(value) = self.vector_value(ty).or_else(|| self.foreign_value(ty)) {
            return value;
        }
        let length = match self.chance(0.01) {
            true => 12,
            false => self.rng.random_range(0..=3),
        };
        let is_text = ty.class() == Class::String;
        Value::List(match ty {
            Type::FixedSizeList(item, size) => (0..*size).map(|_| self.item(item)).collect(),
            Type::List(item) | Type::LargeList(item) => {
                (0..length).map(|_| self.item(item)).collect()
            }
            Type::Struct(fields) => {
                let field = |field: &Field| match field.is_required() {
                    true => self.value(&field.ty),
                    false => self.item(&field.ty),
                };
                fields.iter().map(field).collect()
            }
            Type::Map(keys, values) => {
                let keys = (0..length).map(|_| self.value(keys)).collect_vec();
                let mut seen = BTreeSet::new();
                let distinct = keys.into_iter().filter(|key| seen.insert(key.clone()));
                distinct.flat_map(|key| [key, self.item(values)]).collect()
            }
            _ if is_text && let Some(document) = self.document() => return document,
            _ => return one_of(self.rng, &pool::boundaries(ty)),
        })
    }

    fn item(&mut self, ty: &Type) -> Value {
        match self.stores_null(ty) && self.chance(self.swarm.null_rate / 2.0) {
            true => Value::Null,
            false => self.value(ty),
        }
    }

    fn foreign_value(&mut self, ty: &Type) -> Option<Value> {
        // Whole lists from there are long, and have no boundary values in them.
        let share = if ty.children().is_empty() { 1.0 } else { 0.2 };
        self.chance(self.swarm.foreign_rate * share).then_some(())?;
        let value = self.source.draw(ty.plain(), self.rng.random())?;
        let value = ty.admit(&value).ok()?;
        (!value.is_null() && value.weight() <= HEAVIEST_FOREIGN).then_some(value)
    }

    /// A value that the column has, or had before it was deleted or overwritten.
    pub(crate) fn known_value(&mut self, field: &Field) -> Option<Value> {
        let table = self.table();
        let live = Vec::from_iter(table.cells(&field.name).filter(|cell| !cell.is_null()));
        let past = self.seen.get(&field.name).into_iter().flatten();
        let gone: Vec<_> = past.filter(|value| !live.contains(value)).collect();
        let is_gone = !gone.is_empty() && self.rng.random_bool(0.3);
        let value = *(if is_gone { gone } else { live }).choose(self.rng)?;
        field.ty.admit(value).is_ok().then(|| value.clone())
    }

    /// A literal to compare the column with: mostly one that it knows.
    pub(crate) fn literal(&mut self, field: &Field) -> Value {
        let known = self.chance(0.75).then(|| self.known_value(field)).flatten();
        match known.unwrap_or_else(|| self.value(&field.ty)) {
            // SQL can spell only this one.
            Value::Float(number) if number.0.is_nan() => Value::float(f64::NAN),
            other => other,
        }
    }

    /// Now and then, a write so large that it crosses thresholds which Lance has no option for.
    pub(crate) fn bulk(&mut self, fields: &[Field], literal_rows: usize) -> Option<Bulk> {
        let has_room = literal_rows > 0 && self.model.table.rows.len() <= MOST_ROWS_BEFORE;
        // A text search prunes only once a term has several blocks of postings.
        let (share, sizes) = match self.swarm.chain {
            _ if self.swarm.theme == Some(Theme::Size) => (0.7, &LARGE_SIZES[..]),
            Some(IndexKind::Inverted) => (0.4, &BULK_SIZES[5..13]),
            _ => (0.08, &BULK_SIZES[..]),
        };
        if !(has_room && self.swarm.has("bulk", share) && self.chance(0.5)) {
            return None;
        }
        let rows = one_of(self.rng, sizes);
        let pattern = |field: &Field| Some((field.name.clone(), self.pattern(field, rows)?));
        let patterns: BTreeMap<_, _> = fields.iter().filter_map(pattern).collect();
        if patterns.get(&KEY_COLUMN.into()) == Some(&Pattern::Rising) {
            self.last_key += i128::from(rows);
        }
        Some(Bulk { rows, patterns })
    }

    fn pattern(&mut self, field: &Field, rows: u32) -> Option<Pattern> {
        use Pattern::*;
        let is_dictionary = field.ty.class() == Class::Dictionary;
        if &*field.name == KEY_COLUMN || (is_dictionary && self.chance(0.5)) {
            return Some(Rising);
        }
        let length = one_of(self.rng, &[2, 7, 64, 256, rows / 2, rows - 1]);
        let may_be_null = self.may_be_null(field);
        // Each blob may be a file of its own.
        if has_blob(field) && rows > 200 {
            return may_be_null.then_some(Sparse(rows / 16));
        }
        let (runs, sparse) = (Some(Runs(length)), may_be_null.then_some(Sparse(length)));
        let choices = [None, None, Some(Constant), runs, Some(Rising), sparse];
        one_of(self.rng, &choices)
    }
}

/// A size that splits a large table into as few parts as it splits a small one.
pub fn scaled(size: Option<u32>, rows: u32) -> Option<u32> {
    size.map(|size| size.saturating_mul(rows.div_ceil(16).max(1)))
}
