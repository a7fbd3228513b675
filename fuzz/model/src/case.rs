// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case: everything needed to run one experiment again.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::bug::Bug;
use crate::is_default;
use crate::knobs::Knobs;
use crate::op::Op;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Case {
    /// Present in the files of the curated suite.
    pub bug: Option<Bug>,
    pub settings: Settings,
    pub ops: Vec<Op>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(skip_serializing_if = "is_default")]
    pub version: FileVersion,
    #[serde(skip_serializing_if = "is_default")]
    pub stable_row_ids: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub storage: Storage,
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub knobs: Knobs,
}

/// The default is fixed by the case format, whatever Lance's own becomes.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Arbitrary,
    Serialize,
    Deserialize,
    Display,
)]
pub enum FileVersion {
    #[strum(serialize = "2.0")]
    V2_0,
    #[strum(serialize = "2.1")]
    V2_1,
    #[default]
    #[strum(serialize = "2.2")]
    V2_2,
    #[strum(serialize = "2.3")]
    V2_3,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
pub enum Storage {
    #[default]
    #[strum(serialize = "in memory")]
    Memory,
    #[strum(serialize = "at a local path")]
    Path,
    #[strum(serialize = "at a file:// URI")]
    FileUri,
}

impl Case {
    pub fn to_text(&self) -> String {
        crate::text::print(self)
    }

    /// The rows that the case's ops write.
    pub fn row_count(&self) -> usize {
        let rows = |op: &Op| op.bulk().map_or(op.rows().len(), |it| it.rows as usize);
        self.ops.iter().map(rows).sum()
    }

    /// Sixteen hex digits that name the settings and the ops.
    pub fn digest(&self) -> String {
        let bare = Self {
            bug: None,
            ..self.clone()
        };
        format!("{:016x}", fingerprint(bare.to_text().as_bytes()))
    }
}

/// FNV-1a: file names must not change with the standard library's hasher.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
