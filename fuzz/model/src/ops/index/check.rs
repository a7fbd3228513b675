// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks of what Lance says about an index.

use crate::ops::prelude::*;
use crate::ops::vector::Nearest;

/// One entry of `describe_indices`.
pub struct Description {
    pub column: String,
    /// Such as `BTree` or `IVF_HNSW_SQ`.
    pub kind: String,
}

/// `described` are the entries with the index's name.
pub fn description(index: &Index, described: &[Description]) -> Result<(), Mismatch> {
    let say = |Description { column, kind }: &Description| {
        format!("{} on {column}", kind.to_lowercase().replace('_', ""))
    };
    let expected = [format!("{} on {}", index.kind.plugin(), index.column.0)];
    let actual = described.iter().map(say).collect_vec();
    let [expected, actual] = [&expected[..], &actual].map(|entries| format!("{entries:?}"));
    Mismatch::unless_equal(Check::Description, Symptom::WrongIndices, expected, actual)
}

/// A Bloom filter keeps the size that it was built with, in each of its segments.
pub fn filter_sizes(index: &Index, reported: &[u64]) -> Result<(), Mismatch> {
    let Some(size) = index.number_of_items.map(u64::from) else {
        return Ok(());
    };
    let same = |actual: &u64| {
        Mismatch::unless_equal(Check::Description, Symptom::WrongIndices, size, *actual)
    };
    let checked = reported.iter().try_for_each(same);
    checked.map_err(|mismatch| mismatch.at("number_of_items"))
}

/// The indices of which a plan must use one, if that covers a fragment. Lance's docs promise a
/// BTree or a Bitmap for an equality, and a vector index for a search by its metric.
pub fn owed_to<'a>(
    table: &'a Table,
    filter: Option<&Predicate>,
    search: Option<&'a Nearest>,
) -> Vec<&'a Index> {
    let is_plain = |name| {
        table
            .field(name)
            .is_ok_and(|field| matches!(field.ty.class(), Class::Integer | Class::String))
    };
    let column = match (search, filter) {
        (Some(search), _) => &search.column,
        (None, Some(Predicate::Eq(column, _))) if is_plain(column) => column,
        _ => return Vec::new(),
    };
    let answers = |index: &&Index| match search {
        Some(search) => index.kind.is_vector() && index.metric == search.metric,
        None => matches!(index.kind, IndexKind::BTree | IndexKind::Bitmap),
    };
    let all = table
        .indices
        .iter()
        .filter(|index| index.column == *column)
        .collect_vec();
    // Lance does not say which of a column's indices it looks at.
    if all.iter().all(answers) {
        all
    } else {
        Vec::new()
    }
}

/// `counted` is the sum of the indexed rows and the unindexed ones.
pub fn rows(table: &Table, counted: u64) -> Result<(), Mismatch> {
    let rows = table.rows.len() as u64;
    Mismatch::unless_equal(Check::Description, Symptom::WrongCount, rows, counted)
        .map_err(|mismatch| mismatch.at("indexed and unindexed rows"))
}

/// The range must be safe to prune with (`DatasetStatistics::column_value_range`). 0 equals -0.
pub fn range(table: &Table, index: &Index, least: &Value, most: &Value) -> Result<(), Mismatch> {
    let plain = |value: &Value| match value {
        Value::Float(number) if number.0 == 0.0 => Value::float(0.0),
        _ => value.clone(),
    };
    let range = plain(least)..=plain(most);
    let mut cells = table.cells(&index.column).filter(|cell| !cell.is_null());
    let Some(cell) = cells.find(|cell| !range.contains(&plain(cell))) else {
        return Ok(());
    };
    let (check, expected) = (Check::Description, format!("a range with {cell} in it"));
    let actual = format!("{least} to {most}");
    Err(Mismatch::new(check, Symptom::WrongCell, expected, actual))
}
