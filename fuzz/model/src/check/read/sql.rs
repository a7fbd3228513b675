// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The answers of queries with computed columns, aggregates or an order.
//!
//! The model filters the rows, and reads nested fields and JSON. What is left of the query, plain
//! DataFusion answers over those rows, with no Lance beneath it. Where no function of DataFusion's
//! is called the model has an answer of its own as well, which reproducers can state as a literal.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::passing;
use crate::check::{Answer, rows};
use crate::expect::Misfit;
use crate::finding::{Check, Mismatch};
use crate::op::read::{Aggregate, Order, Sql, Term};
use crate::predicate::{apply, type_after};
use crate::symptom::Symptom;
use crate::table::{Table, resolve};
use crate::types::{Field, Type};
use crate::value::{Row, Value};

/// What is left of a query once the model has done its part. It has no filter and no page.
pub struct Reference {
    /// The passing rows in the query's order: a column for each output, then one for each sort key.
    pub input: Answer,
    pub query: Sql,
    /// The columns of the answer.
    pub outputs: Vec<Field>,
    limit: Option<u32>,
    offset: Option<u32>,
}

impl Reference {
    pub fn of(table: &Table, op: &Sql) -> Result<Self, Misfit> {
        let mut inputs = Inputs {
            table,
            passing: passing(table, op.filter.as_ref()).collect(),
            columns: Vec::new(),
        };
        let mut query = Sql {
            select: op.selected(table),
            aggregates: op.aggregates.clone(),
            order: op.order.clone(),
            ..Sql::default()
        };
        for term in &mut query.select {
            *term = inputs.add(Some(term))?;
        }
        for aggregate in &mut query.aggregates {
            let rest = inputs.add(aggregate.term())?;
            aggregate
                .term_mut()
                .into_iter()
                .for_each(|it| *it = rest.clone());
        }
        for key in &mut query.order {
            key.column = inputs.add(Some(&Term::of(key.column.clone())))?.column;
        }
        let mut input = inputs.into_answer();
        input.rows.sort_by(|a, b| compare(&query.order, a, b));
        Ok(Self {
            input,
            query,
            outputs: op.outputs(table)?,
            limit: op.limit,
            offset: op.offset,
        })
    }

    /// The unlimited answer, if the model can work it out alone.
    pub fn own_answer(&self) -> Option<Vec<Row>> {
        if self.query.terms().any(|it| !it.calls.is_empty()) {
            return None;
        }
        let (width, rows) = (self.query.select.len(), &self.input.rows);
        if self.query.aggregates.is_empty() {
            return Some(rows.iter().map(|row| row[..width].to_vec()).collect());
        }
        let mut groups = BTreeMap::from_iter((width == 0).then(|| (Row::new(), Vec::new())));
        for row in rows {
            groups.entry(row[..width].to_vec()).or_default().push(row);
        }
        let summarize = |(mut key, group): (Row, Vec<&Row>)| {
            for (aggregate, at) in self.query.aggregates.iter().zip(width..) {
                let cells = group.iter().map(|row| &row[at]).filter(|it| !it.is_null());
                key.push(fold(aggregate, &self.outputs[at].ty, cells.collect()));
            }
            key
        };
        Some(groups.into_iter().map(summarize).collect())
    }

    /// The positions that the limit and the offset keep, of so many rows.
    pub fn page(&self, rows: usize) -> Range<usize> {
        let start = rows.min(self.offset.unwrap_or(0) as usize);
        start..(self.limit).map_or(rows, |limit| rows.min(start + limit as usize))
    }

    /// For each run of tied rows that the page touches: its positions in the unlimited answer, and
    /// those of its part on the page. Lance may order a run as it likes.
    pub fn ties(&self, rows: usize) -> Vec<(Range<usize>, Range<usize>)> {
        let (order, page) = (&self.query.order, self.page(rows));
        let runs = self
            .input
            .rows
            .chunk_by(|a, b| compare(order, a, b).is_eq());
        let lengths = match order.is_empty() {
            true => vec![rows],
            false => runs.map(<[Row]>::len).collect(),
        };
        let runs = lengths.into_iter().scan(0, |end, length| {
            *end += length;
            Some(*end - length..*end)
        });
        let on_page = |at: usize| at.clamp(page.start, page.end) - page.start;
        let runs = runs.map(|run| (run.clone(), on_page(run.start)..on_page(run.end)));
        runs.filter(|(_, part)| !part.is_empty()).collect()
    }

    /// Judges Lance's answer by the unlimited one. Columns go by position and by class of type.
    pub fn judge(&self, whole: &[Row], actual: &Answer) -> Result<(), Mismatch> {
        let classes =
            |fields: &[Field]| fields.iter().map(|it| it.ty.plain().class()).collect_vec();
        if classes(&self.outputs) != classes(&actual.schema) {
            return rows::same_schema(Check::Sql, &self.outputs, &actual.schema);
        }
        let schema = &self.outputs;
        let part = |range: Range<usize>| Answer {
            schema: schema.clone(),
            rows: actual.rows[range].to_vec(),
        };
        let (all, page) = (part(0..actual.rows.len()), self.page(whole.len()));
        if page.len() == whole.len() || page.len() != all.rows.len() {
            rows::same_multiset(Check::Sql, schema, &whole[page], &all)?;
        } else {
            rows::all_among(Check::Sql, schema, whole, &all)?;
        }
        if self.query.order.is_empty() {
            return Ok(());
        }
        for (run, on_page) in self.ties(whole.len()) {
            let (right, start) = (&whole[run], on_page.start);
            rows::all_among(Check::Sql, schema, right, &part(on_page)).map_err(|wrong| {
                let right = format!(
                    "{} or a row that ties with it",
                    rows::show(schema, &right[0])
                );
                let mismatch = Mismatch::new(Check::Sql, Symptom::WrongOrder, right, wrong.actual);
                mismatch.at(format!("from position {start}"))
            })?;
        }
        Ok(())
    }
}

struct Inputs<'a> {
    table: &'a Table,
    passing: Vec<&'a Row>,
    columns: Vec<(Field, Vec<Value>)>,
}

impl Inputs<'_> {
    /// Adds a column with the model's part of the term, and returns the rest. `count(*)` has none.
    fn add(&mut self, term: Option<&Term>) -> Result<Term, Misfit> {
        let name = format!("c{}", self.columns.len() + 1);
        let mut rest = Term::of(name.as_str().into());
        let (mut ty, mut cells) = (Type::Boolean, vec![Value::Bool(true); self.passing.len()]);
        if let Some(term) = term {
            let (place, (own, others)) = (resolve(&self.table.schema, &term.column)?, term.split());
            let result = |row: &&Row| apply(own, place.get(row)).unwrap_or_default();
            ty = by_value(&type_after(&place.field.ty.returned(), own)?);
            cells = self.passing.iter().map(result).collect();
            rest.calls = others.to_vec();
        }
        self.columns.push((Field::new(&name, ty), cells));
        Ok(rest)
    }

    fn into_answer(self) -> Answer {
        let mut rows = vec![Row::new(); self.passing.len()];
        let (schema, columns): (Vec<_>, Vec<_>) = self.columns.into_iter().unzip();
        for cells in columns {
            rows.iter_mut()
                .zip(cells)
                .for_each(|(row, cell)| row.push(cell));
        }
        Answer { schema, rows }
    }
}

/// Without dictionaries, since a whole table may have more values than one has keys.
fn by_value(ty: &Type) -> Type {
    let mut ty = ty.plain().clone();
    for child in ty.children_mut() {
        *child = by_value(child);
    }
    ty
}

/// Compares two input rows by their last cells. Sorts keep IEEE total order in every release.
fn compare(order: &[Order], left: &Row, right: &Row) -> Ordering {
    let start = left.len() - order.len();
    let pairs = left[start..].iter().zip(&right[start..]);
    let by_key = order.iter().zip(pairs).map(|(key, (left, right))| {
        let is_reversed = match left.is_null() || right.is_null() {
            true => !key.nulls_first,
            false => key.descending,
        };
        if is_reversed {
            right.cmp(left)
        } else {
            left.cmp(right)
        }
    });
    by_key.fold(Ordering::Equal, Ordering::then)
}

/// An aggregate of cells that are not NULL. A sum wraps, as DataFusion's does.
fn fold(aggregate: &Aggregate, result: &Type, cells: Vec<&Value>) -> Value {
    let number = |cell: &&Value| if let Value::Int(it) = cell { *it } else { 0 };
    let sum = || cells.iter().map(number).sum::<i128>();
    match aggregate {
        Aggregate::Rows | Aggregate::Count(_) => Value::Int(cells.len() as i128),
        _ if cells.is_empty() => Value::Null,
        Aggregate::Sum(_) if *result == Type::UInt64 => Value::Int((sum() as u64).into()),
        Aggregate::Sum(_) => Value::Int((sum() as i64).into()),
        Aggregate::Avg(_) => Value::float(sum() as f64 / cells.len() as f64),
        Aggregate::Min(_) => cells.into_iter().min().cloned().unwrap_or_default(),
        Aggregate::Max(_) => cells.into_iter().max().cloned().unwrap_or_default(),
    }
}
