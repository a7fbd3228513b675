// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions. The script finds Lance's numbers itself, by scans.

use lance_fuzz_model::ops::read::lineage::{Change, NumberTest, System, changed, positions};
use lance_fuzz_model::ops::read::projection::or_all;

use super::{ask, columns, either_way, filter, index_switch, scanning};
use crate::python::prelude::*;

/// An expression for the rows as text.
fn as_text(table: &Table, rows: &[Row]) -> Code {
    Ok(match rows {
        [] => "[]".to_owned(),
        _ => format!("rows({})", literal(&table.schema, rows)?),
    })
}

/// Binds `past` to a scan of that table, with these arguments.
fn scanning_past(step: &Step, past: &Table, arguments: &str) -> String {
    let checkout = format!(".checkout_version({})", version(past.commit));
    let checkout = only_if(past.commit != step.before.commit, checkout);
    format!("past = ds{checkout}.to_table({arguments})")
}

/// Binds `past` to all of that table, with its row ids.
fn whole_past(step: &Step, past: &Table) -> String {
    let blobs = only_if(past.has_blobs(), BLOBS_AS_BYTES);
    scanning_past(step, past, &pieces!["with_row_id=True", blobs].join(", "))
}

/// Binds `numbers` to what a system column had in some rows of an earlier table.
fn picking(step: &Context, back: u32, column: System, offsets: &[u32]) -> String {
    step.options.handled("back");
    let past = step.model.past(back);
    let scan = scanning_past(step, &past, &format!("[\"{column}\"]"));
    let positions = list(positions(offsets, past.rows.len()));
    format!("{scan}\nnumbers = [past[0][i].as_py() for i in {positions}]")
}

impl ToPython for Lineage {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("back");
        let past = step.model.past(self.back);
        let right = answer::lineage(step, self, &past);
        let mut then = "\nassert_ids(actual, expected, past, origins)".to_owned();
        for (column, runs) in &right.versions {
            let run = |(count, first, last): &(_, _, _)| format!("({count}, {first}, {last})");
            let arguments = format!("actual, \"{column}\", expected");
            then += &call!("\nassert_versions", arguments, list(runs.iter().map(run)));
        }
        let columns = columns(&answer::all_with(&System::LINEAGE));
        Ok(lines![
            whole_past(step, &past),
            format!("expected = {}", as_text(&step.before, &right.rows)?),
            format!("origins = {}", as_text(&past, &right.origins)?),
            ask(step, "to_table", pieces![columns], &then)?,
        ])
    }
}

impl ToPython for TakeRows {
    fn code(&self, step: &Context) -> Code {
        Ok(lines![
            picking(step, self.back, System::RowId, &self.offsets),
            format!("columns = {}", texts(&or_all(&step.before, &self.columns))),
            "live = dict(numbered(ds.to_table(columns, with_row_id=True), \"_rowid\"))",
            "actual = ds._take_rows(numbers, columns)",
            "assert rows(actual) == [live[n] for n in numbers if n in live], rows(actual)",
        ])
    }
}

impl ToPython for Delta {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("back");
        let [begin, end] = step.model.range(self);
        let (first, last) = (version(begin.commit), version(end.commit));
        let range = match self.back {
            0 => first,
            _ => format!("begin_version={first}, end_version={last}"),
        };
        let found = match self.rows {
            Change::Upserted => return refuse("pylance has no get_upserted_rows"),
            Change::Deleted => lines![
                "ids = delta.get_deleted_row_ids().read_all()[0].to_pylist()",
                whole_past(step, &begin),
                "known = dict(numbered(past, \"_rowid\"))",
                "found = Counter(known.get(n) for n in ids)",
            ],
            change => lines![
                format!("actual = delta.get_{change}_rows().read_all()"),
                "found = Counter(row for _, row in numbered(actual, \"_rowid\"))",
            ],
        };
        let right = changed(&step.before, [&begin, &end], self.rows);
        let source = answer::delta_source(step, self);
        let assertion = match right.perhaps.is_empty() {
            true => "assert found == expected, found".to_owned(),
            false => lines![
                format!("optional = Counter({})", as_text(&source, &right.perhaps)?),
                "assert not expected - found and not found - expected - optional, found",
            ],
        };
        let expected = format!("expected = Counter({})", as_text(&source, &right.surely)?);
        let delta = format!("delta = ds.delta({range})");
        Ok(lines![delta, found, expected, assertion])
    }
}

impl ToPython for SystemColumnFilter {
    fn code(&self, step: &Context) -> Code {
        let passes = match self.test {
            NumberTest::In => "n in numbers",
            NumberTest::NotIn => "n not in numbers",
            NumberTest::AtLeast => "n >= numbers[0]",
            NumberTest::Below => "n < numbers[0]",
        };
        let test = format!("f\"{}\"", self.sql("{str(numbers)[1:-1]}", "{numbers[0]}"));
        let rest = step.filter()?.map(|sql| text(&format!(" AND ({sql})")));
        let (columns, column) = (columns(&answer::all_with(&[self.column])), self.column);
        let unindexed = pieces![columns, filter(step)?, "use_scalar_index=False"];
        let filtered = pieces!["filter=test", index_switch(step)];
        let asked = lines![
            scanning(step, "actual = ds.to_table", filtered),
            "assert sorted(rows(actual)) == expected, (test, rows(actual))",
        ];
        let numbered = format!("numbered(whole, \"{column}\")");
        Ok(lines![
            picking(step, self.back, self.source(), &self.offsets),
            scanning(step, "whole = ds.to_table", unindexed),
            format!("expected = sorted(row for n, row in {numbered} if {passes})"),
            format!("test = {}", pieces![test, rest].join(" + ")),
            either_way(step, asked),
        ])
    }
}
