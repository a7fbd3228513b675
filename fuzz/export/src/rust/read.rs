// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads, each with the assertion of its answer.

use itertools::Itertools;
use lance_fuzz_model::check::read::passing;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::Name;

use super::rows::{among_rows, same_rows};
use super::text;
use crate::answer::{self, Page};
use crate::layout::{group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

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
    let calls = [filter].into_iter().chain(calls).flatten();
    let calls = calls.map(|it| format!("\n    {it}")).join("");
    Ok(format!(
        "let {variable} = dataset\n    .scan(){calls}\n    .await?;"
    ))
}

/// Binds `actual`, then runs `then`, with and without indices if need be.
pub fn ask(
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

pub fn prefilter(step: &Step) -> Option<String> {
    step.op.filter().map(|_| ".prefilter(true)".to_owned())
}

/// Leaves out the column that a search adds after the table's own.
pub fn without_score(step: &Step) -> String {
    let columns = (0..step.before.schema.len()).collect_vec();
    format!("let actual = actual.project(&{columns:?})?;")
}

pub fn sql(_: &Step, _: &Sql) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn partition(_: &Step, _: &Partition) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn paging(_: &Step, _: &Paging) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
