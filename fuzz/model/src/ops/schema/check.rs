// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a manifest says about its table, which is checked after every write.

use super::{Feature, Holder};
use crate::ops::prelude::*;

fn wrong(expected: impl std::fmt::Debug, actual: impl std::fmt::Debug) -> Mismatch {
    let (expected, actual) = (format!("{expected:?}"), format!("{actual:?}"));
    Mismatch::new(Check::Metadata, Symptom::WrongMetadata, expected, actual)
}

pub fn same_map(of: &Holder, expected: &Metadata, actual: &Metadata) -> Checked {
    match expected == actual {
        true => Ok(()),
        false => Err(wrong(expected, actual).at(format!("the {of}"))),
    }
}

/// `actual` says whether row ids are stable, and whether field ids are non-reusable.
pub fn same_features(table: &Table, actual: [bool; 2]) -> Checked {
    let features = [Feature::StableRowIds, Feature::NonReusableFieldIds];
    let expected = [table.has_stable_row_ids, table.has_fixed_field_ids];
    match itertools::izip!(features, expected, actual).find(|(_, right, is_on)| right != is_on) {
        Some((feature, right, is_on)) => Err(wrong(right, is_on).at(format!("has {feature}"))),
        None => Ok(()),
    }
}

/// A manifest has the feature flag of all that it uses, so that an older Lance refuses the table.
pub fn is_flagged(feature: &str, is_used: bool, has_flag: bool) -> Checked {
    match is_used && !has_flag {
        true => Err(wrong(true, false).at(format!("has the flag for {feature}"))),
        false => Ok(()),
    }
}

/// Once field ids are non-reusable, one that has left the schema never comes back
/// (`Dataset::migrate_to_non_reusable_field_ids`). A restored table still has its own.
pub fn fresh_field_ids(table: &Table, actual: &[i32]) -> Checked {
    let earlier = std::iter::successors(table.earlier.as_deref(), |table| table.earlier.as_deref());
    let earlier = Vec::from_iter(earlier.take_while(|table| table.has_fixed_field_ids));
    let Some((previous, older)) = earlier.split_first() else {
        return Ok(());
    };
    let is_new = |id: &&i32| !table.field_ids.contains(id) && !previous.field_ids.contains(id);
    let was_used = |id: &&i32| older.iter().any(|table| table.field_ids.contains(id));
    let reused = actual.iter().filter(is_new).find(was_used);
    reused.map_or(Ok(()), |id| {
        let expected = format_args!("a field id that was never used");
        let actual = format_args!("{id}, which a dropped field had");
        Err(wrong(expected, actual))
    })
}
