// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads and searches, each with the assertion of its answer.

use lance_fuzz_model::check::read::passing;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Scan, Take};
use lance_fuzz_model::op::search::{Match, Nearest};
use lance_fuzz_model::types::{Field, Name};
use lance_fuzz_model::value::Row;

use super::{arrow, keyword, table, text, texts};
use crate::answer::{self, Page};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// Asserts that `actual` holds these rows, in any order.
pub fn same_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    if rows.is_empty() {
        return Ok("assert actual.num_rows == 0, rows(actual)".to_owned());
    }
    Ok(format!(
        "expected = {}\nassert sorted(rows(actual)) == sorted(rows(expected)), rows(actual)",
        literal(fields, rows)?
    ))
}

fn among_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    Ok(format!(
        "allowed = {}\nassert not Counter(rows(actual)) - Counter(rows(allowed)), rows(actual)",
        literal(fields, rows)?
    ))
}

/// Rows compare by value, so an expected table needs no dictionary and no required column.
fn literal(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    let plain = |it: &Field| Field::new(&it.name, it.ty.plain().clone());
    arrow::table(&fields.iter().map(plain).collect::<Vec<_>>(), rows)
}

fn columns(names: &[Name]) -> Option<String> {
    keyword(
        "columns",
        (!names.is_empty()).then(|| texts(names.iter().map(|it| &**it))),
    )
}

fn filter(step: &Step) -> Result<Option<String>, Misfit> {
    Ok(keyword("filter", step.filter()?.as_deref().map(text)))
}

/// Calls `method` with the step's filter, then runs `then`, with and without indices if need be.
fn ask(step: &Step, method: &str, more: Vec<Option<String>>, then: &str) -> Result<String, Misfit> {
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

pub fn take(step: &Step, op: &Take) -> String {
    let positions = op.positions(step.before.rows.len());
    let positions = group("[", positions.iter().map(usize::to_string), "]");
    format!(
        "positions = {positions}\n{}\nscanned = rows({})\n\
         assert rows(actual) == [scanned[i] for i in positions], rows(actual)",
        call(
            "actual = ds.take",
            ["positions".to_owned()]
                .into_iter()
                .chain(columns(&op.columns))
        ),
        call("ds.to_table", columns(&op.columns)),
    )
}

fn prefilter(step: &Step) -> Option<String> {
    keyword("prefilter", step.op.filter().map(|_| "True"))
}

pub fn nearest(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    let table = &*step.before;
    let right = answer::nearest(table, op)?;
    let partitions = table.indices_on(&op.column).map(|it| it.partitions).max();
    let query = [
        Some(format!("\"column\": {}", text(&op.column))),
        Some(format!("\"q\": {:?}", op.query)),
        Some(format!("\"k\": {}", op.k)),
        Some(format!("\"metric\": {}", table::metric(op.metric))),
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

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let operator = keyword("operator", op.all.then_some("FullTextOperator.AND"));
    let query = [text(&op.words), text(&op.column)]
        .into_iter()
        .chain(operator);
    let rows = answer::text_match(&step.before, op)?;
    let then = format!(
        ".drop_columns(\"_score\")\n{}",
        same_rows(&step.before.schema, &rows)?
    );
    let query = call("full_text_query=MatchQuery", query);
    ask(step, "to_table", vec![Some(query), prefilter(step)], &then)
}
