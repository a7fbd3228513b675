// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions. The script finds Lance's numbers itself, by scans.

use lance_fuzz_model::check::lineage::changed;
use lance_fuzz_model::check::read::or_all;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::lineage::{
    Address, Change, Delta, Lineage, NumberTest, System, TakeRows, positions,
};
use lance_fuzz_model::release;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::value::Row;

use super::blob::AS_BYTES;
use super::read::{ask, either_way, filter, index_switch, scanning};
use super::rows::literal;
use super::{text, texts};
use crate::answer;
use crate::layout::{call, group};
use crate::plan::{Step, version};

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[
    ("numbered", NUMBERED),
    ("assert_ids", ASSERT_IDS),
    ("assert_versions", ASSERT_VERSIONS),
];

const NUMBERED: &str = r#"def numbered(table, column):
    """Each row's number in a system column, and its own cells as text."""
    own = [name for name in table.column_names if not name.startswith("_row")]
    return list(zip(table[column].to_pylist(), rows(table.select(own))))"#;

const ASSERT_IDS: &str = r#"def assert_ids(actual, expected, past, origins):
    """The first rows have the ids of their origins. The others have new ones."""
    known, actual = dict(numbered(past, "_rowid")), numbered(actual, "_rowid")
    assert len(dict(actual)) == len(actual), "rows share an id"
    found = Counter((row, known.get(number)) for number, row in actual)
    assert found == Counter(zip(expected, origins + [None] * len(expected))), found"#;

const ASSERT_VERSIONS: &str = r#"def assert_versions(actual, column, expected, runs):
    """Each run is a number of the expected rows, and their first and last version."""
    spans = [(first, last) for count, first, last in runs for _ in range(count)]
    allowed = {}
    for row, span in sorted(zip(expected, spans), key=lambda pair: pair[1][1]):
        allowed.setdefault(row, []).append(span)
    for version, row in sorted(numbered(actual, column)):
        fit = next((it for it in allowed[row] if it[0] <= version <= it[1]), None)
        assert fit, (column, version, row)
        allowed[row].remove(fit)"#;

/// An expression for the rows as text.
fn as_text(table: &Table, rows: &[Row]) -> Result<String, Misfit> {
    Ok(match rows {
        [] => "[]".to_owned(),
        _ => format!("rows({})", literal(&table.schema, rows)?),
    })
}

/// Binds `past` to a scan of that table, with these arguments.
fn scanning_past(step: &Step, past: &Table, arguments: &str) -> String {
    match past.tick == step.before.tick {
        true => format!("past = ds.to_table({arguments})"),
        false => format!(
            "past = ds.checkout_version({}).to_table({arguments})",
            version(past.tick)
        ),
    }
}

/// Binds `past` to all of that table, with its row ids.
fn whole_past(step: &Step, past: &Table) -> String {
    match past.has_blobs() {
        true => scanning_past(step, past, &format!("with_row_id=True, {AS_BYTES}")),
        false => scanning_past(step, past, "with_row_id=True"),
    }
}

/// Binds `numbers` to what a system column had in some rows of an earlier table.
fn picking(step: &Step, back: u32, column: System, offsets: &[u32]) -> String {
    let past = step.model.past(back);
    let positions = positions(offsets, past.rows.len());
    format!(
        "{}\nnumbers = [past[0][i].as_py() for i in {}]",
        scanning_past(step, &past, &format!("[\"{column}\"]")),
        group("[", positions.iter().map(usize::to_string), "]")
    )
}

fn all_with(columns: &[System]) -> Option<String> {
    let columns = columns.iter().map(|it| format!("\"{it}\""));
    let all = ["\"*\"".to_owned()].into_iter().chain(columns);
    Some(group("columns=[", all, "]"))
}

pub fn lineage(step: &Step, op: &Lineage) -> Result<String, Misfit> {
    let past = step.model.past(op.back);
    let right = answer::lineage(step, op, &past);
    let mut assertions = "\nassert_ids(actual, expected, past, origins)".to_owned();
    for (column, runs) in &right.versions {
        let run = |(count, first, last): &(_, _, _)| format!("({count}, {first}, {last})");
        let arguments = [
            format!("actual, \"{column}\", expected"),
            group("[", runs.iter().map(run), "]"),
        ];
        assertions.push_str(&call("\nassert_versions", arguments));
    }
    let arguments = vec![all_with(&System::LINEAGE)];
    Ok(format!(
        "{}\nexpected = {}\norigins = {}\n{}",
        whole_past(step, &past),
        as_text(&step.before, &right.rows)?,
        as_text(&past, &right.origins)?,
        ask(step, "to_table", arguments, &assertions)?
    ))
}

pub fn take_rows(step: &Step, op: &TakeRows) -> Result<String, Misfit> {
    let columns = or_all(&step.before, &op.columns);
    Ok(format!(
        "{}\ncolumns = {}\n\
         live = dict(numbered(ds.to_table(columns, with_row_id=True), \"_rowid\"))\n\
         actual = ds._take_rows(numbers, columns)\n\
         assert rows(actual) == [live[n] for n in numbers if n in live], rows(actual)",
        picking(step, op.back, System::RowId, &op.offsets),
        texts(columns.iter().map(|it| &**it))
    ))
}

pub fn delta(step: &Step, op: &Delta) -> Result<String, Misfit> {
    let [begin, end] = step.model.range(op);
    let (first, last) = (version(begin.tick), version(end.tick));
    let range = match op.back {
        0 => first,
        _ => format!("begin_version={first}, end_version={last}"),
    };
    let (owner, found) = match op.rows {
        Change::Upserted => return Err(Misfit("pylance has no get_upserted_rows".to_owned())),
        Change::Deleted => (
            &begin,
            format!(
                "ids = delta.get_deleted_row_ids().read_all()[0].to_pylist()\n{}\n\
                 known = dict(numbered(past, \"_rowid\"))\nfound = Counter(known.get(n) for n in ids)",
                whole_past(step, &begin)
            ),
        ),
        change => (
            release::delta_source(&step.before, &end),
            format!(
                "actual = delta.get_{change}_rows().read_all()\n\
                 found = Counter(row for _, row in numbered(actual, \"_rowid\"))"
            ),
        ),
    };
    let right = changed(&step.before, [&begin, &end], op.rows);
    let assertion = match right.perhaps.is_empty() {
        true => "assert found == expected, found".to_owned(),
        false => format!(
            "optional = Counter({})\n\
             assert not expected - found and not found - expected - optional, found",
            as_text(owner, &right.perhaps)?
        ),
    };
    Ok(format!(
        "delta = ds.delta({range})\n{found}\nexpected = Counter({})\n{assertion}",
        as_text(owner, &right.surely)?
    ))
}

pub fn address(step: &Step, op: &Address) -> Result<String, Misfit> {
    let holds = match op.test {
        NumberTest::In => "n in numbers",
        NumberTest::NotIn => "n not in numbers",
        NumberTest::AtLeast => "n >= numbers[0]",
        NumberTest::Below => "n < numbers[0]",
    };
    let test = op.sql("{str(numbers)[1:-1]}", "{numbers[0]}");
    let rest = step.filter()?.map(|it| text(&format!(" AND ({it})")));
    let rest = rest.map(|it| format!(" + {it}")).unwrap_or_default();
    let unindexed = vec![
        all_with(&[op.column]),
        filter(step)?,
        Some("use_scalar_index=False".to_owned()),
    ];
    let filtered = vec![Some("filter=test".to_owned()), index_switch(step)];
    let asked = format!(
        "{}\nassert sorted(rows(actual)) == expected, (test, rows(actual))",
        scanning(step, "actual = ds.to_table", filtered)
    );
    Ok(format!(
        "{}\n{}\nexpected = sorted(row for n, row in numbered(whole, \"{}\") if {holds})\n\
         test = f\"{test}\"{rest}\n{}",
        picking(step, op.back, op.source(), &op.offsets),
        scanning(step, "whole = ds.to_table", unindexed),
        op.column,
        either_way(step, asked)
    ))
}
