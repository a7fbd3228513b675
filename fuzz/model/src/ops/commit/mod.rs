// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Concurrent writers, and a store that fails. `Stage` and `Fault` are prefixes: they act on the
//! next op.

pub mod errors;
mod fault;
mod race;
mod rebase;
mod serial;
mod stage;
mod writers;

pub use self::fault::*;
pub use self::race::*;
pub use self::serial::*;
pub use self::stage::*;
pub use self::writers::*;
use crate::ops::prelude::*;
use crate::ops::read::query;

const MOST_SCANS: u8 = 16;

/// Runs several scans at once, on one handle with cold caches.
#[options]
pub struct ConcurrentScans {
    /// How many scans run.
    #[field(required, draw = |u: &mut Unstructured<'_>| u.int_in_range(2..=4))]
    pub scans: u8,
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
}

impl Operation for ConcurrentScans {
    const PROPERTIES: Properties = Properties::query(2, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let is_in_range = (1..=MOST_SCANS).contains(&self.scans);
        ensure!(is_in_range, "there are 1 to {MOST_SCANS} concurrent scans");
        query(&model.table, &[], self.filter.as_ref())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (filter, scans) = (where_clause(&self.filter, table)?, self.scans);
        Ok(format!(
            "SELECT *{filter}, {scans} times at once over shared cold caches"
        ))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, scans = [self.scans.min(2)])
    }
}
