// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on whole versions of the table.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::case::FileVersion;
use crate::types::Name;

/// Tags the latest version. Cases name versions by tag, since their numbers are Lance's choice.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tag {
    pub name: Name,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    pub tag: Name,
}

/// Overwrites the table with its own rows, in another file version.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Migrate {
    pub version: FileVersion,
}
