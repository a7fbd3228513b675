// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index, and how it caches one.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::types::Name;

/// The index's description and statistics, and for a zone map the range of its column.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribeIndex {
    pub name: Name,
}

/// Goes on with a new handle, whose index cache keeps as bytes whatever Lance can serialize.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SerializeCache {}
