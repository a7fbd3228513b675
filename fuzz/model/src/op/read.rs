// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that read rows. Filters are asked with indices on and off.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::{projection, rare_size};
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scan {
    /// With none, every column.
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
    #[arbitrary(with = projection)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
}

fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(0..=8)?;
    (0..count).map(|_| u.int_in_range(0..=99)).collect()
}

impl Take {
    /// The positions to ask for, in a table of this many rows.
    pub fn positions(&self, rows: usize) -> Vec<usize> {
        let wrap = |offset: &u32| (*offset as usize).checked_rem(rows);
        self.offsets.iter().filter_map(wrap).collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}
