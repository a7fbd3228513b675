// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches under the analyzers that the model does not have.

mod calls;

use lance_fuzz_model::ops::fts::Analyze;

use crate::prelude::*;

pub fn analyze(harness: &mut Harness, op: &Analyze) -> Result<()> {
    let ((texts, _), queries) = (op.texts(), op.queries());
    let request = calls::hits_in_two_copies(&texts, op.params(), op.optimize, &queries);
    let found = harness.call(Box::pin(request))?;
    for ((query, expected), actual) in queries.iter().zip(op.hits()).zip(found) {
        let actual = harness.sabotage.answer(compare::ids(&actual));
        compare::same_ids(Check::TextMatch, &expected, &actual).at(format!("the query {query}"))?;
    }
    Ok(())
}
