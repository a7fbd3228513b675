// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of a write that another has overtaken.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `lance/src/io/commit/conflict_resolver.rs`. The last kind is from `write/retry.rs`.
pub const CONFLICT: Refusal = refusal(
    "a rival has committed since the op was staged",
    &[
        RetryableCommitConflict,
        IncompatibleTransaction,
        TooMuchWriteContention,
    ],
    "",
);
/// `validate_operation`, and the checks of `commit_existing_index_segments`.
pub const OUTDATED: Refusal = refusal(
    "the table's schema or fragments have changed since the op was staged",
    &[InvalidInput, SchemaMismatch, Schema, FieldNotFound, Index],
    "",
);
/// `validate_detached_non_reusable_field_ids`.
pub const DETACHED_FIELD_IDS: Refusal = refusal(
    "a detached commit cannot take new field ids for good",
    &[InvalidInput, NotSupported],
    "detached",
);
