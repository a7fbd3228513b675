// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions. The test finds Lance's numbers itself, by scans.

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
use super::read::{ALL, ask, either_way, index_switch, names, scanning, scanning_all};
use super::rows::literal;
use super::text;
use crate::answer;
use crate::layout::{call, group};
use crate::plan::{Step, version};

pub const IMPORTS: &[(&str, &str)] = &[("std::ops", "RangeInclusive")];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[
    ("numbered", NUMBERED),
    ("assert_ids", ASSERT_IDS),
    ("assert_versions", ASSERT_VERSIONS),
];

const NUMBERED: &str = r#"/// Each row's number in a system column, and its own cells as text.
fn numbered(batch: &RecordBatch, column: &str) -> Vec<(u64, String)> {
    let is_own = |at: &usize| !batch.schema().field(*at).name().starts_with("_row");
    let own: Vec<_> = (0..batch.num_columns()).filter(is_own).collect();
    let numbers = batch[column].as_primitive::<UInt64Type>().values().to_vec();
    numbers.into_iter().zip(rows(&batch.project(&own).unwrap())).collect()
}"#;

const ASSERT_IDS: &str = r#"/// The first rows have the ids of their origins in the past. The others have new ones.
fn assert_ids(actual: &RecordBatch, expected: &[String], past: &RecordBatch, origins: &[String]) {
    let known: HashMap<_, _> = numbered(past, "_rowid").into_iter().collect();
    let actual = numbered(actual, "_rowid");
    let ids: BTreeSet<_> = actual.iter().map(|it| it.0).collect();
    assert_eq!(ids.len(), actual.len(), "rows share an id");
    let tell = |row: &String, origin: Option<&String>| format!("{row}, with the id of {origin:?}");
    let actual = actual.iter().map(|(id, row)| tell(row, known.get(id)));
    let expected = expected.iter().enumerate().map(|(at, row)| tell(row, origins.get(at)));
    assert_eq!(sorted(actual.collect()), sorted(expected.collect()));
}"#;

const ASSERT_VERSIONS: &str = r#"/// Each run is a number of the expected rows, and the versions that they may have.
fn assert_versions(
    actual: &RecordBatch,
    column: &str,
    expected: &[String],
    runs: &[(usize, RangeInclusive<u64>)],
) {
    let ranges = runs.iter().flat_map(|(count, range)| vec![range; *count]);
    let mut allowed: Vec<_> = expected.iter().zip(ranges).collect();
    allowed.sort_by_key(|it| *it.1.end());
    let mut actual = numbered(actual, column);
    actual.sort_by_key(|it| it.0);
    for (version, row) in actual {
        let at = allowed.iter().position(|it| *it.0 == row && it.1.contains(&version));
        allowed.remove(at.unwrap_or_else(|| panic!("{column} is {version} in the row {row}")));
    }
}"#;

/// An expression for the rows as text.
fn as_text(table: &Table, rows: &[Row]) -> Result<String, Misfit> {
    Ok(match rows {
        [] => "Vec::<String>::new()".to_owned(),
        _ => format!("rows(&{})", literal(&table.schema, rows)?),
    })
}

/// Binds `past` to a scan of that table, with this call.
fn scanning_past(step: &Step, past: &Table, with: &str) -> String {
    let source = match past.tick == step.before.tick {
        true => "dataset".to_owned(),
        false => format!("dataset.checkout_version({}).await?", version(past.tick)),
    };
    format!("let past = {source}\n    .scan()\n    {with}\n    {ALL}\n    .await?;")
}

/// Binds `past` to all of that table, with its row ids.
fn whole_past(step: &Step, past: &Table) -> String {
    let blobs = if past.has_blobs() { AS_BYTES } else { "" };
    scanning_past(step, past, &format!(".with_row_id(){blobs}"))
}

/// Binds `numbers` to what a system column had in some rows of an earlier table.
fn picking(step: &Step, back: u32, column: System, offsets: &[u32]) -> String {
    let past = step.model.past(back);
    let positions = positions(offsets, past.rows.len());
    format!(
        "{}\nlet all = past.column(0).as_primitive::<UInt64Type>();\n\
         let numbers: Vec<u64> = {}.map(|at: usize| all.value(at)).to_vec();",
        scanning_past(step, &past, &format!(".project(&[\"{column}\"])?")),
        group("[", positions.iter().map(usize::to_string), "]")
    )
}

fn all_with(columns: &[System]) -> Option<String> {
    let columns = columns.iter().map(|it| format!("\"{it}\""));
    let all = ["\"*\"".to_owned()].into_iter().chain(columns);
    Some(group(".project(&[", all, "])?"))
}

pub fn lineage(step: &Step, op: &Lineage) -> Result<String, Misfit> {
    let past = step.model.past(op.back);
    let right = answer::lineage(step, op, &past);
    let mut assertions = vec!["assert_ids(&actual, &expected, &past, &origins);".to_owned()];
    for (column, runs) in &right.versions {
        let run = |(count, first, last): &(_, _, _)| format!("({count}, {first}..={last})");
        let arguments = [
            format!("&actual, \"{column}\", &expected"),
            group("&[", runs.iter().map(run), "]"),
        ];
        assertions.push(format!("{};", call("assert_versions", arguments)));
    }
    let calls = vec![all_with(&System::LINEAGE)];
    Ok(format!(
        "{}\nlet expected = {};\nlet origins = {};\n{}",
        whole_past(step, &past),
        as_text(&step.before, &right.rows)?,
        as_text(&past, &right.origins)?,
        ask(step, calls, ALL, &assertions.join("\n"))?
    ))
}

pub fn take_rows(step: &Step, op: &TakeRows) -> Result<String, Misfit> {
    let columns = names(&or_all(&step.before, &op.columns));
    Ok(format!(
        "{}\nlet whole = dataset.scan().project(&{columns})?.with_row_id(){ALL}.await?;\n\
         let live: HashMap<_, _> = numbered(&whole, \"_rowid\").into_iter().collect();\n\
         let expected: Vec<_> = numbers.iter().filter_map(|id| live.get(id).cloned()).collect();\n\
         let actual = dataset.take_rows(&numbers, dataset.schema().project(&{columns})?).await?;\n\
         assert_eq!(rows(&actual), expected);",
        picking(step, op.back, System::RowId, &op.offsets)
    ))
}

pub fn delta(step: &Step, op: &Delta) -> Result<String, Misfit> {
    let [begin, end] = step.model.range(op);
    let (first, last) = (version(begin.tick), version(end.tick));
    let range = match op.back {
        0 => format!("compared_against_version({first})"),
        _ => format!("with_begin_version({first}).with_end_version({last})"),
    };
    let (method, owner, found) = match op.rows {
        Change::Deleted => (
            "get_deleted_row_ids".to_owned(),
            &begin,
            format!(
                "{}\nlet known: HashMap<_, _> = numbered(&past, \"_rowid\").into_iter().collect();\n\
                 let actual: Vec<_> = found.map(|it| known[&it.0].clone()).collect();",
                whole_past(step, &begin)
            ),
        ),
        change => (
            format!("get_{change}_rows"),
            release::delta_source(&step.before, &end),
            "let actual: Vec<_> = found.map(|it| it.1).collect();".to_owned(),
        ),
    };
    let right = changed(&step.before, [&begin, &end], op.rows);
    let (surely, perhaps) = (
        as_text(owner, &right.surely)?,
        as_text(owner, &right.perhaps)?,
    );
    let assertion = match right.perhaps.is_empty() {
        true => format!("let expected = {surely};\nassert_eq!(sorted(actual), sorted(expected));"),
        false => format!(
            "let mut expected = {surely};\nlet mut optional = {perhaps};\nfor row in actual {{\n    \
             let list = if expected.contains(&row) {{ &mut expected }} else {{ &mut optional }};\n    \
             let at = list.iter().position(|it| *it == row);\n    \
             list.remove(at.unwrap_or_else(|| panic!(\"unexpected row: {{row}}\")));\n}}\n\
             assert_eq!(expected, Vec::<String>::new());"
        ),
    };
    Ok(format!(
        "let delta = dataset.delta().{range}.build()?;\n\
         let batches: Vec<_> = delta.{method}().await?.try_collect().await?;\n\
         let found = batches.iter().flat_map(|batch| numbered(batch, \"_rowid\"));\n\
         {found}\n{assertion}"
    ))
}

pub fn address(step: &Step, op: &Address) -> Result<String, Misfit> {
    let holds = match op.test {
        NumberTest::In => "numbers.contains(&it.0)",
        NumberTest::NotIn => "!numbers.contains(&it.0)",
        NumberTest::AtLeast => "it.0 >= numbers[0]",
        NumberTest::Below => "it.0 < numbers[0]",
    };
    let literals = match op.test {
        NumberTest::In | NumberTest::NotIn => {
            "numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(\", \")"
        }
        NumberTest::AtLeast | NumberTest::Below => "numbers[0]",
    };
    let (mut test, mut arguments) = (op.sql("{}", "{}"), vec![literals.to_owned()]);
    if let Some(filter) = step.filter()? {
        test.push_str(" AND ({})");
        arguments.push(text(&filter));
    }
    let some = |call: &str| Some(call.to_owned());
    let unindexed = vec![
        all_with(&[op.column]),
        some(".use_scalar_index(false)"),
        some(ALL),
    ];
    let filtered = vec![some(".filter(&test)?"), index_switch(step), some(ALL)];
    let asked = format!(
        "{}\nassert_eq!(sorted(rows(&actual)), expected, \"{{test}}\");",
        scanning_all(step, "actual", filtered)
    );
    Ok(format!(
        "{}\n{}\nlet passing = numbered(&whole, \"{}\").into_iter().filter(|it| {holds});\n\
         let expected = sorted(passing.map(|it| it.1).collect());\nlet test = {};\n{}",
        picking(step, op.back, op.source(), &op.offsets),
        scanning(step, "whole", unindexed)?,
        op.column,
        call("format!", [text(&test)].into_iter().chain(arguments)),
        either_way(step, asked)
    ))
}
