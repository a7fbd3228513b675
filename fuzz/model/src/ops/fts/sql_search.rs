// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A full-text search as a table function of SQL.

use super::{Query, Search};
use crate::ops::prelude::*;

/// Asks `FtsQueryUDTF` for every hit of a query, which it is given as JSON.
#[options]
pub struct SqlSearch {
    /// As in a `Search`, but with no `MultiMatch`, which Lance writes and reads as different JSON.
    #[field(required, hole)]
    pub query: Query,
}

impl SqlSearch {
    pub fn as_search(&self) -> Search {
        Search {
            query: self.query.clone(),
            ..Search::default()
        }
    }

    fn check(&self, table: &Table) -> Result<(), InvalidOp> {
        ensure!(
            !table.has_blobs(),
            "a table function cannot return the bytes of a blob"
        );
        let has_json = (table.schema.iter()).any(|field| field.ty.any(&|ty| *ty == Type::Json));
        ensure!(!has_json, "a table function does not convert JSON");
        let is_multi = |node: &&Query| matches!(node, Query::MultiMatch(_));
        ensure!(
            !self.query.nodes().iter().any(is_multi),
            "a MultiMatch is not sent as JSON"
        );
        Ok(())
    }
}

impl Operation for SqlSearch {
    const PROPERTIES: Properties = Properties::query(1, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let bound = binder.search(self.as_search());
        let Op::Search(Search { query, .. }) = &bound else {
            return bound;
        };
        let own = Self {
            query: query.clone(),
        };
        if own.check(&binder.table()).is_ok() {
            own.into()
        } else {
            bound
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        self.check(&model.table)?;
        let expectation = self.as_search().expect(model)?;
        // DataFusion wraps the error, and so hides its kind.
        ensure!(
            expectation.errors.is_empty(),
            "the query is one that Lance may not refuse"
        );
        Ok(expectation)
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("SELECT * FROM fts({})", self.query))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Search), true);
        self.as_search().facts(table, facts);
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        [
            vec![self.as_search().into()],
            vary!(self, query = self.query.simpler(table)),
        ]
        .concat()
    }
}
