// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that go through the scanner.

use super::{Producer, Tuning, projections, query};
use crate::eval::substrait;
use crate::ops::facts::Syntax;
use crate::ops::prelude::*;

/// Of a partition's leaves, the share that call functions which the model does not evaluate.
const OPAQUE_RATE: f64 = 0.75;

/// Reads the rows that pass the filter.
#[options]
pub struct Scan {
    /// The columns to return, or with none, all. A nested field comes back as a column of its own.
    #[field(operand, draw = projection)]
    pub columns: Vec<Name>,
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
    #[field(operand, draw = rare_size)]
    pub limit: Option<u32>,
    #[field(operand, draw = rare_size)]
    pub offset: Option<u32>,
    #[field(group)]
    pub tuning: Tuning,
    /// The filter is sent as Substrait, and not as SQL.
    #[field(draw = some_in(1, 4))]
    pub substrait: Option<Producer>,
}

impl Operation for Scan {
    const PROPERTIES: Properties = Properties::query(14, Some(Staging::Stream));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        self.bound(binder).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let expectation = query(&model.table, &self.columns, self.filter.as_ref())?;
        self.substrait_filter(&model.table)?;
        self.tuning.expect(expectation, &model.table)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let mut text = format!("SELECT {}", select_list(&self.columns));
        text += &where_clause(&self.filter, table)?;
        text.extend(self.limit.map(|limit| format!(" LIMIT {limit}")));
        text.extend(self.offset.map(|offset| format!(" OFFSET {offset}")));
        Ok(text)
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Limit, self.limit.is_some());
        facts.note(Fact::Offset, self.offset.is_some());
        facts.projection(&self.columns);
        self.tuning.facts(facts);
        if let Some(producer) = self.substrait {
            facts.note(Fact::Substrait(producer), true);
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, columns = projections(&self.columns))
    }
}

impl Scan {
    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        binder.projection(&mut self.columns, &paths(&binder.model.table.schema));
        self.tuning = self.tuning.affordable(binder.model.table.rows.len());
        binder.optional_filter(&mut self.filter);
        if self.substrait_filter(&binder.model.table).is_err() {
            self.substrait = None;
        }
        self
    }

    pub fn substrait_filter(&self, table: &Table) -> Result<Option<Vec<u8>>, InvalidOp> {
        let filter = self.filter.clone().unwrap_or_default();
        let encode = |producer| substrait::encode(&filter, &table.schema, producer);
        self.substrait.map(encode).transpose()
    }
}

/// Counts the rows that pass the filter.
#[options]
pub struct Count {
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
}

impl Operation for Count {
    const PROPERTIES: Properties = Properties::query(4, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        query(&model.table, &[], self.filter.as_ref())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("SELECT count(*){filter}"))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Reads the rows that pass the filter a page at a time, by limit and offset.
#[options]
pub struct Paging {
    /// The rows on a page. Pages grow where there would be more than eight.
    #[field(required, draw = |u: &mut Unstructured<'_>| u.int_in_range(1..=5))]
    pub page_size: u32,
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
}

impl Operation for Paging {
    const PROPERTIES: Properties = Properties::query(4, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_sizes(&[Some(self.page_size)])?;
        query(&model.table, &[], self.filter.as_ref())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let filter = where_clause(&self.filter, table)?;
        let (size, offsets) = self.pages(passing(table, self.filter.as_ref()).count());
        let offsets = offsets.iter().format(", then ");
        Ok(format!("SELECT *{filter} LIMIT {size} OFFSET {offsets}"))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, page_size = [1])
    }
}

impl Paging {
    /// The limit and the offsets for this many passing rows. The last page is not full.
    pub fn pages(&self, passing: usize) -> (usize, Vec<usize>) {
        const MOST_PAGES: usize = 8;
        let size = (self.page_size as usize).max(passing / MOST_PAGES + 1);
        (size, (0..=passing).step_by(size).collect())
    }
}

/// Scans with a filter, with its negation, and where it is unknown. Each row must come once.
#[options]
pub struct TernaryPartition {
    /// The filter may call functions that the model does not evaluate.
    #[field(required, draw = |u: &mut Unstructured<'_>| predicate::tree(u).map(Some))]
    pub filter: Option<Predicate>,
}

impl Operation for TernaryPartition {
    const PROPERTIES: Properties = Properties::query(4, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        if let Some(filter) = &mut self.filter {
            binder.opaque_predicate(filter, &binder.table().schema, OPAQUE_RATE);
        }
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        (self.parts().iter()).try_for_each(|part| part.check_fit(&model.table.schema))?;
        Ok(Expectation::unchanged())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let rest = "then where that is false, then where it is NULL";
        where_clause(&self.filter, table).map(|filter| format!("SELECT *{filter}, {rest}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Uses(Role::Filter, Syntax::Not), true);
        facts.imply(Fact::Uses(Role::Filter, Syntax::IsUnknown), true);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        self.parts().iter().map(Some).map(scan_of).collect()
    }
}

impl TernaryPartition {
    /// The three filters, of which each row passes exactly one.
    pub fn parts(&self) -> [Predicate; 3] {
        let filter = self.filter.clone().unwrap_or(Predicate::Always(true));
        let copy = || Box::new(filter.clone());
        let (negation, unknown) = (Predicate::Not(copy()), Predicate::IsUnknown(copy()));
        [filter, negation, unknown]
    }
}

/// Opens the dataset anew with empty caches, reads all of it, and calls `validate()`.
#[options]
pub struct Reopen {}

impl Operation for Reopen {
    const PROPERTIES: Properties = Properties::query(2, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("reopen with empty caches, read everything and validate()".to_owned())
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
