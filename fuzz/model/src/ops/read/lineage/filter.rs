// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that filters on a system column.

use super::{System, check_stable, fewer, offsets, simpler_offsets};
use crate::ops::prelude::*;
use crate::ops::read::query;

/// Scans with a filter on a system column, such as `_rowid IN (..)`.
#[options]
pub struct SystemColumnFilter {
    /// The system column that is tested.
    #[field(required)]
    pub column: System,
    /// How the column is compared with the literals.
    #[field(operand)]
    pub test: NumberTest,
    /// The positions of the rows whose numbers are the test's literals. They wrap around.
    #[field(required, draw = offsets)]
    pub offsets: Vec<u32>,
    /// The literals are read from the table as it was this many commits before.
    #[field(draw = among(&[0, 0, 1, 2, 3, 6]))]
    pub back: u32,
    /// The literals come from this system column, and not from the one that is tested.
    #[field(operand, draw = some_in(1, 4))]
    pub from: Option<System>,
    /// The rows must pass this too.
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
pub enum NumberTest {
    #[default]
    In,
    NotIn,
    /// No less than the first literal.
    AtLeast,
    /// Less than the first literal.
    Below,
}

impl Operation for SystemColumnFilter {
    const PROPERTIES: Properties = Properties::query(2, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        if !binder.model.table.has_stable_row_ids {
            self.from = self.from.filter(|column| !column.needs_stable_ids());
            if self.column.needs_stable_ids() {
                self.column = System::RowAddress;
            }
        }
        if binder.model.past(self.back).rows.is_empty() {
            return binder.plain_scan(self.filter);
        }
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        if self.column.needs_stable_ids() || self.source().needs_stable_ids() {
            check_stable(&model.table)?;
        }
        let has_row = !self.offsets.is_empty() && !model.past(self.back).rows.is_empty();
        ensure!(has_row, "the test has its numbers from at least one row");
        let is_compared = self.column == System::RowOffset && self.test != NumberTest::In;
        let expectation = query(&model.table, &[], self.filter.as_ref())?;
        Ok(expectation.may_refuse(is_compared, errors::OFFSET_COMPARED))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let mut test = self.sql("n", "the first n");
        if let Some(filter) = &self.filter {
            test += &format!(" AND ({})", sql::predicate(filter, &table.schema, "")?);
        }
        let literals = format!("the {} of the rows at {:?}", self.source(), self.offsets);
        Ok(format!("SELECT * WHERE {test}, where n is {literals}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Tests(self.column.to_string()), true);
        facts.note(Fact::NumberTest(self.test), true);
        facts.note(Fact::EarlierIds, self.back > 0);
        if self.filter.is_none() {
            facts.imply(Fact::Has(Role::Filter), true);
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let (column, offsets) = ([System::RowId], simpler_offsets(&self.offsets));
        let back = fewer(self.back);
        vary!(self, column = column, back = back, offsets = offsets)
    }
}

impl SystemColumnFilter {
    /// The column that the literals come from.
    pub fn source(&self) -> System {
        self.from.unwrap_or(self.column)
    }

    /// Lance takes the rows that a filter lists by id, address or offset, and then asks no index
    /// (`TakeOperation` in `dataset/scanner.rs`).
    pub fn is_take(&self) -> bool {
        self.test == NumberTest::In && !self.column.needs_stable_ids()
    }

    /// The test as SQL, given its numbers as a list and the first of them.
    pub fn sql(&self, list: &str, first: &str) -> String {
        let column = self.column;
        match self.test {
            NumberTest::In => format!("{column} IN ({list})"),
            NumberTest::NotIn => format!("{column} NOT IN ({list})"),
            NumberTest::AtLeast => format!("{column} >= {first}"),
            NumberTest::Below => format!("{column} < {first}"),
        }
    }
}

impl NumberTest {
    pub fn holds(self, value: u64, numbers: &[u64]) -> bool {
        match self {
            Self::In => numbers.contains(&value),
            Self::NotIn => !numbers.contains(&value),
            Self::AtLeast => numbers.first().is_some_and(|number| value >= *number),
            Self::Below => numbers.first().is_some_and(|number| value < *number),
        }
    }
}
