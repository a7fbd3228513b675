// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that remove rows.

use crate::ops::prelude::*;

/// Deletes the rows that pass the filter.
#[options]
pub struct Delete {
    #[field(required, draw = predicate::tree)]
    pub filter: Predicate,
}

impl Operation for Delete {
    const PROPERTIES: Properties = Properties::write(6, Some(Staging::Transaction)).retried();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        self.bound(binder).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        self.filter.check(&table.schema)?;
        let mut next = table.clone();
        next.retain(|row, _| !self.filter.keeps(table.context(), row));
        let deleted = table.rows.len() - next.rows.len();
        Ok(Expectation::becomes(next).counting("deleted", deleted..=deleted))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DELETE{}", where_clause(&self.filter, table)?))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl Delete {
    /// Most deletes are narrowed to a few rows, or tables would seldom grow.
    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        let table = binder.table();
        binder.predicate(&mut self.filter, &table.schema);
        let deleted = passing(&table, Some(&self.filter)).count();
        if deleted * 2 > table.rows.len() && binder.chance(0.7) {
            self.filter = Predicate::In(Name::default(), vec![Value::Null; 2]);
            binder.predicate(&mut self.filter, &table.schema);
        }
        self
    }
}

/// Deletes the rows that pass the filter from each fragment in turn, and commits a `Delete`.
#[options]
pub struct FragmentDelete {
    #[field(required, draw = predicate::tree)]
    pub filter: Predicate,
    /// A scan finds the rows, and `extend_deletions` is given their offsets.
    pub by_offset: bool,
}

impl Operation for FragmentDelete {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Transaction));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        self.filter = self.whole().bound(binder).filter;
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let mut expectation = self.whole().expect(model)?;
        // No count is reported.
        if let Some(effect) = &mut expectation.success {
            effect.counts.clear();
        }
        Ok(expectation)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let delete = self.whole().describe(table)?;
        Ok(format!("IN EACH FRAGMENT, {delete}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::ByOffset, self.by_offset);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![self.whole().into()]
    }
}

impl FragmentDelete {
    /// The same change, made to the dataset in one call.
    fn whole(&self) -> Delete {
        let filter = self.filter.clone();
        Delete { filter }
    }
}

/// Deletes every row with `truncate_table`. The schema stays.
#[options]
pub struct Truncate {}

impl Operation for Truncate {
    const PROPERTIES: Properties = Properties::write(1, None);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let mut next = Table::clone(&model.table);
        next.retain(|_, _| false);
        Ok(Expectation::becomes(next))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("TRUNCATE".to_owned())
    }

    /// Lance runs it as a delete, so it has a delete's bugs.
    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Delete), true);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let filter = Predicate::Always(true);
        vec![Delete { filter }.into()]
    }
}
