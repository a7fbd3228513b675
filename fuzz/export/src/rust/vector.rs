// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::vector::Nearest;

use super::read::{ALL, ask, prefilter, without_score};
use super::rows::{among_rows, same_rows};
use super::text;
use crate::answer;
use crate::layout::group;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

/// Statements that bind `params`.
pub fn index_params(_: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    Ok(format!(
        "let params = VectorIndexParams::ivf_flat({}, DistanceType::{:?});",
        op.size.unwrap_or(1),
        op.metric
    ))
}

pub fn nearest(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    let table = &*step.before;
    let right = answer::nearest(table, op)?;
    let calls = vec![
        prefilter(step),
        Some(format!(
            ".nearest({}, &Float32Array::from(vec!{:?}), {})?",
            text(&op.column),
            op.query,
            op.k
        )),
        Some(format!(".distance_metric(DistanceType::{:?})", op.metric)),
        table
            .indices_on(&op.column)
            .next()
            .map(|_| ".nprobes(65536)".to_owned()),
        step.is_asked_twice
            .then(|| ".use_index(use_index)".to_owned()),
    ];
    let tolerance = right.tolerance;
    let assertion = match right.has_unusable {
        false => format!(
            "assert_eq!(found.len(), nearest.len(), \"{{found:?}}\");\n\
             assert!(found.iter().zip(nearest).all(|(a, b)| (a - b).abs() <= {tolerance:?}), \"{{found:?}}\");"
        ),
        true => format!(
            "// A vector with no defined distance may rank anywhere, but must hide no nearer one.\n\
             for (rank, distance) in nearest.iter().enumerate() {{\n    \
             let as_near = found.iter().filter(|it| **it <= distance + {tolerance:?});\n    \
             assert!(as_near.count() > rank, \"{{found:?}}\");\n}}"
        ),
    };
    let rows = if right.is_exact() {
        same_rows
    } else {
        among_rows
    };
    let then = format!(
        "let found: Vec<_> = actual[\"_distance\"].as_primitive::<Float32Type>().iter().flatten().collect();\n\
         let nearest: &[f32] = {};\n{assertion}\n{}\n{}",
        group(
            "&[",
            right.distances.iter().map(|it| format!("{:?}", *it as f32)),
            "]"
        ),
        without_score(step),
        rows(&table.schema, &right.rows)?
    );
    ask(step, calls, ALL, &then)
}
