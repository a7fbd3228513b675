// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Row ids and the versions of rows, and the reads that rest on them.
//!
//! Rows with equal values cannot be told apart, so each check judges them as a group.

mod expected;

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use itertools::Itertools;

pub use self::expected::{Changed, Span, Story, changed, stories};
use super::{Answer, read, rows};
use crate::finding::{Check, Mismatch};
use crate::op::lineage::{Address, System, TakeRows};
use crate::symptom::Symptom;
use crate::table::Table;
use crate::value::{Row, Value};

/// Takes a system column off the answer.
pub fn split(check: Check, answer: &mut Answer, column: System) -> Result<Vec<u64>, Mismatch> {
    let name = column.to_string();
    let Some(at) = answer.schema.iter().position(|it| it.name.0 == name) else {
        let expected = format!("a column {name}");
        return Err(Mismatch::new(check, Symptom::WrongSchema, expected, "none"));
    };
    answer.schema.remove(at);
    let number = |row: &mut Row| match row.remove(at) {
        Value::Int(number) => Ok(number as u64),
        cell => Err(wrong(check, column, "a number", cell)),
    };
    answer.rows.iter_mut().map(number).collect()
}

fn wrong(check: Check, column: System, expected: impl ToString, actual: impl ToString) -> Mismatch {
    let symptom = Symptom::WrongLineage(column.to_string());
    Mismatch::new(check, symptom, expected.to_string(), actual.to_string())
}

/// A table with Lance's numbers for its rows, from one system column.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub table: &'a Table,
    pub numbers: &'a [u64],
}

impl<'a> Numbered<'a> {
    fn rows(self) -> impl Iterator<Item = (u64, &'a Row)> {
        self.numbers.iter().copied().zip(&self.table.rows)
    }
}

/// `stories` are those of the rows that the scan must return. `versions` turns a span into numbers.
pub fn lineage(
    table: &Table,
    past: Numbered<'_>,
    stories: &[Story<'_>],
    versions: &dyn Fn(Span) -> Result<RangeInclusive<u64>, Mismatch>,
    mut actual: Answer,
) -> Result<(), Mismatch> {
    let check = Check::Lineage;
    let ids = split(check, &mut actual, System::RowId)?;
    let created = split(check, &mut actual, System::Created)?;
    let updated = split(check, &mut actual, System::Updated)?;
    let expected = stories.iter().map(|it| it.row.clone()).collect_vec();
    rows::same_multiset(check, &table.schema, &expected, &actual)?;
    same_origins(table, past, stories, actual.rows.iter().zip(ids).collect())?;
    for (column, numbers) in [(System::Created, created), (System::Updated, updated)] {
        let ranges = stories.iter().map(|it| versions(it.span(column)));
        let ranges: Vec<_> = ranges.try_collect()?;
        let allowed = stories.iter().map(|it| it.row).zip(ranges);
        within(table, column, allowed, actual.rows.iter().zip(numbers))?;
    }
    Ok(())
}

/// No two rows share an id. A row of the past table has the id that it had, and no other row has
/// one of those.
fn same_origins(
    table: &Table,
    past: Numbered<'_>,
    stories: &[Story<'_>],
    actual: Vec<(&Row, u64)>,
) -> Result<(), Mismatch> {
    let mismatch = |row: &Row, expected: &str, actual: String| {
        let place = format!("_rowid of row {}", rows::show(&table.schema, row));
        Err(wrong(Check::Lineage, System::RowId, expected, actual).at(place))
    };
    if let Some((row, id)) = actual.iter().duplicates_by(|it| it.1).next() {
        return mismatch(row, "an id of its own", format!("{id}, like another row"));
    }
    let known: HashMap<_, _> = past.rows().collect();
    let tell = |origin: Option<&Row>| match origin {
        Some(row) => format!("the earlier id of {}", rows::show(&past.table.schema, row)),
        None => "an id that no earlier row had".to_owned(),
    };
    let expected = stories.iter().map(|it| (it.row, it.origin)).sorted();
    let actual = actual
        .iter()
        .map(|(row, id)| (*row, known.get(id).copied(), id));
    let mut pairs = expected.zip(actual.sorted());
    match pairs.find(|(right, found)| right.1 != found.1) {
        Some(((row, right), (_, found, id))) => {
            mismatch(row, &tell(right), format!("{id}, {}", tell(found)))
        }
        None => Ok(()),
    }
}

/// Each row's version is in a range of its own. Versions are taken in rising order, each with the
/// range that ends first, which finds a pairing if there is one.
fn within<'a>(
    table: &Table,
    column: System,
    allowed: impl Iterator<Item = (&'a Row, RangeInclusive<u64>)>,
    actual: impl Iterator<Item = (&'a Row, u64)>,
) -> Result<(), Mismatch> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (row, range) in allowed.sorted_by_key(|it| *it.1.end()).rev() {
        groups.entry(row).or_default().push(range);
    }
    for (row, version) in actual.sorted_by_key(|it| it.1) {
        let ranges = groups.entry(row).or_default();
        let Some(at) = ranges.iter().rposition(|it| it.contains(&version)) else {
            let tell =
                |it: &RangeInclusive<u64>| [it.start(), it.end()].iter().dedup().join(" to ");
            let expected = ranges.iter().map(tell).unique().join(" or ");
            let place = format!("{column} of row {}", rows::show(&table.schema, row));
            return Err(wrong(Check::Lineage, column, expected, version).at(place));
        };
        ranges.remove(at);
    }
    Ok(())
}

/// The live rows among those asked for, in the order of the request. `now` has the row ids.
pub fn take_rows(
    now: Numbered<'_>,
    op: &TakeRows,
    asked: &[u64],
    actual: &Answer,
) -> Result<(), Mismatch> {
    let position = |id: &u64| now.numbers.iter().position(|it| it == id);
    let live = asked
        .iter()
        .filter_map(position)
        .map(|at| &now.table.rows[at]);
    let expected = read::pruned(now.table, &op.columns, live).map_err(Mismatch::harness)?;
    rows::same_sequence(Check::TakeRows, &expected.schema, &expected.rows, actual)
}

/// Every row that surely changed, and none that surely did not.
pub fn delta(table: &Table, changed: &Changed, actual: &Answer) -> Result<(), Mismatch> {
    let (check, schema) = (Check::Delta, &table.schema);
    if changed.perhaps.is_empty() {
        return rows::same_multiset(check, schema, &changed.surely, actual);
    }
    rows::all_among(check, schema, &changed.all(), actual)?;
    match rows::difference(&changed.surely, &actual.rows).0.first() {
        Some(row) => {
            let expected = format!("the row {}", rows::show(schema, row));
            Err(Mismatch::new(check, Symptom::MissingRow, expected, "none"))
        }
        None => Ok(()),
    }
}

/// The rows that these ids had where a delta begins.
pub fn deleted_rows(begin: Numbered<'_>, ids: &[u64]) -> Result<Answer, Mismatch> {
    let known: HashMap<_, _> = begin.rows().collect();
    let row = |id| {
        let unknown = || Mismatch::new(Check::Delta, Symptom::ExtraRow, "ids that were live", id);
        known.get(id).map(|it| (*it).clone()).ok_or_else(unknown)
    };
    Ok(Answer {
        schema: begin.table.schema.clone(),
        rows: ids.iter().map(row).try_collect()?,
    })
}

/// `now` has the numbers of the column that is tested.
pub fn address(
    now: Numbered<'_>,
    op: &Address,
    literals: &[u64],
    actual: &Answer,
) -> Result<(), Mismatch> {
    let schema = &now.table.schema;
    let passes = |(number, row): &(u64, &Row)| {
        op.test.holds(*number, literals) && op.filter.iter().all(|it| it.keeps(schema, row))
    };
    let expected = now.rows().filter(passes).map(|it| it.1.clone());
    rows::same_multiset(Check::Address, schema, &expected.collect_vec(), actual)
}
