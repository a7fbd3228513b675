// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What holds for a whole case.

use crate::base::env::Env;
use crate::base::prelude::*;

/// How the table is created, and where.
#[options]
pub struct Settings {
    pub data_storage_version: FileVersion,
    pub enable_stable_row_ids: bool,
    pub storage: Storage,
    /// Lance's environment variables.
    #[field(hole)]
    pub env: Env,
    /// The Lance that the case runs on. It is no part of the case's text.
    #[field(required, hole)]
    #[serde(skip)]
    pub release: Major,
}

/// The default is fixed by the case format, whatever Lance's own becomes.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
pub enum FileVersion {
    V2_0,
    V2_1,
    #[default]
    V2_2,
    V2_3,
}

impl fmt::Display for FileVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}", *self as u8)
    }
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
