// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Works out and checks row ids, the versions of rows, and the reads that rest on them.
//!
//! Rows with equal values cannot be told apart, so each check judges them as a group.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::{Change, System, SystemColumnFilter, TakeRows};
use crate::ops::outcome::show_range;
use crate::ops::prelude::*;
use crate::ops::read::projection::pruned;

/// The versions after the last of one commit, or from the first on, up to the last of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub after: Option<CommitNumber>,
    pub until: CommitNumber,
}

/// What is known of one row.
pub struct RowHistory<'a> {
    pub row: &'a Row,
    /// The same row in the past table, if it was there.
    pub origin: Option<&'a Row>,
    created: Span,
    updated: Span,
}

impl RowHistory<'_> {
    pub fn span(&self, column: System) -> Span {
        match column {
            System::Created => self.created,
            _ => self.updated,
        }
    }
}

/// The histories of the rows that pass the filter.
pub fn row_histories<'a>(
    table: &'a Table,
    past: &'a Table,
    filter: Option<&Predicate>,
) -> Vec<RowHistory<'a>> {
    let versions = std::iter::successors(Some(table), |table| table.earlier.as_deref());
    let versions = versions.filter(|table| table.exists()).collect_vec();
    let commits: BTreeSet<_> = versions.iter().map(|table| table.commit).collect();
    let stable = versions.iter().take_while(|table| table.has_stable_row_ids);
    let stable_since = stable.last().unwrap_or(&table).commit;
    // A migration gives ids but no versions, and Lance says 1 where it does not know
    // (`UNKNOWN_CREATED_AT_VERSION` in `lance-table/src/transaction/row_version.rs`).
    let span = |first: CommitNumber, last: CommitNumber| Span {
        after: (commits.range(..first).next_back().copied()).filter(|_| first >= stable_since),
        until: last.max(stable_since),
    };
    let identities = past.lineage.iter().map(|row| row.identity());
    let origins: BTreeMap<_, _> = identities.zip(&past.rows).collect();
    let history = |(row, lineage): (_, &RowLineage)| RowHistory {
        row,
        origin: origins.get(&lineage.identity()).copied(),
        created: span(lineage.born, lineage.born),
        updated: span(lineage.written, lineage.perhaps_written),
    };
    let rows = table.rows.iter().zip(&table.lineage);
    let rows = rows.filter(|(row, _)| passes(table, filter, row));
    rows.map(history).collect()
}

/// The rows of a delta.
#[derive(Default)]
pub struct Changed {
    pub surely: Vec<Row>,
    /// These may or may not count as updated in the range.
    pub perhaps: Vec<Row>,
}

impl Changed {
    pub fn all(&self) -> Vec<Row> {
        [&self.surely[..], &self.perhaps].concat()
    }
}

/// Deleted rows are those of `begin` that `end` lacks. The others are chosen by their two versions,
/// as `DatasetDelta` defines them, from the latest `table` or from `end`, as the release has it.
pub fn changed(table: &Table, [begin, end]: [&Table; 2], change: Change) -> Changed {
    let mut changed = Changed::default();
    if change == Change::Deleted {
        let live: BTreeSet<_> = end.lineage.iter().map(|row| row.identity()).collect();
        let rows = begin.rows.iter().zip(&begin.lineage);
        let gone = rows.filter(|(_, lineage)| !live.contains(&lineage.identity()));
        changed.surely = gone.map(|(row, _)| row.clone()).collect();
        return changed;
    }
    let table = table.release.delta_source(table, end);
    let is_within = |commit: CommitNumber| begin.commit < commit && commit <= end.commit;
    for (row, lineage) in table.rows.iter().zip(&table.lineage) {
        let (first, last) = (lineage.written, lineage.perhaps_written);
        let is_inserted = change != Change::Updated && is_within(lineage.born);
        let is_old = change != Change::Inserted && lineage.born <= begin.commit;
        if is_inserted || (is_old && is_within(first) && is_within(last)) {
            changed.surely.push(row.clone());
        } else if is_old && first <= end.commit && begin.commit < last.min(end.commit) {
            changed.perhaps.push(row.clone());
        }
    }
    changed
}

/// Takes a system column off the answer.
pub fn split(check: Check, answer: &mut Answer, column: System) -> Result<Vec<u64>, Mismatch> {
    let name = column.to_string();
    let Some(at) = answer.schema.iter().position(|field| field.name.0 == name) else {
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

/// `histories` are those of the rows that the scan must return. `versions` gives a span's numbers.
pub fn lineage(
    table: &Table,
    past: Numbered<'_>,
    histories: &[RowHistory<'_>],
    versions: &dyn Fn(Span) -> Result<RangeInclusive<u64>, Mismatch>,
    mut actual: Answer,
) -> Checked {
    let check = Check::Lineage;
    let ids = split(check, &mut actual, System::RowId)?;
    let created = split(check, &mut actual, System::Created)?;
    let updated = split(check, &mut actual, System::Updated)?;
    let rows = || histories.iter().map(|history| history.row);
    let expected = rows().cloned().collect_vec();
    compare::same_multiset(check, &table.schema, &expected, &actual)?;
    let with_ids = actual.rows.iter().zip(ids).collect();
    same_origins(table, past, histories, with_ids)?;
    for (column, numbers) in [(System::Created, created), (System::Updated, updated)] {
        let spans = histories.iter().map(|history| history.span(column));
        let allowed = rows().zip(spans.map(versions).collect::<Result<Vec<_>, _>>()?);
        within(table, column, allowed, actual.rows.iter().zip(numbers))?;
    }
    Ok(())
}

/// No two rows share an id. A row of the past table has the id that it had, and no other row has
/// one of those.
fn same_origins(
    table: &Table,
    past: Numbered<'_>,
    histories: &[RowHistory<'_>],
    actual: Vec<(&Row, u64)>,
) -> Checked {
    let mismatch = |row: &Row, expected: &str, actual: String| {
        let place = format!("_rowid of row {}", compare::show(&table.schema, row));
        Err(wrong(Check::Lineage, System::RowId, expected, actual).at(place))
    };
    if let Some((row, id)) = actual.iter().duplicates_by(|(_, id)| *id).next() {
        return mismatch(row, "an id of its own", format!("{id}, like another row"));
    }
    let known: HashMap<_, _> = past.rows().collect();
    let show = |row: &Row| compare::show(&past.table.schema, row);
    let tell = |origin| match origin {
        Some(row) => format!("the earlier id of {}", show(row)),
        None => "an id that no earlier row had".to_owned(),
    };
    let expected = histories.iter().map(|known| (known.row, known.origin));
    let actual = (actual.into_iter()).map(|(row, id)| (row, known.get(&id).copied(), id));
    for ((row, right), (_, found, id)) in expected.sorted().zip(actual.sorted()) {
        if right != found {
            return mismatch(row, &tell(right), format!("{id}, {}", tell(found)));
        }
    }
    Ok(())
}

/// Each row's version is in a range of its own. Versions are taken in rising order, each with the
/// range that ends first, which finds a pairing if there is one.
fn within<'a>(
    table: &Table,
    column: System,
    allowed: impl Iterator<Item = (&'a Row, RangeInclusive<u64>)>,
    actual: impl Iterator<Item = (&'a Row, u64)>,
) -> Checked {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (row, range) in allowed.sorted_by_key(|(_, range)| *range.end()).rev() {
        groups.entry(row).or_default().push(range);
    }
    for (row, version) in actual.sorted_by_key(|(_, version)| *version) {
        let ranges = groups.entry(row).or_default();
        let Some(at) = ranges.iter().rposition(|range| range.contains(&version)) else {
            let expected = ranges.iter().map(show_range).unique().join(" or ");
            let place = format!("{column} of row {}", compare::show(&table.schema, row));
            return Err(wrong(Check::Lineage, column, expected, version).at(place));
        };
        ranges.remove(at);
    }
    Ok(())
}

/// The live rows among those asked for, in the order of the request. `now` has the row ids.
pub fn take_rows(now: Numbered<'_>, op: &TakeRows, asked: &[u64], actual: &Answer) -> Checked {
    let position = |id: &u64| now.numbers.iter().position(|number| number == id);
    let live = asked.iter().filter_map(position);
    let expected = pruned(now.table, &op.columns, live.map(|at| &now.table.rows[at]));
    let expected = expected.map_err(Mismatch::harness)?;
    compare::same_sequence(Check::TakeRows, &expected.schema, &expected.rows, actual)
}

/// A delta has every row that surely changed, and none that surely did not.
pub fn delta(table: &Table, changed: &Changed, actual: &Answer) -> Checked {
    let (check, schema) = (Check::Delta, &table.schema);
    if changed.perhaps.is_empty() {
        return compare::same_multiset(check, schema, &changed.surely, actual);
    }
    compare::all_among(check, schema, &changed.all(), actual)?;
    let (missing, _) = compare::difference(&changed.surely, &actual.rows);
    missing.first().map_or(Ok(()), |row| {
        let expected = format!("the row {}", compare::show(schema, row));
        Err(Mismatch::new(check, Symptom::MissingRow, expected, "none"))
    })
}

/// The rows that these ids had where a delta begins.
pub fn deleted_rows(begin: Numbered<'_>, ids: &[u64]) -> Result<Answer, Mismatch> {
    let known: HashMap<_, _> = begin.rows().collect();
    let row = |id| {
        let unknown = || Mismatch::new(Check::Delta, Symptom::ExtraRow, "ids that were live", id);
        known.get(id).map(|row| (*row).clone()).ok_or_else(unknown)
    };
    let schema = begin.table.schema.clone();
    let rows = ids.iter().map(row).try_collect()?;
    Ok(Answer { schema, rows })
}

/// Checks a [`SystemColumnFilter`]. `now` has the numbers of its column, and `list` its literals.
pub fn system_column_filter(
    now: Numbered<'_>,
    op: &SystemColumnFilter,
    list: &[u64],
    actual: &Answer,
) -> Checked {
    let (table, filter) = (now.table, op.filter.as_ref());
    let is_kept = |number, row| op.test.holds(number, list) && passes(table, filter, row);
    let kept = now.rows().filter(|(number, row)| is_kept(*number, row));
    let expected = kept.map(|(_, row)| row.clone()).collect_vec();
    compare::same_multiset(Check::SystemColumnFilter, &table.schema, &expected, actual)
}
