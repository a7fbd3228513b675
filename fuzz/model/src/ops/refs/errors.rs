// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that tags, branches, clones, restores and cleanups may meet.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `lance/src/dataset/refs.rs`, for these seven.
    TAG_EXISTS: [RefConflict], "", "the tag exists";
    NO_SUCH_TAG: [RefNotFound], "", "there is no such tag";
    BAD_REF_NAME: [InvalidRef], "", "the name is not allowed";
    BRANCH_EXISTS: [RefConflict, DatasetAlreadyExists], "exists", "the branch exists";
    NO_SUCH_BRANCH: [RefNotFound], "", "there is no such branch";
    BRANCH_HAS_BRANCHES: [RefConflict], "referenced", "another branch starts from it";
    BRANCH_HAS_TAGS: [RefConflict], "tags", "a version of the branch is tagged";
    /// From 15 on, in the same file.
    RESERVED_FOLDER: [InvalidRef], "reserved directory",
        "the branch would live in a folder of another branch";
    /// `ensure_clone_target_absent`.
    CLONE_EXISTS: [DatasetAlreadyExists], "", "a dataset is there";
    /// `Transaction::restore_old_manifest`.
    UNDOES_MIGRATION: [InvalidInput], "cannot restore", "a restore cannot undo a migration";
    /// `CleanupPolicy::error_if_tagged_old_versions`.
    TAG_SELECTED: [Cleanup], "tagged", "a tagged version is selected";
    /// `CleanupPolicyBuilder::retain_n_versions`.
    RETAINS_NOTHING: [InvalidInput], "retain_versions", "at least one version is retained";
}
