// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction, which must change no row.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::data::rare_version;
use super::{rare_size, seldom, small_size};
use crate::case::FileVersion;
use crate::is_default;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compact {
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub target_rows: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deletions: Deletions,
    #[arbitrary(with = mode)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: CompactMode,
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub defer_remap: bool,
    /// Lance's `IndexRemapMode::Compact`, in place of `Direct`.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub compact_remap: bool,
    #[arbitrary(with = rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    #[arbitrary(with = rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_fragments: Option<u32>,
    /// Another file version than the table's, for the files that this op writes.
    #[arbitrary(with = rare_version)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<FileVersion>,
}

/// When a fragment is rewritten only for its deleted rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Deletions {
    /// When a tenth of them are deleted.
    #[default]
    Tenth,
    Any,
    Never,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum CompactMode {
    #[default]
    Reencode,
    TryBinaryCopy,
    ForceBinaryCopy,
}

fn mode(u: &mut Unstructured<'_>) -> arbitrary::Result<CompactMode> {
    match u.arbitrary()? {
        true => u.arbitrary(),
        false => Ok(CompactMode::Reencode),
    }
}
