// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that read rows. Filters are asked with indices on and off.

mod sql;
mod tuning;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

pub use self::sql::{Aggregate, Order, Sql, Term};
pub use self::tuning::{Materialization, Tuning};
use super::{projection, rare_size};
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scan {
    /// With none, every column. A nested field comes back as a column of its own.
    #[arbitrary(with = projection)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    #[arbitrary(with = rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[arbitrary(with = rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tuning: Tuning,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Count {
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Take {
    /// Positions in scan order. They wrap around at the table's end.
    #[arbitrary(with = offsets)]
    pub offsets: Vec<u32>,
    /// Nested fields come back in their structs, which lose their other fields.
    #[arbitrary(with = projection)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
    /// Takes from the fragment at this position, which wraps. Offsets then stop at its last row.
    #[arbitrary(with = fragment)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub fragment: Option<u32>,
}

fn fragment(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    u.ratio(1, 3)?.then(|| u.int_in_range(0..=5)).transpose()
}

fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(0..=8)?;
    let most = *u.choose(&[3, 7, 99, 9_999])?;
    let offsets = (0..count).map(|_| u.int_in_range(0..=most));
    let mut offsets: Vec<_> = offsets.collect::<Result<_, _>>()?;
    // Lance has a path of its own for rising offsets.
    if u.arbitrary()? {
        offsets.sort_unstable();
    }
    Ok(offsets)
}

impl Take {
    /// The positions to ask for, in a table or fragment of this many rows.
    pub fn positions(&self, rows: usize) -> Vec<usize> {
        let place = |offset: &u32| match self.fragment {
            Some(_) => Some(rows.checked_sub(1)?.min(*offset as usize)),
            None => (*offset as usize).checked_rem(rows),
        };
        self.offsets.iter().filter_map(place).collect()
    }
}

/// Reads the rows that pass a page at a time, by limit and offset.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// On a page. Pages grow where there would be more than eight.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.int_in_range(1..=5))]
    pub rows: u32,
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

impl Paging {
    const MOST_PAGES: usize = 8;

    /// The limit and the offsets for this many passing rows. The last page is not full.
    pub fn pages(&self, passing: usize) -> (usize, Vec<usize>) {
        let size = (self.rows as usize).max(passing / Self::MOST_PAGES + 1);
        (size, (0..=passing).step_by(size).collect())
    }
}

/// Scans with a filter, with its negation, and where it is unknown. Each row must come once.
#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    /// It may call functions that the model does not evaluate.
    #[arbitrary(with = |u: &mut Unstructured<'_>| predicate::tree(u).map(Some))]
    pub filter: Option<Predicate>,
}

impl Partition {
    /// The three filters, of which each row passes exactly one.
    pub fn parts(&self) -> [Predicate; 3] {
        let filter = self.filter.clone().unwrap_or(Predicate::Always(true));
        let copy = || Box::new(filter.clone());
        let (negation, unknown) = (Predicate::Not(copy()), Predicate::IsUnknown(copy()));
        [filter, negation, unknown]
    }
}
