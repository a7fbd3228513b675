// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions. The test finds Lance's numbers itself, by scans.

use lance_fuzz_model::ops::read::lineage::{Change, NumberTest, System, changed, positions};
use lance_fuzz_model::ops::read::projection::or_all;

use super::{INTO_BATCH, ask, either_way, filtered, index_switch, project, scanning};
use crate::rust::prelude::*;

/// An expression for the rows as text.
fn as_text(table: &Table, rows: &[Row]) -> Code {
    Ok(match rows {
        [] => "Vec::<String>::new()".to_owned(),
        _ => format!("rows(&{})", literal(&table.schema, rows)?),
    })
}

/// Binds `past` to a scan of that table, with these calls.
fn scanning_past(step: &Step, past: &Table, calls: String) -> String {
    let checkout = format!(".checkout_version({}).await?", version(past.commit));
    let checkout = only_if(past.commit != step.before.commit, checkout);
    let start = format!("let past = dataset{checkout}");
    chained!(start, ".scan()", calls, INTO_BATCH, ".await?;")
}

/// Binds `past` to all of that table, with its row ids.
fn whole_past(step: &Step, past: &Table) -> String {
    let blobs = only_if(past.has_blobs(), BLOBS_AS_BYTES);
    scanning_past(step, past, format!(".with_row_id(){blobs}"))
}

/// Binds `numbers` to what a system column had in some rows of an earlier table.
fn picking(step: &Context, back: u32, column: System, offsets: &[u32]) -> String {
    step.options.handled("back");
    let past = step.model.past(back);
    let positions = list(positions(offsets, past.rows.len()));
    lines![
        scanning_past(step, &past, format!(".project(&[\"{column}\"])?")),
        "let all = past.column(0).as_primitive::<UInt64Type>();",
        format!("let numbers: Vec<u64> = {positions}.map(|at: usize| all.value(at)).to_vec();"),
    ]
}

impl ToRust for Lineage {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("back");
        let past = step.model.past(self.back);
        let right = answer::lineage(step, self, &past);
        let mut then = "assert_ids(&actual, &expected, &past, &origins);".to_owned();
        for (column, runs) in &right.versions {
            let run = |(count, first, last): &(_, _, _)| format!("({count}, {first}..={last})");
            let arguments = format!("&actual, \"{column}\", &expected");
            let runs = group("&[", runs.iter().map(run), "]");
            then += &format!("\n{};", call!("assert_versions", arguments, runs));
        }
        let columns = project(&answer::all_with(&System::LINEAGE));
        Ok(lines![
            whole_past(step, &past),
            format!("let expected = {};", as_text(&step.before, &right.rows)?),
            format!("let origins = {};", as_text(&past, &right.origins)?),
            ask(step, vec![columns], &then)?,
        ])
    }
}

impl ToRust for TakeRows {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let project = project(&or_all(&step.before, &self.columns));
        Ok(lines![
            picking(step, self.back, System::RowId, &self.offsets),
            format!("let whole = dataset.scan(){project}.with_row_id(){INTO_BATCH}.await?;"),
            "let live: HashMap<_, _> = numbered(&whole, \"_rowid\").into_iter().collect();",
            "let expected: Vec<_> = numbers.iter().filter_map(|id| live.get(id).cloned()).collect();",
            format!("let actual = dataset.take_rows(&numbers, dataset.schema(){project}).await?;"),
            "assert_eq!(rows(&actual), expected);",
        ])
    }
}

impl ToRust for Delta {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("back");
        let [begin, end] = step.model.range(self);
        let (first, last) = (version(begin.commit), version(end.commit));
        let range = match self.back {
            0 => format!("compared_against_version({first})"),
            _ => format!("with_begin_version({first}).with_end_version({last})"),
        };
        let known = "let known: HashMap<_, _> = numbered(&past, \"_rowid\").into_iter().collect();";
        let (change, is_deleted) = (self.rows, self.rows == Change::Deleted);
        let (what, row) = match is_deleted {
            true => ("row_ids", "|(id, _)| known[&id].clone()"),
            false => ("rows", "|(_, row)| row"),
        };
        let stream = format!("delta.get_{change}_{what}().await?");
        let right = changed(&step.before, [&begin, &end], self.rows);
        let source = answer::delta_source(step, self);
        let assertion = match right.perhaps.is_empty() {
            true => "assert_eq!(sorted(actual), sorted(expected));".to_owned(),
            false => lines![
                format!("let optional = {};", as_text(&source, &right.perhaps)?),
                "assert_among(&actual, &[&*expected, &optional].concat(), \"unexpected row\");",
                "assert_among(&expected, &actual, \"missing row\");",
            ],
        };
        Ok(lines![
            format!("let delta = dataset.delta().{range}.build()?;"),
            format!("let batches: Vec<_> = {stream}.try_collect().await?;"),
            "let found = batches.iter().flat_map(|batch| numbered(batch, \"_rowid\"));",
            only_if(is_deleted, lines![whole_past(step, &begin), known]),
            format!("let actual: Vec<_> = found.map({row}).collect();"),
            format!("let expected = {};", as_text(&source, &right.surely)?),
            assertion,
        ])
    }
}

impl ToRust for SystemColumnFilter {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let all = "numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(\", \")";
        let (passes, literals) = match self.test {
            NumberTest::In => ("numbers.contains(number)", all),
            NumberTest::NotIn => ("!numbers.contains(number)", all),
            NumberTest::AtLeast => ("*number >= numbers[0]", "numbers[0]"),
            NumberTest::Below => ("*number < numbers[0]", "numbers[0]"),
        };
        let rest = step.filter()?.as_deref().map(text);
        let test = text(&[self.sql("{}", "{}"), only_if(rest.is_some(), " AND ({})")].concat());
        let columns = project(&answer::all_with(&[self.column]));
        let calls = pieces![".filter(&test)?", index_switch(step), INTO_BATCH];
        let assertion = "assert_eq!(sorted(rows(&actual)), expected, \"{test}\");";
        let numbered = format!("numbered(&whole, \"{}\").into_iter()", self.column);
        Ok(lines![
            picking(step, self.back, self.source(), &self.offsets),
            filtered(step, "whole", pieces![columns, ".use_scalar_index(false)"])?,
            format!("let passing = {numbered}.filter(|(number, _)| {passes});"),
            "let expected = sorted(passing.map(|(_, row)| row).collect());",
            format!("let test = {};", call!("format!", test, literals, rest)),
            either_way(step, lines![scanning(step, "actual", calls), assertion]),
        ])
    }
}
