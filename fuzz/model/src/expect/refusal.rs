// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Every refusal that the model allows, with the place where Lance states it.

use std::fmt;

use ErrorKind::*;
use itertools::Itertools;

/// The variant of Lance's error, once its wrappers are off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    IndexNotFound,
    RefConflict,
    RefNotFound,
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

/// The 2.0 format has no validity for structs, and its writer says so (`lance-file`).
pub const NULL_STRUCT: Refusal = refusal(
    "file version 2.0 cannot store a NULL struct",
    &[InvalidInput],
    "struct",
);
/// The 2.0 format stores NULL as one more entry of the dictionary, which then needs a spare key
/// (`lance-encoding/src/array_encoding/physical/dictionary.rs`).
pub const FULL_DICTIONARY: Refusal = refusal(
    "file version 2.0 needs a spare dictionary key for NULL",
    &[InvalidInput],
    "dictionary indices",
);
/// The file writer checks nullability; an update meets Arrow's own check first.
pub const REQUIRED_NULL: Refusal = refusal(
    "a required column would be NULL",
    &[InvalidInput, Arrow],
    "null",
);
/// Only nullable columns may be left out (`lance/src/dataset/write.rs`).
pub const REQUIRED_MISSING: Refusal = refusal(
    "a required column is left out",
    &[SchemaMismatch, InvalidInput],
    "",
);

/// `MergeInsertBuilder::try_build`.
pub const IDLE_MERGE: Refusal = refusal("the merge can change nothing", &[InvalidInput], "");
/// `SourceDedupeBehavior::Fail`.
pub const AMBIGUOUS_MERGE: Refusal = refusal(
    "several source rows match one row",
    &[InvalidInput],
    "ambiguous",
);
/// `WhenMatched::Fail`. The indexed engine passes DataFusion's execution error on unconverted.
pub const MERGE_MATCHED: Refusal = refusal(
    "a row matches, and the merge is to fail then",
    &[Execution, External],
    "matching row",
);

/// `lance/src/dataset/schema_evolution.rs`, for all three.
pub const COLUMN_EXISTS: Refusal = refusal("the column exists", &[InvalidInput], "");
pub const NO_SUCH_COLUMN: Refusal = refusal("there is no such column", &[InvalidInput], "");
pub const LAST_COLUMN: Refusal = refusal("it is the last column", &[InvalidInput], "");

/// `CreateIndexBuilder::replace`.
pub const INDEX_EXISTS: Refusal = refusal("an index has that name", &[Index], "exists");
pub const NO_SUCH_INDEX: Refusal = refusal("there is no such index", &[IndexNotFound], "");
/// Each index plugin lists its types when it takes a training request (`lance-index/src/scalar`).
pub const INDEX_TYPE: Refusal = refusal(
    "this index may not support the column's type",
    &[InvalidInput, NotSupported],
    "support",
);
/// k-means needs a usable vector for each partition (`lance-index/src/vector/kmeans.rs`).
pub const TOO_FEW_VECTORS: Refusal =
    refusal("too few vectors are usable", &[Unprocessable], "train");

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

/// `lance/src/dataset/refs.rs`, for both.
pub const TAG_EXISTS: Refusal = refusal("the tag exists", &[RefConflict], "");
pub const NO_SUCH_TAG: Refusal = refusal("there is no such tag", &[RefNotFound], "");
