// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a manifest says about its table, which is checked after every write.

use crate::finding::{Check, Mismatch};
use crate::op::metadata::{Feature, Holder};
use crate::symptom::Symptom;
use crate::table::Table;
use crate::types::Metadata;

fn wrong(expected: impl std::fmt::Debug, actual: impl std::fmt::Debug) -> Mismatch {
    let (expected, actual) = (format!("{expected:?}"), format!("{actual:?}"));
    Mismatch::new(Check::Metadata, Symptom::WrongMetadata, expected, actual)
}

pub fn same_map(of: &Holder, expected: &Metadata, actual: &Metadata) -> Result<(), Mismatch> {
    match expected == actual {
        true => Ok(()),
        false => Err(wrong(expected, actual).at(format!("the {of}"))),
    }
}

/// `actual` says whether row ids are stable, and whether field ids are non-reusable.
pub fn same_features(table: &Table, actual: [bool; 2]) -> Result<(), Mismatch> {
    let expected = [
        (Feature::StableRowIds, table.has_stable_row_ids),
        (Feature::NonReusableFieldIds, table.has_fixed_field_ids),
    ];
    match expected
        .into_iter()
        .zip(actual)
        .find(|(it, is_on)| it.1 != *is_on)
    {
        Some(((feature, right), is_on)) => Err(wrong(right, is_on).at(format!("has {feature}"))),
        None => Ok(()),
    }
}

/// Once field ids are non-reusable, one that has left the schema never comes back
/// (`Dataset::migrate_to_non_reusable_field_ids`). A restored table still has its own.
pub fn fresh_field_ids(table: &Table, actual: &[i32]) -> Result<(), Mismatch> {
    let line = std::iter::successors(table.earlier.as_deref(), |it| it.earlier.as_deref());
    let line: Vec<_> = line.take_while(|it| it.has_fixed_field_ids).collect();
    let Some((previous, older)) = line.split_first() else {
        return Ok(());
    };
    let is_new = |id: &&i32| !table.field_ids.contains(id) && !previous.field_ids.contains(id);
    let was_used = |id: &&i32| older.iter().any(|it| it.field_ids.contains(id));
    match actual.iter().filter(is_new).find(was_used) {
        Some(id) => Err(Mismatch::new(
            Check::Metadata,
            Symptom::WrongMetadata,
            "a field id that was never used",
            format!("{id}, which a dropped field had"),
        )),
        None => Ok(()),
    }
}
