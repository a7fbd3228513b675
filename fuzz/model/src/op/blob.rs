// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of blob columns by row.

use std::ops::Range;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::read::Take;
use crate::is_default;
use crate::types::Name;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TakeBlobs {
    pub column: Name,
    /// Positions in scan order. They wrap around at the table's end.
    #[arbitrary(with = offsets)]
    pub offsets: Vec<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Selector,
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: BlobCall,
    /// Only these bytes of each blob, from and to, as far as it has them.
    #[arbitrary(with = range)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Option<(u32, u32)>,
}

/// What Lance is given for each row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Selector {
    #[default]
    Index,
    RowId,
    Address,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum BlobCall {
    /// `take_blobs`, then a read of each file.
    #[default]
    Files,
    /// `read_blobs`, or `read_blob_ranges`.
    Planned,
}

fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(1..=6)?;
    (0..count).map(|_| u.int_in_range(0..=99)).collect()
}

fn range(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<(u32, u32)>> {
    let start = *u.choose(&[0, 0, 1, 2, 299])?;
    let end = start + *u.choose(&[0, 1, 2, 1000])?;
    Ok(u.arbitrary::<bool>()?.then_some((start, end)))
}

impl TakeBlobs {
    /// The positions to ask for, in a table of this many rows.
    pub fn positions(&self, rows: usize) -> Vec<usize> {
        let offsets = self.offsets.clone();
        Take {
            offsets,
            ..Take::default()
        }
        .positions(rows)
    }

    /// The bytes to ask for, of a blob of this size.
    pub fn within(&self, size: usize) -> Range<usize> {
        let (start, end) = self.range.unwrap_or((0, u32::MAX));
        size.min(start as usize)..size.min(end as usize)
    }
}
