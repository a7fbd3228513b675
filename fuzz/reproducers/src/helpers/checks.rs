// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on rows, their lineage and the schema.

use super::*;

fn validate_arrays(batch: &RecordBatch) {
    for column in batch.columns() {
        column.to_data().validate_full().unwrap();
    }
}

/// As text, which sorts, and in which NaN equals NaN.
pub fn rows(batch: &RecordBatch) -> Vec<String> {
    validate_arrays(batch);
    let options = FormatOptions::new().with_null("NULL");
    let options = options.with_quoted_strings(true);
    let row = |at| {
        let cells = batch.columns().iter().map(|column| {
            let formatter = ArrayFormatter::try_new(column, &options).unwrap();
            formatter.value(at).to_string()
        });
        cells.collect::<Vec<_>>().join(", ")
    };
    (0..batch.num_rows()).map(row).collect()
}

pub fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

/// No row is in `some` more often than in `all`.
fn assert_among(some: &[String], all: &[String], complaint: &str) {
    let mut left = all.to_vec();
    for row in some {
        let at = left.iter().position(|other| other == row);
        left.swap_remove(at.unwrap_or_else(|| panic!("{complaint}: {row}")));
    }
}

fn assert_types(batch: &RecordBatch, types: &[DataType]) {
    assert!(batch.num_columns() >= types.len(), "{}", batch.schema());
    for (column, expected) in batch.columns().iter().zip(types) {
        let actual = column.data_type();
        assert!(actual.equals_datatype(expected), "{actual}");
    }
}

fn text_map(entries: &[(&str, &str)]) -> HashMap<String, String> {
    let owned = |&(key, value): &(&str, &str)| (key.into(), value.into());
    entries.iter().map(owned).collect()
}

fn assert_field_metadata(dataset: &Dataset, name: &str, entries: Vec<(&str, Option<&str>)>) {
    for (key, value) in entries {
        let field = dataset.schema().field(name).unwrap();
        assert_eq!(field.metadata.get(key).map(String::as_str), value);
    }
}

/// No field that is new since version `last` has the id of one in an `older` version.
async fn assert_fresh_field_ids(dataset: &Dataset, last: u64, older: &[u64]) -> lance::Result<()> {
    let kept = dataset.checkout_version(last).await?.schema().field_ids();
    for &number in older {
        for id in dataset.checkout_version(number).await?.schema().field_ids() {
            let is_back = !kept.contains(&id) && dataset.schema().field_by_id(id).is_some();
            assert!(!is_back, "the field id {id} is used again");
        }
    }
    Ok(())
}

/// Each row's number in a system column, and its own cells as text.
fn numbered(batch: &RecordBatch, column: &str) -> Vec<(u64, String)> {
    let is_own = |at: &usize| !batch.schema().field(*at).name().starts_with("_row");
    let own: Vec<_> = (0..batch.num_columns()).filter(is_own).collect();
    let numbers = batch[column].as_primitive::<UInt64Type>().values();
    let own = rows(&batch.project(&own).unwrap());
    numbers.iter().copied().zip(own).collect()
}

/// The first rows have the ids of their origins in the past. The others have new ones.
fn assert_ids(actual: &RecordBatch, expected: &[String], past: &RecordBatch, origins: &[String]) {
    let known: HashMap<_, _> = numbered(past, "_rowid").into_iter().collect();
    let actual = numbered(actual, "_rowid");
    let ids: BTreeSet<_> = actual.iter().map(|(id, _)| id).collect();
    assert_eq!(ids.len(), actual.len(), "rows share an id");
    let tell = |row: &String, origin: Option<&String>| format!("{row}, with the id of {origin:?}");
    let actual = actual.iter().map(|(id, row)| tell(row, known.get(id)));
    let expected = (0..expected.len()).map(|at| tell(&expected[at], origins.get(at)));
    assert_eq!(sorted(actual.collect()), sorted(expected.collect()));
}

/// A number of rows, and the versions that they may have.
type Run = (usize, RangeInclusive<u64>);

fn assert_versions(actual: &RecordBatch, column: &str, expected: &[String], runs: &[Run]) {
    let ranges = runs.iter().flat_map(|(count, range)| vec![range; *count]);
    let mut allowed: Vec<_> = expected.iter().zip(ranges).collect();
    allowed.sort_by_key(|(_, range)| *range.end());
    let mut actual = numbered(actual, column);
    actual.sort_by_key(|(version, _)| *version);
    for (version, row) in actual {
        let mut each = allowed.iter();
        let at = each.position(|(other, range)| **other == row && range.contains(&version));
        allowed.remove(at.unwrap_or_else(|| panic!("{column} is {version} in the row {row}")));
    }
}
