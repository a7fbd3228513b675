// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What holds for a whole case.

use crate::base::env::{self, Env};
use crate::base::prelude::*;

/// How the table is created, and where.
#[options]
pub struct Settings {
    pub data_storage_version: FileVersion,
    pub enable_stable_row_ids: bool,
    pub storage: Storage,
    /// On S3, what the table's key starts with.
    #[field(hole)]
    pub s3_prefix: S3Prefix,
    /// Commits go through an `ExternalManifestStore`, which is kept in memory.
    #[field(hole)]
    pub external_manifest_store: bool,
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
    /// In an S3 server that the command starts on this machine.
    #[strum(serialize = "on S3")]
    S3,
}

impl Storage {
    /// Lance reaches local files without its object store, so no request of theirs can be held or failed.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Path | Self::FileUri)
    }
}

/// A folder of the bucket, as it stands in the URI.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, EnumIter, Display)]
pub enum S3Prefix {
    #[default]
    #[strum(to_string = "plain")]
    Plain,
    /// `a b`
    #[strum(to_string = "a b")]
    Space,
    /// `a%20b%25`
    #[strum(to_string = "a%20b%25")]
    Escaped,
    /// `day=2024-01-01T00:00+01`
    #[strum(to_string = "day=2024-01-01T00:00+01")]
    Partition,
    /// `größe/列`
    #[strum(to_string = "größe/列")]
    NonAscii,
    /// `data/_versions.lance`
    #[strum(to_string = "data/_versions.lance")]
    LikeLance,
}

impl Settings {
    /// Drops what only the old storage had.
    pub fn move_to(&mut self, storage: Storage) {
        if storage != self.storage {
            (self.storage, self.s3_prefix, self.external_manifest_store) =
                (storage, S3Prefix::Plain, false);
        }
    }

    pub fn check(&self) -> Result<(), InvalidOp> {
        let may_have_prefix = self.storage == Storage::S3 || self.s3_prefix == S3Prefix::Plain;
        ensure!(may_have_prefix, "only a table on S3 has an s3_prefix");
        let is_reachable = self.storage == Storage::Memory || !self.external_manifest_store;
        ensure!(
            is_reachable,
            "an external manifest store needs the table in memory"
        );
        env::check(&self.env)
    }
}
