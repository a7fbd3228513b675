// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases that tell whether an earlier step had already broken what a later one noticed.

use crate::base::prelude::*;
use crate::format::case::Case;
use crate::ops::Op;
use crate::ops::index::query_about;
use crate::ops::read::Scan;

/// An index is asked about this many of the values that its column has or had.
const MOST_VALUES: usize = 4;

/// Each write before the failing step, with the cases that end after it: one that reads the table
/// with a new handle, and some that ask each index what a scan can answer. The earliest come first.
pub fn probes(case: &Case, failing: usize) -> Vec<(usize, Case)> {
    let states = case.states();
    let mut probes = Vec::new();
    for (step, op) in case.ops.iter().enumerate().take(failing) {
        if op.is_prefix() || op.kind().is_query() {
            continue;
        }
        let model = &states[step + 1];
        let mut queries = vec![Op::REOPEN];
        for index in &model.table.indices {
            let cells = states[..=step + 1]
                .iter()
                .flat_map(|state| state.table.cells(&index.column));
            let cells = BTreeSet::from_iter(cells.filter(|cell| !cell.is_null()));
            let cells = cells.into_iter().take(MOST_VALUES);
            queries.extend(
                cells
                    .filter_map(|cell| query_about(index, cell))
                    .map(with_rows),
            );
        }
        queries.retain(|query| model.expect(query).is_ok_and(|own| own.success.is_some()));
        probes.extend(queries.into_iter().dedup().map(|query| {
            (
                step,
                case.edited(|case| drop(case.ops.splice(step + 1.., [query]))),
            )
        }));
    }
    probes
}

/// A scan fails as a shrunk case does, and a count in a way of its own.
fn with_rows(query: Op) -> Op {
    match query {
        Op::Count(count) => Op::Scan(Scan {
            filter: count.filter,
            ..Scan::default()
        }),
        other => other,
    }
}
