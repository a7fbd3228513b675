// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads, each with the assertion of its answer.

mod sql;
mod tuning;

use itertools::Itertools;
use lance_fuzz_model::check::read::{or_all, passing};
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Paging, Partition, Scan, Take};
use lance_fuzz_model::sql::predicate;
use lance_fuzz_model::types::Name;

pub use self::sql::sql;
use super::rows::{among_rows, same_rows};
use super::text;
use crate::answer::{self, Page};
use crate::layout::{group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    ("arrow::compute", "concat_batches"),
    ("lance::dataset::builder", "DatasetBuilder"),
    (
        "lance::dataset::scanner",
        "AggregateExpr ColumnOrdering MaterializationStyle",
    ),
    ("lance::deps::datafusion::prelude", "SessionContext"),
    ("lance::session", "Session"),
    ("lance_core::datatypes", "BlobHandling"),
];

pub const ALL: &str = ".try_into_batch()";

pub fn names(names: &[Name]) -> String {
    group("[", names.iter().map(|it| text(it)), "]")
}

pub fn project(columns: &[Name]) -> Option<String> {
    (!columns.is_empty()).then(|| format!(".project(&{})?", names(columns)))
}

/// Binds `variable` to the result of a scan with the step's filter and these calls.
pub fn scanning(step: &Step, variable: &str, calls: Vec<Option<String>>) -> Result<String, Misfit> {
    let filter = step.filter()?.map(|it| format!(".filter({})?", text(&it)));
    Ok(scanning_all(step, variable, [vec![filter], calls].concat()))
}

pub fn scanning_all(step: &Step, variable: &str, calls: Vec<Option<String>>) -> String {
    let blobs = ".blob_handling(BlobHandling::AllBinary)".to_owned();
    let blobs = step.before.has_blobs().then_some(blobs);
    let calls = blobs.into_iter().chain(calls.into_iter().flatten());
    let calls = calls.map(|it| format!("\n{}", indent(&it))).join("");
    format!("let {variable} = dataset\n    .scan(){calls}\n    .await?;")
}

pub fn index_switch(step: &Step) -> Option<String> {
    (step.is_asked_twice).then(|| ".use_scalar_index(use_index)".to_owned())
}

/// The code once, or without indices and then with them.
pub fn either_way(step: &Step, code: String) -> String {
    match step.is_asked_twice {
        true => format!("for use_index in [false, true] {{\n{}\n}}", indent(&code)),
        false => code,
    }
}

fn limit(limit: Option<u32>, offset: Option<u32>) -> Option<String> {
    (limit.or(offset)).map(|_| format!(".limit({limit:?}, {offset:?})?"))
}

/// Binds `actual`, then runs `then`, with and without indices if need be.
pub fn ask(
    step: &Step,
    mut calls: Vec<Option<String>>,
    end: &str,
    then: &str,
) -> Result<String, Misfit> {
    calls.extend([index_switch(step), Some(end.to_owned())]);
    let mut code = format!("{}\n{then}", scanning(step, "actual", calls)?);
    if step.is_explained {
        code.push('\n');
        code.push_str(&scanning(
            step,
            "_plan",
            vec![Some(".explain_plan(true)".to_owned())],
        )?);
    }
    Ok(either_way(step, code))
}

/// Binds `stream`, whose first batch has been read into `first`.
pub fn start_scan(step: &Step, op: &Scan) -> Result<String, Misfit> {
    let mut calls = vec![project(&op.columns)];
    calls.extend(tuning::calls(&op.tuning));
    calls.push(Some(".try_into_stream()".to_owned()));
    Ok(format!(
        "{}\nlet first = stream.try_next().await?;",
        scanning(step, "mut stream", calls)?
    ))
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
    let mut calls = vec![project(&op.columns), limit(op.limit, op.offset)];
    calls.extend(tuning::calls(&op.tuning));
    Ok(tuning::with_caches(
        step,
        &op.tuning,
        ask(step, calls, ALL, &assertion)?,
    ))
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
    let numbers = |numbers: Vec<String>| group("[", numbers, "]");
    let mut lines = vec![format!(
        "let projection = dataset.schema().project(&{})?;",
        names(&or_all(table, &op.columns))
    )];
    let (source, projection) = match op.fragment {
        Some(fragment) => {
            let position = format!("{fragment} % dataset.count_fragments()");
            lines.push(format!(
                "let fragment = dataset.get_fragments().remove({});\n\
                 let count = fragment.count_rows(None).await? as u32;\n\
                 let offsets: &[u32] = &{};\n\
                 let positions: Vec<_> = offsets.iter().map(|at| (count - 1).min(*at)).collect();",
                if fragment == 0 { "0" } else { &position },
                numbers(op.offsets.iter().map(u32::to_string).collect())
            ));
            ("fragment", "&projection")
        }
        None => {
            let positions = op.positions(table.rows.len());
            lines.push(format!(
                "let count = dataset.count_rows(None).await? as u64;\n\
                 let positions: Vec<u64> = vec!{};",
                numbers(positions.iter().map(usize::to_string).collect())
            ));
            ("dataset", "projection.clone()")
        }
    };
    // A scan returns nested fields in another shape, so there the order comes from a take.
    lines.push(match op.columns.iter().any(|it| it.is_nested()) {
        true => {
            let all = answer::takeable(step, op)?;
            format!(
                "let actual = {source}.take(&Vec::from_iter(0..count), {projection}).await?;\n\
                 {}\nlet whole = rows(&actual);",
                among_rows(&all.schema, &all.rows)?
            )
        }
        false => format!(
            "let whole = rows(&{source}.scan(){}{ALL}.await?);",
            project(&op.columns).unwrap_or_default()
        ),
    });
    lines.push(format!(
        "assert_eq!(whole.len(), count as usize);\n\
         let actual = {source}.take(&positions, {projection}).await?;\n\
         let expected: Vec<_> = positions.iter().map(|at| &*whole[*at as usize]).collect();\n\
         assert_eq!(rows(&actual), expected);"
    ));
    Ok(lines.join("\n"))
}

pub fn prefilter(step: &Step) -> Option<String> {
    step.op.filter().map(|_| ".prefilter(true)".to_owned())
}

/// Leaves out the column that a search adds after the table's own.
pub fn without_score(step: &Step) -> String {
    let columns = (0..step.before.schema.len()).collect_vec();
    format!("let actual = actual.project(&{columns:?})?;")
}

pub fn partition(step: &Step, op: &Partition) -> Result<String, Misfit> {
    let table = &*step.before;
    let parts = op.parts();
    let filters = parts
        .iter()
        .map(|it| Ok(text(&predicate(it, &table.schema, "")?)));
    let filters: Vec<_> = filters.collect::<Result<_, Misfit>>()?;
    let part = |variable, use_index| {
        let switch = format!(".use_scalar_index({use_index})");
        let calls = [".filter(filter)?", &switch, ALL];
        scanning_all(step, variable, calls.map(|it| Some(it.to_owned())).into())
    };
    let body = format!(
        "{}\n{}\nassert_eq!(rows(&part), rows(&unindexed), \"{{filter}}\");\nparts.push(part);",
        part("part", true),
        part("unindexed", false)
    );
    Ok(format!(
        "let filters = {};\n{}",
        group("[", filters, "]"),
        joined(
            "filter in filters",
            &body,
            &same_rows(&table.schema, &table.rows)?
        )
    ))
}

pub fn paging(step: &Step, op: &Paging) -> Result<String, Misfit> {
    let table = &*step.before;
    let right = passing(table, op.filter.as_ref()).cloned().collect_vec();
    let (size, offsets) = op.pages(right.len());
    let limit = format!(".limit(Some({size}), Some(offset))?");
    let calls = vec![Some(limit), index_switch(step), Some(ALL.to_owned())];
    let body = format!("{}\nparts.push(page);", scanning(step, "page", calls)?);
    let each = format!("offset in {offsets:?}");
    Ok(either_way(
        step,
        joined(&each, &body, &same_rows(&table.schema, &right)?),
    ))
}

/// A loop whose body adds to `parts`, which are then `actual`.
fn joined(each: &str, body: &str, then: &str) -> String {
    format!(
        "let mut parts = Vec::new();\nfor {each} {{\n{}\n}}\n\
         let actual = concat_batches(&parts[0].schema(), &parts)?;\n{then}",
        indent(body)
    )
}
