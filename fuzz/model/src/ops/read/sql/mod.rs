// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A query with computed columns, aggregates or an order, put to `Dataset::sql` or to the scanner.

mod reference;
mod statement;

pub use self::reference::Reference;
pub use self::statement::{Aggregate, Order, Term, outputs, statement};
use super::{Scan, Tuning, query};
use crate::ops::bind::readable_places;
use crate::ops::prelude::*;

/// Runs a query with computed columns, aggregates or an order.
#[options]
pub struct Sql {
    /// What is returned, or with none, every column. With `aggregates`, what rows are grouped by.
    #[field(operand, draw = few)]
    pub select: Vec<Term>,
    #[field(operand, draw = aggregates)]
    pub aggregates: Vec<Aggregate>,
    #[field(operand, draw = filter)]
    pub filter: Option<Predicate>,
    /// The keys to sort by. Neither these, `limit` nor `offset` go with `aggregates`.
    #[field(operand, draw = few)]
    pub order: Vec<Order>,
    #[field(operand, draw = small_size)]
    pub limit: Option<u32>,
    #[field(operand, draw = rare_size)]
    pub offset: Option<u32>,
    /// Asks through `project_with_transform`, `aggregate` and `order_by`, not `Dataset::sql`.
    #[field(operand)]
    pub scanner: bool,
    #[field(group)]
    pub tuning: Tuning,
}

impl Operation for Sql {
    const PROPERTIES: Properties = Properties::query(4, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let is_grouped = !self.aggregates.is_empty();
        let mut places = readable_places(&binder.model.table.schema);
        // The scanner aggregates only whole columns, with no calls.
        let is_bare = is_grouped && self.scanner;
        places.retain(|field| !is_bare || !field.name.is_nested());

        if is_grouped {
            (self.order, self.limit, self.offset) = (Vec::new(), None, None);
        } else if self.select.is_empty() && binder.table().has_blobs() {
            self.select = vec![Term::default(); 2];
        }
        let is_key = |ty: &Type| !is_grouped || ty.can_be_key();
        let (select, mut seen) = (&mut self.select, BTreeSet::new());
        select.retain_mut(|term| binder.term(term, &places, is_bare, &is_key));
        select.retain(|term| !is_grouped || seen.insert(term.column.clone()));
        for aggregate in &mut self.aggregates {
            let shape = aggregate.clone();
            let suits = |ty: &Type| shape.of_type(ty).is_some();
            let term = aggregate.term_mut();
            if term.is_some_and(|term| !binder.term(term, &places, is_bare, &suits)) {
                *aggregate = Aggregate::Rows;
            }
        }
        let aggregates = self.aggregates.into_iter();
        self.aggregates = aggregates.unique_by(Aggregate::input).collect();
        binder.sort_keys(&mut self, places);
        self.tuning = self.tuning.affordable(binder.model.table.rows.len());
        if !self.scanner {
            self.tuning = self.tuning.for_statement();
        }
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        ensure!(
            self.outputs(table)?.len().max(self.order.len()) <= MAX_COLUMNS,
            "a query returns, and is ordered by, at most {MAX_COLUMNS} columns"
        );
        check_distinct(self.order.iter().map(|key| &key.column))?;
        for key in &self.order {
            let ty = &table.field(&key.column)?.ty;
            ensure!(ty.is_comparable(), "values of the type {ty} have no order");
        }
        if !self.aggregates.is_empty() {
            check_aggregation(table, self)?;
        }
        ensure!(
            self.scanner || self.tuning == self.tuning.for_statement(),
            "Dataset::sql is tuned only by batch_size, batch_size_bytes and cache_size_bytes"
        );
        (self.tuning).expect(query(table, &[], self.filter.as_ref())?, table)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let statement = statement(self, &table.schema)?;
        Ok(match self.scanner {
            true => format!("{statement} through the scanner"),
            false => format!("{statement} through Dataset::sql"),
        })
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::ThroughScanner, self.scanner);
        facts.note(Fact::ThroughDatasetSql, !self.scanner);
        facts.note(Fact::Limit, self.limit.is_some());
        facts.note(Fact::Offset, self.offset.is_some());
        facts.note(Fact::OrderBy, !self.order.is_empty());
        let (is_grouped, selects_all) = (!self.aggregates.is_empty(), self.select.is_empty());
        facts.note(Fact::Aggregate, is_grouped);
        facts.note(Fact::Projection, !selects_all && !is_grouped);
        self.tuning.facts(facts);
        for Term { column, .. } in &self.select {
            facts.on_if(column, Fact::Selected, !is_grouped);
            facts.on_if(column, Fact::GroupKey, is_grouped);
        }
        for aggregate in &self.aggregates {
            if let Some(Term { column, .. }) = aggregate.term() {
                facts.on(column, [Fact::AggregatedBy(aggregate.name().to_owned())]);
            }
        }
        for Term { column, calls } in self.terms() {
            let has_capitals = column.chars().any(char::is_uppercase);
            facts.on_if(column, Fact::NameWithCapitals, has_capitals);
            facts.on_if(column, Fact::ProjectedNested, column.is_nested());
            facts.calls(Role::Computed, column, calls);
        }
        for key @ Order { column, .. } in &self.order {
            let is_returned = selects_all || self.select.iter().any(|term| term.column == *column);
            facts.on(column, [Fact::SortKey]);
            facts.on_if(column, Fact::Descending, key.descending);
            facts.on_if(column, Fact::NullsFirst, key.nulls_first);
            facts.on_if(column, Fact::SortKeyNested, column.is_nested());
            facts.on_if(column, Fact::SortKeyNotSelected, !is_returned);
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let scan = Scan {
            columns: self.terms().map(|term| term.column.clone()).collect(),
            filter: self.filter.clone(),
            limit: self.limit,
            offset: self.offset,
            tuning: self.tuning.clone(),
            substrait: None,
        };
        let simpler = vary!(
            self,
            scanner = [true],
            select = simpler_lists(&self.select, Term::simplify),
            aggregates = simpler_lists(&self.aggregates, Aggregate::simplify),
            order = simpler_lists(&self.order, Order::resets)
        );
        [vec![scan.into()], simpler].concat()
    }
}

impl Sql {
    /// What is returned before any aggregate.
    pub fn selected(&self, table: &Table) -> Vec<Term> {
        match self.select.is_empty() && self.aggregates.is_empty() {
            true => table.names().into_iter().map(Term::of).collect(),
            false => self.select.clone(),
        }
    }

    /// Every term that is written out.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let aggregated = self.aggregates.iter().filter_map(Aggregate::term);
        self.select.iter().chain(aggregated)
    }

    /// The columns of the answer, named `o1`, `o2` and so on.
    pub fn outputs(&self, table: &Table) -> Result<Vec<Field>, InvalidOp> {
        let (schema, selected) = (&table.schema, self.selected(table));
        let selected = selected.iter().map(|term| term.result(schema));
        let aggregated = (self.aggregates.iter()).map(|aggregate| aggregate.result(schema));
        let output = |(ty, nth): (Result<Type, _>, _)| Ok(Field::new(&format!("o{nth}"), ty?));
        selected.chain(aggregated).zip(1..).map(output).collect()
    }
}

fn few<'a, T: Arbitrary<'a>>(u: &mut Unstructured<'a>) -> arbitrary::Result<Vec<T>> {
    let count = *u.choose(&[0, 0, 1, 1, 2, 3])?;
    (0..count).map(|_| u.arbitrary()).collect()
}

fn filter(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Predicate>> {
    u.ratio(3, 5)?.then(|| predicate::tree(u)).transpose()
}

fn aggregates(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Aggregate>> {
    let is_grouped = u.arbitrary()?;
    if is_grouped { few(u) } else { Ok(Vec::new()) }
}

fn check_aggregation(table: &Table, op: &Sql) -> Result<(), InvalidOp> {
    let is_plain = op.order.is_empty() && op.limit.or(op.offset).is_none();
    ensure!(is_plain, "aggregates take no order, limit or offset");
    for key in &op.select {
        let ty = key.result(&table.schema)?;
        ensure!(ty.can_be_key(), "rows cannot be grouped by the type {ty}");
    }
    let mut columns = op.select.iter().map(|term| &term.column.0);
    ensure!(columns.all_unique(), "rows are grouped twice by one column");
    // DataFusion refuses two aggregates of one name.
    let inputs = op.aggregates.iter().map(Aggregate::input);
    let are_distinct = inputs.filter(|(_, column)| column.is_some()).all_unique();
    ensure!(are_distinct, "one aggregate is taken of one column twice");
    let is_whole = |term: &Term| term.calls.is_empty() && !term.column.is_nested();
    let is_allowed = !op.scanner || op.terms().all(is_whole);
    ensure!(is_allowed, "the scanner aggregates only whole columns");
    Ok(())
}

impl Binder<'_> {
    fn sort_keys(&mut self, op: &mut Sql, mut places: Vec<Field>) {
        places.retain(|field| field.ty.is_comparable());
        op.order.retain_mut(|key| {
            let own = places.iter().find(|field| field.name == key.column);
            let found = own.cloned().or_else(|| self.column(&places, |_| true));
            places.retain(|field| Some(field) != found.as_ref());
            found.map(|field| key.column = field.name).is_some()
        });
    }

    /// Makes the term one whose type suits. Returns whether the table has such a term.
    fn term(
        &mut self,
        term: &mut Term,
        places: &[Field],
        is_bare: bool,
        suits: &dyn Fn(&Type) -> bool,
    ) -> bool {
        if (term.result(&self.model.table.schema)).is_ok_and(|ty| suits(&ty)) {
            return true;
        }
        let wants_calls = !is_bare && self.chance(0.4);
        if wants_calls && let Some(field) = self.column(places, |_| true) {
            let calls = match field.ty == Type::Json && self.chance(0.7) {
                true => self.json_calls(),
                false => self.calls(&field),
            };
            if type_after(&field.ty, &calls).is_ok_and(|ty| suits(&ty)) {
                (term.column, term.calls) = (field.name, calls);
                return true;
            }
        }
        let found = self.column(places, |field| suits(&field.ty));
        found.map(|field| *term = Term::of(field.name)).is_some()
    }
}
