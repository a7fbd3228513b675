// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What every op that carries rows has in common.

use super::{Bulk, External, Files, Pattern};
use crate::ops::facts::Trait;
use crate::ops::prelude::*;
use crate::state::storage;

/// An op's literal rows, as columns of these types store them.
pub fn admit_rows(fields: &[Field], rows: &[Row]) -> Result<Vec<Row>, InvalidOp> {
    ensure!(!fields.is_empty(), "the op names no column");
    let (count, width) = (rows.len(), fields.len());
    ensure!(
        count <= MAX_ROWS,
        "an op has at most {MAX_ROWS} rows, and this one has {count}"
    );
    let admit = |(number, row): (usize, &Row)| {
        let values = row.len();
        ensure!(
            values == width,
            "row {number} has {values} values for {width} columns"
        );
        let cell = |(Field { name, ty, .. }, value): (&Field, &Value)| {
            let placed = |invalid| InvalidOp(format!("row {number}, column {name}: {invalid}"));
            ty.admit(value).map_err(placed)
        };
        fields.iter().zip(row).map(cell).collect()
    };
    check_key_ranges(fields, (1..).zip(rows).map(admit).try_collect()?)
}

/// Returns the rows, if each dictionary has keys for all of their values.
fn check_key_ranges(fields: &[Field], rows: Vec<Row>) -> Result<Vec<Row>, InvalidOp> {
    for (at, field) in fields.iter().enumerate() {
        let cells = rows.iter().map(|row| &row[at]);
        if field.ty.any(&|ty| ty.class() == Class::Dictionary)
            && let Some((ty, values)) = storage::overfull(&field.ty, cells.collect(), false)
        {
            let message = format!("{ty} cannot hold {values} distinct values");
            return Err(InvalidOp(message));
        }
    }
    Ok(rows)
}

/// The rows that an op writes.
pub fn rows_of(
    fields: &[Field],
    literal: &[Row],
    bulk: Option<&Bulk>,
) -> Result<Vec<Row>, InvalidOp> {
    let literal = admit_rows(fields, literal)?;
    let Some(bulk) = bulk else {
        return Ok(literal);
    };
    ensure!(!literal.is_empty(), "bulk needs at least one literal row");
    ensure!(
        bulk.rows <= MAX_BULK_ROWS,
        "an op makes at most {MAX_BULK_ROWS} bulk rows"
    );
    let heaviest = |at: usize| literal.iter().map(|row| row[at].weight()).max();
    let weight: usize = (0..fields.len()).filter_map(heaviest).sum();
    ensure!(
        weight * bulk.rows as usize <= MAX_BULK_WEIGHT,
        "bulk rows hold at most {MAX_BULK_WEIGHT} values and bytes"
    );
    for (name, pattern) in &bulk.patterns {
        locate(fields, name)?;
        let is_zero = matches!(pattern, Pattern::Runs(0) | Pattern::Sparse(0));
        ensure!(!is_zero, "the pattern of {name} counts to at least 1");
    }
    check_key_ranges(fields, bulk.expand(fields, &literal))
}

/// A row of the table's width, with NULL in the columns that the op leaves out.
pub fn widen(row: &Row, positions: &[usize], width: usize) -> Row {
    let mut wide = vec![Value::Null; width];
    for (at, value) in positions.iter().zip(row) {
        wide[*at] = value.clone();
    }
    wide
}

/// Where each of the names is among the columns. Those that are not there are skipped.
pub fn positions_in(columns: &[Name], names: &[Name]) -> Vec<usize> {
    let position = |name| columns.iter().position(|column| column == name);
    names.iter().filter_map(position).collect()
}

/// The fields, made nullable where a row has a NULL. Arrow would else refuse it before Lance could.
pub fn admitting_nulls(mut fields: Vec<Field>, rows: &[Row]) -> Vec<Field> {
    for (at, field) in fields.iter_mut().enumerate() {
        field.nullable |= rows.iter().any(|row| row[at].is_null());
    }
    fields
}

/// Whether an op may find rows by this column, to give them new cells.
pub fn is_lookup_key(field: &Field) -> bool {
    field.ty.can_be_key() && field.ty.class() != Class::Dictionary
}

pub fn check_lookup_key(key: &Field) -> Result<(), InvalidOp> {
    let Field { name, ty, .. } = key;
    ensure!(is_lookup_key(key), "{name} {ty} cannot be looked up");
    Ok(())
}

pub fn omits_required(table: &Table, positions: &[usize]) -> bool {
    let mut columns = table.schema.iter().enumerate();
    columns.any(|(position, field)| field.is_required() && !positions.contains(&position))
}

pub fn has_required_null(table: &Table) -> bool {
    let columns = table.schema.iter().enumerate();
    let mut required = columns.filter(|(_, field)| field.is_required());
    required.any(|(at, _)| table.rows.iter().any(|row| row[at].is_null()))
}

/// The outcome of writing rows so that the table becomes `next`.
pub fn writing(next: Table) -> Expectation {
    writing_in(next, None)
}

/// The same, for an op that may name a file version of its own.
pub fn writing_in(next: Table, version: Option<FileVersion>) -> Expectation {
    let limits = storage::limits(&next, next.version);
    let has_null = has_required_null(&next);
    let mut expectation = Expectation::becomes(next);
    expectation.errors = limits;
    (expectation.in_version(version)).must_refuse(has_null, errors::REQUIRED_NULL)
}

impl Binder<'_> {
    /// Makes some new writes bulk ones, and keeps an old one's patterns to the columns that it has.
    pub(crate) fn multiply(
        &mut self,
        is_new: bool,
        fields: &[Field],
        rows: &[Row],
        bulk: &mut Option<Bulk>,
        sizes: [&mut Option<u32>; 2],
        files: &mut Files,
    ) {
        if let Some(old) = bulk {
            old.patterns.retain(|name, _| locate(fields, name).is_ok());
            bulk.take_if(|bulk| rows_of(fields, rows, Some(bulk)).is_err());
        } else if is_new && let Some(new) = self.bulk(fields, rows.len()) {
            for size in sizes {
                *size = scaled(*size, new.rows);
            }
            // A page for each of a hundred thousand values takes longer than an op may.
            let factor = if new.rows > 20_000 { 4096 } else { 1 };
            for bytes in [&mut files.data_cache_bytes, &mut files.max_page_bytes] {
                *bytes = bytes.map(|bytes| bytes.saturating_mul(factor));
            }
            *bulk = Some(new);
        }
    }

    /// The columns of an op's rows: those of its own that still exist, or else a new choice that
    /// has the `needed` ones. Rows are cut to match, and are left for the caller to fill.
    pub(crate) fn source(
        &mut self,
        columns: &mut Vec<Name>,
        rows: &mut Vec<Row>,
        needed: &[Name],
        partial_rate: f64,
    ) -> Vec<Field> {
        let table = self.table();
        let exists = |name| table.field(name).is_ok();
        let live = columns.iter().positions(exists).collect_vec();
        *columns = pick(columns, &live);
        for row in rows.iter_mut() {
            *row = live.iter().map_while(|at| row.get(*at).cloned()).collect();
        }
        if columns.is_empty() || needed.iter().any(|name| !columns.contains(name)) {
            let (is_partial, is_bad) = (self.chance(partial_rate), self.wants_bad_request());
            let mut fields = table.schema.clone();
            let is_required = |field: &Field| field.is_required() && !is_bad;
            let is_needed = |field: &Field| needed.contains(&field.name) || is_required(field);
            fields.retain(|field| !is_partial || is_needed(field) || self.chance(0.5));
            if fields.is_empty() {
                fields.clone_from(&table.schema);
            }
            if self.chance(0.4) {
                fields.shuffle(self.rng);
            }
            *columns = fields.into_iter().map(|field| field.name).collect();
            *rows = vec![Row::new(); self.row_count()];
        }
        let field = |name| table.field(name).ok().cloned();
        columns.iter().filter_map(field).collect()
    }

    /// The distinct values of a column that are not NULL, in random order.
    pub(crate) fn shuffled_keys(&mut self, key: &Field) -> Vec<Value> {
        let values = (self.model.table.cells(&key.name)).filter(|cell| !cell.is_null());
        let mut keys = values.sorted().dedup().cloned().collect_vec();
        keys.shuffle(self.rng);
        keys
    }

    pub(crate) fn external(&mut self, fields: &[Field]) -> Option<External> {
        let mode = one_of(self.rng, &[External::Reference, External::Ingest]);
        (fields.iter().any(|field| field.ty == Type::Blob) && self.chance(0.3)).then_some(mode)
    }
}

impl StepFacts {
    pub(crate) fn own_version(&mut self, version: Option<FileVersion>) {
        if let Some(version) = version {
            self.note(Fact::MixesFileVersions, true);
            self.note(Fact::WritesFile(version), true);
        }
    }

    /// The facts of an op's rows, which Lance is given in batches of `size`.
    pub fn source(&mut self, table: &Table, names: &[Name], rows: &[Row], size: Option<u32>) {
        let positions = table.positions(names).unwrap_or_default();
        self.note(Fact::PartialSchema, positions.len() < table.schema.len());
        self.note(Fact::ReorderedColumns, !positions.is_sorted());
        self.note(Fact::SeveralBatches, splits(rows.len(), size));
        self.source_values(names, rows);
        for name in table.names().iter().filter(|name| !names.contains(name)) {
            self.on(name, [Fact::LeftOut, Fact::Source(Trait::Null)]);
        }
    }

    pub(crate) fn source_values(&mut self, columns: &[Name], rows: &[Row]) {
        for (at, column) in columns.iter().enumerate() {
            let facts = traits(Fact::Source, rows.iter().filter_map(|row| row.get(at)));
            if !facts.is_empty() {
                self.on(column, facts);
            }
        }
    }
}

pub fn splits(rows: usize, size: Option<u32>) -> bool {
    size.is_some_and(|size| rows > size as usize)
}

/// The op with all of the table's `columns`, and then with its own in the table's order.
pub fn with_simpler_source(op: Op, table: &Table) -> Vec<Op> {
    let columns: Vec<Name> = op.field("columns").cloned().unwrap_or_default();
    let with = |fields: Vec<Field>| {
        let mut copy = op.clone();
        *copy.field_mut("columns")? = fields.iter().map(|field| field.name.clone()).collect_vec();
        for row in copy.rows_mut()? {
            let cell = |field: &Field| match columns.iter().position(|name| *name == field.name) {
                Some(at) => row[at].clone(),
                None => pool::plain(&field.ty, 0),
            };
            *row = fields.iter().map(cell).collect();
        }
        Some(copy)
    };
    let mut own = table.schema.clone();
    own.retain(|field| columns.contains(&field.name));
    itertools::chain(with(table.schema.clone()), with(own)).collect()
}
