// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of writes.

use super::ErrorKind::*;
use super::{Refusal, refusal};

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
