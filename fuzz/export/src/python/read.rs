// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads, each with the assertion of its answer.

use lance_fuzz_model::check::read::passing;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Paging, Partition, Scan, Sql, Take};
use lance_fuzz_model::types::Name;

use super::rows::{among_rows, same_rows};
use super::{keyword, text, texts};
use crate::answer::{self, Page};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn columns(names: &[Name]) -> Option<String> {
    keyword(
        "columns",
        (!names.is_empty()).then(|| texts(names.iter().map(|it| &**it))),
    )
}

pub fn filter(step: &Step) -> Result<Option<String>, Misfit> {
    Ok(keyword("filter", step.filter()?.as_deref().map(text)))
}

/// Calls `method` with the step's filter, then runs `then`, with and without indices if need be.
pub fn ask(
    step: &Step,
    method: &str,
    more: Vec<Option<String>>,
    then: &str,
) -> Result<String, Misfit> {
    let switch = keyword(
        "use_scalar_index",
        step.is_asked_twice.then_some("use_index"),
    );
    let arguments = more.into_iter().chain([filter(step)?, switch]).flatten();
    let code = format!(
        "{}{then}",
        call(&format!("actual = ds.{method}"), arguments)
    );
    Ok(match step.is_asked_twice {
        true => format!("for use_index in (False, True):\n{}", indent(&code)),
        false => code,
    })
}

pub fn scan(step: &Step, op: &Scan) -> Result<String, Misfit> {
    let (all, page) = answer::scan(step, op)?;
    let assertion = match page {
        Page::Whole => same_rows(&all.schema, &all.rows)?,
        Page::Any(count) => format!(
            "assert actual.num_rows == {count}, rows(actual)\n{}",
            among_rows(&all.schema, &all.rows)?
        ),
        Page::Slice(start, end) => {
            let unindexed = filter(step)?.map(|it| format!("{it}, use_scalar_index=False"));
            format!(
                "{}\nassert whole.num_rows == {}, rows(whole)\n\
                 assert rows(actual) == rows(whole)[{start}:{end}], rows(actual)",
                call(
                    "whole = ds.to_table",
                    columns(&op.columns).into_iter().chain(unindexed)
                ),
                all.rows.len()
            )
        }
    };
    let arguments = vec![
        columns(&op.columns),
        keyword("limit", op.limit),
        keyword("offset", op.offset),
    ];
    ask(step, "to_table", arguments, &format!("\n{assertion}"))
}

pub fn count(step: &Step, op: &Count) -> Result<String, Misfit> {
    let right = passing(&step.before, op.filter.as_ref()).count();
    let assertion = format!("\nassert actual == {right}, actual");
    if !step.is_asked_twice {
        return ask(step, "count_rows", Vec::new(), &assertion);
    }
    let only_ids = vec![Some("columns=[], with_row_id=True".to_owned())];
    ask(
        step,
        "scanner",
        only_ids,
        &format!(".count_rows(){assertion}"),
    )
}

pub fn take(step: &Step, op: &Take) -> Result<String, Misfit> {
    let positions = op.positions(step.before.rows.len());
    let positions = group("[", positions.iter().map(usize::to_string), "]");
    Ok(format!(
        "positions = {positions}\n{}\nscanned = rows({})\n\
         assert rows(actual) == [scanned[i] for i in positions], rows(actual)",
        call(
            "actual = ds.take",
            ["positions".to_owned()]
                .into_iter()
                .chain(columns(&op.columns))
        ),
        call("ds.to_table", columns(&op.columns)),
    ))
}

pub fn prefilter(step: &Step) -> Option<String> {
    keyword("prefilter", step.op.filter().map(|_| "True"))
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
