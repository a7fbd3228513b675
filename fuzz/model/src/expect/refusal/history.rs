// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of tags, branches, clones, restores and cleanups.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `lance/src/dataset/refs.rs`, for these seven.
pub const TAG_EXISTS: Refusal = refusal("the tag exists", &[RefConflict], "");
pub const NO_SUCH_TAG: Refusal = refusal("there is no such tag", &[RefNotFound], "");
pub const BAD_REF_NAME: Refusal = refusal("the name is not allowed", &[InvalidRef], "");
pub const BRANCH_EXISTS: Refusal = refusal(
    "the branch exists",
    &[RefConflict, DatasetAlreadyExists],
    "exists",
);
pub const NO_SUCH_BRANCH: Refusal = refusal("there is no such branch", &[RefNotFound], "");
pub const BRANCH_HAS_BRANCHES: Refusal = refusal(
    "another branch starts from it",
    &[RefConflict],
    "referenced",
);
pub const BRANCH_HAS_TAGS: Refusal =
    refusal("a version of the branch is tagged", &[RefConflict], "tags");

/// From 15 on, in the same file.
pub const RESERVED_FOLDER: Refusal = refusal(
    "the branch would live in a folder of another branch",
    &[InvalidRef],
    "reserved directory",
);

/// `ensure_clone_target_absent`.
pub const CLONE_EXISTS: Refusal = refusal("a dataset is there", &[DatasetAlreadyExists], "");

/// `Transaction::restore_old_manifest`.
pub const UNDOES_MIGRATION: Refusal = refusal(
    "a restore cannot undo a migration",
    &[InvalidInput],
    "cannot restore",
);

/// `CleanupPolicy::error_if_tagged_old_versions`.
pub const TAG_SELECTED: Refusal = refusal("a tagged version is selected", &[Cleanup], "tagged");
/// `CleanupPolicyBuilder::retain_n_versions`.
pub const RETAINS_NOTHING: Refusal = refusal(
    "at least one version is retained",
    &[InvalidInput],
    "retain_versions",
);
