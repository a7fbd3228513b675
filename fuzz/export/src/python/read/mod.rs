// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads, each with the assertion of its answer.

mod sql;
mod tuning;

use lance_fuzz_model::check::read::passing;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Count, Paging, Partition, Scan, Take};
use lance_fuzz_model::sql::predicate;
use lance_fuzz_model::types::Name;

pub use self::sql::sql;
use super::rows::{among_rows, same_rows};
use super::{keyword, text, texts};
use crate::answer::{self, Page};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] =
    &[("ColumnOrdering", "from lance.dataset import ColumnOrdering")];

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
    let more = [more, vec![filter(step)?, index_switch(step)]].concat();
    let mut code = format!(
        "{}{then}",
        scanning(step, &format!("actual = ds.{method}"), more)
    );
    if step.is_explained {
        code.push_str(&format!(
            "\n{}.explain_plan(True)",
            call("ds.scanner", filter(step)?)
        ));
    }
    Ok(either_way(step, code))
}

/// A call that scans, and returns blobs as their bytes.
pub fn scanning(step: &Step, function: &str, arguments: Vec<Option<String>>) -> String {
    let has_blobs = step.before.has_blobs() && !function.ends_with("count_rows");
    let blobs = keyword("blob_handling", has_blobs.then_some("\"all_binary\""));
    call(function, arguments.into_iter().flatten().chain(blobs))
}

pub fn index_switch(step: &Step) -> Option<String> {
    keyword(
        "use_scalar_index",
        step.is_asked_twice.then_some("use_index"),
    )
}

/// The code once, or without indices and then with them.
pub fn either_way(step: &Step, code: String) -> String {
    match step.is_asked_twice {
        true => format!("for use_index in (False, True):\n{}", indent(&code)),
        false => code,
    }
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
                scanning(
                    step,
                    "whole = ds.to_table",
                    vec![columns(&op.columns), unindexed]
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
    let code = tuning::ask(step, &op.tuning, arguments, &assertion)?;
    Ok(tuning::with_caches(step, &op.tuning, code))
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
    let table = &*step.before;
    let (source, positions) = match op.fragment {
        Some(fragment) => (
            "fragment",
            format!(
                "fragments = ds.get_fragments()\nfragment = fragments[{fragment} % len(fragments)]\n\
                 positions = [min(i, fragment.count_rows() - 1) for i in {}]",
                group("[", op.offsets.iter().map(u32::to_string), "]")
            ),
        ),
        None => {
            let positions = op.positions(table.rows.len());
            let positions = positions.iter().map(usize::to_string);
            ("ds", group("positions = [", positions, "]"))
        }
    };
    let take = |positions: &str| {
        let arguments = [positions.to_owned()]
            .into_iter()
            .chain(columns(&op.columns));
        call(&format!("actual = {source}.take"), arguments)
    };
    // A scan returns nested fields in another shape, so there the order comes from a take.
    let whole = match op.columns.iter().any(|it| it.is_nested()) {
        true => {
            let all = answer::takeable(step, op)?;
            format!(
                "{}\n{}\nwhole = rows(actual)",
                take(&format!("list(range({source}.count_rows()))")),
                among_rows(&all.schema, &all.rows)?
            )
        }
        false => {
            let scan = call(&format!("{source}.to_table"), columns(&op.columns));
            format!("whole = rows({scan})")
        }
    };
    Ok(format!(
        "{positions}\n{whole}\n{}\n\
         assert rows(actual) == [whole[i] for i in positions], rows(actual)",
        take("positions")
    ))
}

pub fn prefilter(step: &Step) -> Option<String> {
    keyword("prefilter", step.op.filter().map(|_| "True"))
}

pub fn partition(step: &Step, op: &Partition) -> Result<String, Misfit> {
    let table = &*step.before;
    let parts = op.parts();
    let filters = parts
        .iter()
        .map(|it| Ok(text(&predicate(it, &table.schema, "")?)));
    let filters: Vec<_> = filters.collect::<Result<_, Misfit>>()?;
    let part = |variable, more: &str| {
        let arguments = vec![Some(format!("filter=test{more}"))];
        scanning(step, &format!("{variable} = ds.to_table"), arguments)
    };
    let body = format!(
        "{}\n{}\nassert rows(part) == rows(unindexed), test\nparts.append(part)",
        part("part", ""),
        part("unindexed", ", use_scalar_index=False")
    );
    Ok(format!(
        "{}\n{}",
        group("tests = [", filters, "]"),
        joined(
            "test in tests",
            &body,
            &same_rows(&table.schema, &table.rows)?
        )
    ))
}

pub fn paging(step: &Step, op: &Paging) -> Result<String, Misfit> {
    let table = &*step.before;
    let right: Vec<_> = passing(table, op.filter.as_ref()).cloned().collect();
    let (size, offsets) = op.pages(right.len());
    let limit = Some(format!("limit={size}, offset=offset"));
    let arguments = vec![filter(step)?, limit, index_switch(step)];
    let body = format!(
        "{}\nparts.append(page)",
        scanning(step, "page = ds.to_table", arguments)
    );
    let each = format!("offset in {offsets:?}");
    Ok(either_way(
        step,
        joined(&each, &body, &same_rows(&table.schema, &right)?),
    ))
}

/// A loop whose body adds to `parts`, which are then `actual`.
fn joined(each: &str, body: &str, then: &str) -> String {
    format!(
        "parts = []\nfor {each}:\n{}\nactual = pa.concat_tables(parts)\n{then}",
        indent(body)
    )
}
