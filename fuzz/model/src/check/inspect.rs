// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index.

use crate::finding::{Check, Mismatch};
use crate::symptom::Symptom;
use crate::table::{Index, Table};
use crate::value::Value;

/// One entry of `describe_indices`.
pub struct Description {
    pub column: String,
    /// Such as `BTree` or `IVF_HNSW_SQ`.
    pub kind: String,
}

/// `described` are the entries with the index's name.
pub fn description(index: &Index, described: &[Description]) -> Result<(), Mismatch> {
    let say = |it: &Description| {
        format!(
            "{} on {}",
            it.kind.to_lowercase().replace('_', ""),
            it.column
        )
    };
    let expected = format!("{} on {}", index.kind.plugin(), index.column.0);
    match described.iter().map(say).collect::<Vec<_>>() {
        actual if actual == [expected.as_str()] => Ok(()),
        actual => Err(Mismatch::new(
            Check::Description,
            Symptom::WrongIndices,
            expected,
            format!("{actual:?}"),
        )),
    }
}

/// `counted` is the sum of the indexed rows and the unindexed ones.
pub fn rows(table: &Table, counted: u64) -> Result<(), Mismatch> {
    let mismatch = || {
        Mismatch::new(
            Check::Description,
            Symptom::WrongCount,
            table.rows.len(),
            counted,
        )
    };
    match counted == table.rows.len() as u64 {
        true => Ok(()),
        false => Err(mismatch().at("indexed and unindexed rows")),
    }
}

/// The range is safe to prune with (`DatasetStatistics::column_value_range`). The zeros are equal.
pub fn range(table: &Table, index: &Index, least: &Value, most: &Value) -> Result<(), Mismatch> {
    let plain = |value: &Value| match value {
        Value::Float(number) if number.0 == 0.0 => Value::float(0.0),
        _ => value.clone(),
    };
    let range = plain(least)..=plain(most);
    let mut cells = table.cells(&index.column).filter(|it| !it.is_null());
    match cells.find(|it| !range.contains(&plain(it))) {
        None => Ok(()),
        Some(cell) => Err(Mismatch::new(
            Check::Description,
            Symptom::WrongCell,
            format!("a range with {cell} in it"),
            format!("{least} to {most}"),
        )),
    }
}
