// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Every refusal that the model allows, with the place where Lance states it.

mod alike;
mod commit;
mod fragment;
mod history;
mod index;
mod lineage;
mod mem_wal;
mod metadata;
mod read;
mod remap;
mod schema;
mod text;
mod vector;
mod write;

use std::fmt;

use ErrorKind::*;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::alike::*;
pub use self::commit::*;
pub use self::fragment::*;
pub use self::history::*;
pub use self::index::*;
pub use self::lineage::*;
pub use self::mem_wal::*;
pub use self::metadata::*;
pub use self::read::*;
pub use self::remap::*;
pub use self::schema::*;
pub use self::text::*;
pub use self::vector::*;
pub use self::write::*;

/// The variant of Lance's error, once its wrappers are off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    InvalidInput,
    NotSupported,
    SchemaMismatch,
    Unprocessable,
    Execution,
    /// An error of another library, passed on as it was.
    External,
    Arrow,
    Index,
    Schema,
    IndexNotFound,
    RefConflict,
    RefNotFound,
    InvalidRef,
    VersionNotFound,
    DatasetNotFound,
    DatasetAlreadyExists,
    NotFound,
    Cleanup,
    RetryableCommitConflict,
    IncompatibleTransaction,
    TooMuchWriteContention,
    FieldNotFound,
    Fenced,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Refusal {
    pub reason: &'static str,
    pub kinds: &'static [ErrorKind],
    /// The message has this, in any letter case, so that another error of the kind cannot pass.
    pub word: &'static str,
}

impl Refusal {
    pub fn accepts(&self, kind: ErrorKind, message: &str) -> bool {
        self.kinds.contains(&kind) && message.to_lowercase().contains(self.word)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?}, since {}",
            self.kinds.iter().format(" or "),
            self.reason
        )
    }
}

const fn refusal(reason: &'static str, kinds: &'static [ErrorKind], word: &'static str) -> Refusal {
    Refusal {
        reason,
        kinds,
        word,
    }
}

/// `CompactionMode::ForceBinaryCopy`.
pub const NO_BINARY_COPY: Refusal = refusal(
    "the fragments may not allow a binary copy",
    &[NotSupported],
    "binary copy",
);
/// `lance/src/index/frag_reuse_with_stable_row_ids.rs`.
pub const DEFERRED_STABLE_IDS: Refusal = refusal(
    "a deferred remap limits the indices of a table with stable row ids",
    &[InvalidInput, NotSupported],
    "stable row id",
);
/// `commit_compaction`: indices must catch up before an eager remap.
pub const REMAP_PENDING: Refusal = refusal("a deferred remap is pending", &[NotSupported], "remap");
