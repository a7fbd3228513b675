// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads and searches, each with the assertion of its answer.

use itertools::Itertools;
use lance_fuzz_model::check::read::passing;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Scan, Take};
use lance_fuzz_model::op::search::{Match, Nearest};
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::{Field, Name};
use lance_fuzz_model::value::Row;

use super::{arrow, text};
use crate::answer::{self, Page};
use crate::layout::{group, indent};
use crate::plan::Step;

const ALL: &str = ".try_into_batch()";

/// Asserts that `actual` holds these rows, in any order.
pub fn same_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    if rows.is_empty() {
        return Ok("assert_eq!(rows(&actual), Vec::<String>::new());".to_owned());
    }
    Ok(format!(
        "let expected = {};\nassert_eq!(sorted(rows(&actual)), sorted(rows(&expected)));",
        literal(fields, rows)?
    ))
}

fn among_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    Ok(format!(
        "let mut allowed = rows(&{});\nfor row in rows(&actual) {{\n    \
         let at = allowed.iter().position(|it| *it == row);\n    \
         allowed.remove(at.unwrap_or_else(|| panic!(\"unexpected row: {{row}}\")));\n}}",
        literal(fields, rows)?
    ))
}

/// Rows compare by value, so an expected batch needs no dictionary and no required column.
fn literal(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    let plain = |it: &Field| Field::new(&it.name, it.ty.plain().clone());
    arrow::batch(&fields.iter().map(plain).collect_vec(), rows)
}

fn names(names: &[Name]) -> String {
    group("[", names.iter().map(|it| text(it)), "]")
}

fn project(columns: &[Name]) -> Option<String> {
    (!columns.is_empty()).then(|| format!(".project(&{})?", names(columns)))
}

/// Binds `variable` to the result of a scan with the step's filter and these calls.
fn scanning(step: &Step, variable: &str, calls: Vec<Option<String>>) -> Result<String, Misfit> {
    let filter = step.filter()?.map(|it| format!(".filter({})?", text(&it)));
    let calls = [filter].into_iter().chain(calls).flatten();
    let calls = calls.map(|it| format!("\n    {it}")).join("");
    Ok(format!(
        "let {variable} = dataset\n    .scan(){calls}\n    .await?;"
    ))
}

/// Binds `actual`, then runs `then`, with and without indices if need be.
fn ask(
    step: &Step,
    mut calls: Vec<Option<String>>,
    end: &str,
    then: &str,
) -> Result<String, Misfit> {
    calls.push(
        step.is_asked_twice
            .then(|| ".use_scalar_index(use_index)".to_owned()),
    );
    calls.push(Some(end.to_owned()));
    let code = format!("{}\n{then}", scanning(step, "actual", calls)?);
    Ok(match step.is_asked_twice {
        true => format!("for use_index in [false, true] {{\n{}\n}}", indent(&code)),
        false => code,
    })
}

pub fn scan(step: &Step, op: &Scan) -> Result<String, Misfit> {
    let (all, page) = answer::scan(step, op)?;
    let assertion = match page {
        Page::Whole => same_rows(&all.schema, &all.rows)?,
        Page::Any(count) => {
            format!(
                "assert_eq!(actual.num_rows(), {count});\n{}",
                among_rows(&all.schema, &all.rows)?
            )
        }
        Page::Slice(start, end) => {
            let unindexed = step
                .op
                .filter()
                .map(|_| ".use_scalar_index(false)".to_owned());
            format!(
                "{}\nassert_eq!(whole.num_rows(), {});\n\
                 assert_eq!(rows(&actual), rows(&whole)[{start}..{end}]);",
                scanning(
                    step,
                    "whole",
                    vec![project(&op.columns), unindexed, Some(ALL.to_owned())]
                )?,
                all.rows.len()
            )
        }
    };
    let limit =
        (op.limit.or(op.offset)).map(|_| format!(".limit({:?}, {:?})?", op.limit, op.offset));
    ask(step, vec![project(&op.columns), limit], ALL, &assertion)
}

pub fn count(step: &Step, op: &Count) -> Result<String, Misfit> {
    let right = passing(&step.before, op.filter.as_ref()).count();
    if op.filter.is_none() {
        return Ok(format!(
            "assert_eq!(dataset.count_rows(None).await?, {right});"
        ));
    }
    let only_ids = [".with_row_id()", ".empty_project()?"].map(|it| Some(it.to_owned()));
    ask(
        step,
        only_ids.into(),
        ".count_rows()",
        &format!("assert_eq!(actual, {right});"),
    )
}

pub fn take(step: &Step, op: &Take) -> Result<String, Misfit> {
    let table = &*step.before;
    let columns = pick(&table.names(), &table.projection(&op.columns)?);
    let positions = op.positions(table.rows.len());
    Ok(format!(
        "let positions: &[u64] = {};\n\
         let projection = ProjectionRequest::from_columns({}, dataset.schema());\n\
         let actual = dataset.take(positions, projection).await?;\n\
         let scanned = rows(&dataset.scan(){}{ALL}.await?);\n\
         let expected: Vec<_> = positions.iter().map(|at| &*scanned[*at as usize]).collect();\n\
         assert_eq!(rows(&actual), expected);",
        group("&[", positions.iter().map(usize::to_string), "]"),
        names(&columns),
        project(&op.columns).unwrap_or_default(),
    ))
}

fn prefilter(step: &Step) -> Option<String> {
    step.op.filter().map(|_| ".prefilter(true)".to_owned())
}

/// Leaves out the column that a search adds after the table's own.
fn without_score(step: &Step) -> String {
    let columns = (0..step.before.schema.len()).collect_vec();
    format!("let actual = actual.project(&{columns:?})?;")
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

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let query = format!(
        "let query = MatchQuery::new({}.into())\n    .with_column(Some({}.into())){};",
        text(&op.words),
        text(&op.column),
        if op.all {
            "\n    .with_operator(Operator::And)"
        } else {
            ""
        }
    );
    let copy = if step.is_asked_twice { ".clone()" } else { "" };
    let search = format!(".full_text_search(FullTextSearchQuery::new_query(query{copy}.into()))?");
    let rows = answer::text_match(&step.before, op)?;
    let then = format!(
        "{}\n{}",
        without_score(step),
        same_rows(&step.before.schema, &rows)?
    );
    Ok(format!(
        "{query}\n{}",
        ask(step, vec![prefilter(step), Some(search)], ALL, &then)?
    ))
}
