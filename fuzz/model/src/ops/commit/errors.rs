// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that a write may meet when a concurrent writer has committed first.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `lance/src/io/commit/conflict_resolver.rs`. The last kind is from `write/retry.rs`.
    CONFLICT: [RetryableCommitConflict, IncompatibleTransaction, TooMuchWriteContention], "",
        "another writer has committed since the op was staged";
    /// `validate_operation`, and the checks of `commit_existing_index_segments`.
    OUTDATED: [InvalidInput, SchemaMismatch, Schema, FieldNotFound, Index], "",
        "the table's schema or fragments have changed since the op was staged";
    /// A version does not outlast a cleanup for having a handle (`Dataset::cleanup_old_versions`).
    CLEANED_UP: [NotFound, DatasetNotFound, VersionNotFound, IO, External, Execution, Index, Other], "not found",
        "a cleanup may have removed the version that the op started on";
    /// `InsertBuilder::init_context`, or the commit of version 1.
    TABLE_EXISTS: [DatasetAlreadyExists, RetryableCommitConflict, IncompatibleTransaction], "",
        "another client has created the table";
    /// `validate_detached_non_reusable_field_ids`.
    DETACHED_FIELD_IDS: [InvalidInput, NotSupported], "detached",
        "a detached commit cannot take new field ids for good";
}
