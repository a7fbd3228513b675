// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches under the analyzers that the model does not have.

mod calls;

use lance_fuzz_model::ops::fts::{Analyze, Needs};
use lance_index::scalar::inverted::query::Operator;

use crate::prelude::*;

pub fn analyze(harness: &mut Harness, op: &Analyze) -> Result<()> {
    let ((texts, _), queries) = (op.texts(), op.queries());
    let found = harness.call(Box::pin(async {
        let operator = match op.memtable {
            None => {
                return calls::hits_in_two_copies(&texts, op.params(), op.optimize, &queries).await;
            }
            Some(Needs::Any) => Some(Operator::Or),
            Some(Needs::All) => Some(Operator::And),
            Some(Needs::Phrase) => None,
        };
        calls::hits_in_memtable(&texts, op.params(), op.optimize, operator, &queries)
    }))?;
    for ((query, expected), actual) in queries.iter().zip(op.hits()).zip(found) {
        let actual = harness.sabotage.answer(compare::ids(&actual));
        compare::same_ids(Check::TextMatch, &expected, &actual).at(format!("the query {query}"))?;
    }
    Ok(())
}
