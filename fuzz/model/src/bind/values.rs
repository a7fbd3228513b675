// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws cells, rows and the literals of predicates.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::{Binder, pool};
use crate::case::FileVersion;
use crate::swarm::one_of;
use crate::types::{Class, Field, Type};
use crate::value::{Row, Value};

/// A column of this name gets a new number in each row.
pub const KEY_COLUMN: &str = "id";
/// How many of a column's past values are kept in mind.
const MEMORY: usize = 64;
/// Keeps the text of a case short.
const HEAVIEST_FOREIGN: usize = 600;

impl Binder<'_> {
    pub(super) fn remember_values(&mut self) {
        let table = self.table();
        for field in &crate::table::paths(&table.schema) {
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

    pub(super) fn row_count(&mut self) -> usize {
        match self.chance(0.03) {
            true => 0,
            false => self.rng.random_range(1..=self.swarm.most_rows),
        }
    }

    /// Keeps the cells that fit their column, and draws the others.
    pub(super) fn repair_rows(&mut self, fields: &[Field], rows: &mut [Row]) {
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

    pub(super) fn cell(&mut self, field: &Field) -> Value {
        if &*field.name == KEY_COLUMN && matches!(field.ty, Type::Int32 | Type::Int64) {
            self.last_key += 1;
            return Value::Int(self.last_key);
        }
        // A NULL that gets the whole write refused must be rare, or little else would be tested.
        let null_rate = match !self.may_be_null(field) {
            true if !self.model.table.exists() => 0.0,
            true => self.swarm.bad_request_rate / 4.0,
            false => self.swarm.null_rate,
        };
        match self.chance(null_rate) {
            true => Value::Null,
            false => self.value(&field.ty),
        }
    }

    pub(super) fn may_be_null(&self, field: &Field) -> bool {
        !field.required && self.stores_null(&field.ty)
    }

    fn stores_null(&self, ty: &Type) -> bool {
        self.version() != FileVersion::V2_0 || ty.class() != Class::Struct
    }

    /// A value that is not NULL, unless the type has no other.
    pub(super) fn value(&mut self, ty: &Type) -> Value {
        if let Some(vector) = self.vector_value(ty) {
            return vector;
        }
        if let Some(foreign) = self.foreign_value(ty) {
            return foreign;
        }
        let length = match self.chance(0.01) {
            true => 12,
            false => self.rng.random_range(0..=3),
        };
        Value::List(match ty {
            Type::FixedSizeList(item, size) => (0..*size).map(|_| self.item(item)).collect(),
            Type::List(item) | Type::LargeList(item) => {
                (0..length).map(|_| self.item(item)).collect()
            }
            Type::Struct(fields) => {
                let field = |it: &Field| match it.required {
                    true => self.value(&it.ty),
                    false => self.item(&it.ty),
                };
                fields.iter().map(field).collect()
            }
            Type::Map(keys, values) => {
                let keys = (0..length).map(|_| self.value(keys)).collect_vec();
                let mut seen = BTreeSet::new();
                let distinct = keys.into_iter().filter(|key| seen.insert(key.clone()));
                distinct.flat_map(|key| [key, self.item(values)]).collect()
            }
            _ => return self.flat_value(ty),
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
        let value = ty
            .admit(&self.source.draw(ty.plain(), self.rng.random())?)
            .ok()?;
        (!value.is_null() && value.weight() <= HEAVIEST_FOREIGN).then_some(value)
    }

    fn flat_value(&mut self, ty: &Type) -> Value {
        if ty.class() == Class::String
            && let Some(document) = self.document()
        {
            return document;
        }
        one_of(self.rng, &pool::boundaries(ty))
    }

    /// A value that the column holds, or held before it was deleted or overwritten.
    pub(super) fn known_value(&mut self, field: &Field) -> Option<Value> {
        let table = self.table();
        let live: Vec<_> = table
            .cells(&field.name)
            .filter(|it| !it.is_null())
            .collect();
        let past = self.seen.get(&field.name).into_iter().flatten();
        let gone: Vec<_> = past.filter(|it| !live.contains(it)).collect();
        let is_gone = !gone.is_empty() && self.rng.random_bool(0.3);
        let value = if is_gone { gone } else { live }
            .choose(self.rng)
            .copied()?;
        field.ty.admit(value).is_ok().then(|| value.clone())
    }

    /// A literal to compare the column with: mostly one that it knows.
    pub(super) fn literal(&mut self, field: &Field) -> Value {
        let known = self.chance(0.75).then(|| self.known_value(field)).flatten();
        match known.unwrap_or_else(|| self.value(&field.ty)) {
            // SQL can spell only this one.
            Value::Float(number) if number.0.is_nan() => Value::float(f64::NAN),
            other => other,
        }
    }
}
