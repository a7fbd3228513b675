// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The answers of queries with computed columns, aggregates or an order.
//!
//! The model filters the rows, and reads nested fields and JSON. What is left of the query, plain
//! DataFusion answers over those rows, with no Lance beneath it. Where no function of DataFusion's
//! is called the model has an answer of its own as well, which reproducers can state as a literal.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Aggregate, Order, Term};
use crate::eval::predicate::apply;
use crate::ops::prelude::*;
use crate::ops::read::Sql;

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
    pub fn of(table: &Table, op: &Sql) -> Result<Self, InvalidOp> {
        let passing = passing(table, op.filter.as_ref()).collect_vec();
        let mut input = Answer::default();
        input.rows.resize(passing.len(), Row::new());
        let mut add = |term: Option<&Term>| add_input(&mut input, table, &passing, term);
        let mut query = Sql {
            select: op.selected(table),
            aggregates: op.aggregates.clone(),
            order: op.order.clone(),
            ..Sql::default()
        };
        for term in &mut query.select {
            *term = add(Some(term))?;
        }
        for aggregate in &mut query.aggregates {
            *aggregate = aggregate.with_term(add(aggregate.term())?);
        }
        for key in &mut query.order {
            key.column = add(Some(&Term::of(key.column.clone())))?.column;
        }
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
        if self.query.terms().any(|term| !term.calls.is_empty()) {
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
                let cells = group.iter().map(|row| &row[at]);
                let cells = cells.filter(|cell| !cell.is_null()).collect();
                key.push(aggregated(aggregate, &self.outputs[at].ty, cells));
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
        let runs = (self.input.rows).chunk_by(|a, b| compare(order, a, b).is_eq());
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
    pub fn judge(&self, whole: &[Row], actual: &Answer) -> Checked {
        let class = |field: &Field| field.ty.plain().class();
        let schema = &self.outputs;
        if !schema.iter().map(class).eq(actual.schema.iter().map(class)) {
            return compare::same_schema(Check::Sql, schema, &actual.schema);
        }
        let part = |range: Range<usize>| Answer {
            schema: schema.clone(),
            rows: actual.rows[range].to_vec(),
        };
        let (all, page) = (part(0..actual.rows.len()), self.page(whole.len()));
        if page.len() == whole.len() || page.len() != all.rows.len() {
            compare::same_multiset(Check::Sql, schema, &whole[page], &all)?;
        } else {
            compare::all_among(Check::Sql, schema, whole, &all)?;
        }
        if self.query.order.is_empty() {
            return Ok(());
        }
        for (run, on_page) in self.ties(whole.len()) {
            let (right, start) = (&whole[run], on_page.start);
            compare::all_among(Check::Sql, schema, right, &part(on_page)).map_err(|wrong| {
                let first = compare::show(schema, &right[0]);
                let right = format!("{first} or a row that ties with it");
                let mismatch = Mismatch::new(Check::Sql, Symptom::WrongOrder, right, wrong.actual);
                mismatch.at(format!("from position {start}"))
            })?;
        }
        Ok(())
    }
}

/// Adds a column with the part of the term that the model evaluates, and returns the rest of the
/// term. `count(*)` has no term, and gets a column that is never NULL.
fn add_input(
    input: &mut Answer,
    table: &Table,
    passing: &[&Row],
    term: Option<&Term>,
) -> Result<Term, InvalidOp> {
    let mut rest = Term::of(Name(format!("c{}", input.schema.len() + 1)));
    let (mut ty, mut cells) = (Type::Boolean, vec![Value::Bool(true); passing.len()]);
    if let Some(term) = term {
        let (place, (own, others)) = (resolve(&table.schema, &term.column)?, term.split());
        let result = |row: &&Row| apply(own, place.get(row), table.release).unwrap_or_default();
        ty = by_value(&type_after(&place.field.ty.returned(), own)?);
        cells = passing.iter().map(result).collect();
        rest.calls = others.to_vec();
    }
    input.schema.push(Field::new(&rest.column, ty));
    (input.rows.iter_mut().zip(cells)).for_each(|(row, cell)| row.push(cell));
    Ok(rest)
}

/// The type without dictionaries, since a whole table may have more values than one has keys.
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
        let order = left.cmp(right);
        if is_reversed { order.reverse() } else { order }
    });
    by_key.fold(Ordering::Equal, Ordering::then)
}

/// An aggregate of cells that are not NULL. A sum wraps, as DataFusion's does.
fn aggregated(aggregate: &Aggregate, result: &Type, cells: Vec<&Value>) -> Value {
    let number = |cell: &&Value| if let Value::Int(n) = cell { *n } else { 0 };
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
