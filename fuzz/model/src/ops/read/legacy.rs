// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The legacy file format, on a copy of the table that has only what it can store.

use super::{Scan, Take, query};
use crate::ops::prelude::*;

/// The most files or row groups of a copy, since each costs a few requests.
const MOST_PARTS: usize = 64;

/// Copies the table into the legacy file format, and reads the copy. The table is not changed.
#[options]
pub struct LegacyCopy {
    #[field(draw = small_size)]
    pub max_rows_per_file: Option<u32>,
    #[field(draw = small_size)]
    pub max_rows_per_group: Option<u32>,
    /// The rows that pass this are deleted from the copy first.
    #[field(operand, draw = predicate::rare_tree)]
    pub delete: Option<Predicate>,
    /// The copy is compacted before it is read.
    #[field(operand, draw = seldom)]
    pub compact: bool,
    /// This column then gets a BTree.
    #[field(hole)]
    pub index: Option<Name>,
    /// The scan of the copy.
    #[field(operand, group)]
    pub scan: Scan,
    /// A take from the copy, after the scan.
    #[field(operand)]
    pub take: Option<Take>,
}

impl Operation for LegacyCopy {
    const PROPERTIES: Properties = Properties::apart(1);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let copy = Self::copy(&table);
        if !copy.exists() || copy.rows.is_empty() {
            return self.scan.bind(binder);
        }
        let rows = copy.rows.len() as u32;
        self.max_rows_per_file = scaled(self.max_rows_per_file, rows);
        self.max_rows_per_group = scaled(self.max_rows_per_group, rows);
        binder.model.table = Arc::new(copy);
        binder.optional_filter(&mut self.delete);
        binder.model.table = Arc::new(self.left(&table));
        self.scan = self.scan.bound(binder);
        self.scan.tuning.cache_size_bytes = None;
        self.take = self.take.map(|take| take.bound(binder));
        let mut filtered = self
            .scan
            .filter
            .iter()
            .flat_map(Predicate::columns)
            .cloned();
        self.index = filtered
            .next()
            .filter(|column| binder.chance(0.5) && can_index(&binder.table(), column));
        binder.model.table = table;
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let copy = Self::copy(&model.table);
        let has_cells = copy.exists() && !copy.rows.is_empty();
        ensure!(has_cells, "the legacy format can store none of the table");
        let sizes = [self.max_rows_per_file, self.max_rows_per_group];
        check_sizes(&sizes)?;
        let smallest = sizes.into_iter().flatten().min().unwrap_or(u32::MAX);
        let is_small = copy.rows.len() / smallest as usize <= MOST_PARTS;
        ensure!(is_small, "a copy has at most {MOST_PARTS} files or groups");
        let is_warm = self.scan.tuning.cache_size_bytes.is_none();
        ensure!(is_warm, "a copy is read through the caches that wrote it");
        query(&copy, &[], self.delete.as_ref())?;
        let left = Model::of_table(self.left(&model.table));
        let suits = self
            .index
            .iter()
            .all(|column| can_index(&left.table, column));
        ensure!(
            suits,
            "only a column of integers or strings that has rows gets an index"
        );
        if let Some(take) = &self.take {
            take.expect(&left)?;
        }
        self.scan.expect(&left)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (left, mut steps) = (self.left(table), Vec::new());
        if let Some(delete) = &self.delete {
            steps.push(format!("DELETE{}", where_clause(delete, &left)?));
        }
        steps.extend(self.compact.then(|| "COMPACT".to_owned()));
        for read in self.reads() {
            steps.push(read.describe(&left)?);
        }
        let steps = steps.join("; ");
        Ok(format!("on a copy in the legacy format: {steps}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.note(Fact::SeveralFiles, self.max_rows_per_file.is_some());
        facts.note(Fact::SeveralGroups, self.max_rows_per_group.is_some());
        facts.note(Fact::CompactsCopy, self.compact);
        facts.note(Fact::Sets("index".to_owned()), self.index.is_some());
        facts.note(Fact::DeletesFromCopy, self.delete.is_some());
        (self.delete.iter()).for_each(|delete| facts.filter(delete, table));
        self.scan.facts(table, facts);
        facts.note(Fact::TakesFromCopy, self.take.is_some());
        facts.imply(Fact::Op(OpKind::Take), self.take.is_some());
        self.take.iter().for_each(|take| take.facts(table, facts));
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        // A bug that the table itself shows is not about the format.
        let mut simpler = self.reads().collect_vec();
        simpler.push(scan_of(self.delete.as_ref()));
        for read in self.reads().flat_map(|read| read.simplify(table)) {
            simpler.extend::<Vec<Op>>(match read {
                Op::Scan(scan) => vary!(self, scan = [scan]),
                Op::Take(take) => vary!(self, take = [Some(take)]),
                _ => continue,
            });
        }
        simpler
    }
}

impl LegacyCopy {
    /// The copy as it is written.
    pub fn copy(table: &Table) -> Table {
        let columns = table.schema.iter().enumerate();
        let columns = Vec::from_iter(columns.filter(|(_, column)| is_storable(&column.ty)));
        let cell = |row: &Row, &(at, column): &(usize, &Field)| match column.ty {
            // `validate_nulls` in `lance/src/dataset/versions/mod.rs`.
            Type::Utf8 | Type::LargeUtf8 | Type::Binary if row[at].is_null() => Value::Null,
            _ => filled(&column.ty, &row[at]),
        };
        let row = |row: &Row| columns.iter().map(|column| cell(row, column)).collect();
        let field = |(_, field): &(_, &Field)| Field::new(&field.name, field.ty.returned());
        let mut copy = Table {
            schema: columns.iter().map(field).collect(),
            release: table.release,
            ..Table::default()
        };
        copy.insert(table.rows.iter().map(row));
        copy
    }

    /// The copy as it is read.
    pub fn left(&self, table: &Table) -> Table {
        let (copy, delete) = (Self::copy(table), self.delete.as_ref());
        let mut left = copy.clone();
        left.retain(|row, _| !delete.is_some_and(|delete| delete.keeps(copy.context(), row)));
        left.indices.extend(self.new_index());
        left
    }

    pub fn new_index(&self) -> Option<Index> {
        let (name, column, kind) = ("i".into(), self.index.clone()?, IndexKind::BTree);
        Some(Index {
            name,
            column,
            kind,
            ..Index::default()
        })
    }

    pub fn reads(&self) -> impl Iterator<Item = Op> {
        let take = self.take.clone().map(Op::Take);
        [Op::Scan(self.scan.clone())].into_iter().chain(take)
    }
}

fn can_index(copy: &Table, column: &Name) -> bool {
    let is_plain = |field: &Field| matches!(field.ty.class(), Class::Integer | Class::String);
    !copy.rows.is_empty() && !column.is_nested() && copy.field(column).is_ok_and(is_plain)
}

fn is_storable(ty: &Type) -> bool {
    use Class::*;
    match (ty.class(), ty.item()) {
        (Null | Map | Json | Blob | Geometry | Dictionary, _) => false,
        (FixedSizeList, Some(item)) => matches!(item.class(), Integer | Float),
        _ => ty.children().into_iter().all(is_storable),
    }
}

/// The format has no validity bitmaps, and takes an empty string for a NULL
/// (`BinaryDecoder::count_nulls`). So the copy has a plain value in place of either.
fn filled(ty: &Type, cell: &Value) -> Value {
    let item = |at: usize, ty| filled(ty, cell.items().get(at).unwrap_or(&Value::Null));
    let items = |count, ty| Value::List((0..count).map(|at| item(at, ty)).collect());
    match (ty, cell) {
        (Type::List(ty) | Type::LargeList(ty), _) => items(cell.items().len(), ty),
        (Type::FixedSizeList(ty, size), _) => items(usize::from(*size), ty),
        (Type::Struct(fields), _) => {
            let fields = fields.iter().enumerate();
            Value::List(fields.map(|(at, field)| item(at, &field.ty)).collect())
        }
        (_, Value::Text(text)) if text.is_empty() => filled(ty, &Value::Null),
        (_, Value::Bytes(bytes)) if bytes.is_empty() => filled(ty, &Value::Null),
        (Type::FixedSizeBinary(size), Value::Null) => Value::Bytes(vec![0; usize::from(*size)]),
        (_, Value::Null) => match ty.class() {
            Class::Boolean => Value::Bool(false),
            Class::Float => Value::float(0.0),
            Class::String => Value::Text("-".to_owned()),
            Class::Binary => Value::Bytes(vec![0]),
            _ => Value::Int(0),
        },
        _ => cell.clone(),
    }
}
