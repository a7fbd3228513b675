// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::vector::{Metric, Nearest};

use super::read::{ask, prefilter};
use super::rows::{among_rows, same_rows};
use super::text;
use crate::answer;
use crate::layout::group;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn metric(metric: Metric) -> String {
    text(&format!("{metric:?}").to_lowercase())
}

/// The index type, then the keyword arguments, of `ds.create_index`.
pub fn index_arguments(_: &Step, op: &CreateIndex) -> Result<Vec<String>, Misfit> {
    Ok(vec![
        text("IVF_FLAT"),
        format!("metric={}", metric(op.metric)),
        format!("num_partitions={}", op.size.unwrap_or(1)),
    ])
}

pub fn nearest(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    let table = &*step.before;
    let right = answer::nearest(table, op)?;
    let partitions = table
        .indices_on(&op.column)
        .map(|it| it.size.unwrap_or(1))
        .max();
    let query = [
        Some(format!("\"column\": {}", text(&op.column))),
        Some(format!("\"q\": {:?}", op.query)),
        Some(format!("\"k\": {}", op.k)),
        Some(format!("\"metric\": {}", metric(op.metric))),
        partitions.map(|_| "\"nprobes\": 65536".to_owned()),
        step.is_asked_twice
            .then(|| "\"use_index\": use_index".to_owned()),
    ];
    let (tolerance, distances) = (right.tolerance, right.distances.iter());
    let assertion = match right.has_unusable {
        false => format!(
            "assert len(found) == len(nearest), found\n\
             assert all(abs(a - b) <= {tolerance:?} for a, b in zip(found, nearest)), found"
        ),
        true => format!(
            "# A vector with no defined distance may rank anywhere, but must hide no nearer one.\n\
             for rank, distance in enumerate(nearest):\n    \
             assert sum(d is not None and d <= distance + {tolerance:?} for d in found) > rank, found"
        ),
    };
    let rows = if right.is_exact() {
        same_rows
    } else {
        among_rows
    };
    let then = format!(
        "\nfound = actual[\"_distance\"].to_pylist()\nnearest = {}\n{assertion}\n\
         actual = actual.drop_columns(\"_distance\")\n{}",
        group("[", distances.map(|it| format!("{it:?}")), "]"),
        rows(&table.schema, &right.rows)?
    );
    let query = group("nearest={", query.into_iter().flatten(), "}");
    ask(step, "to_table", vec![Some(query), prefilter(step)], &then)
}
