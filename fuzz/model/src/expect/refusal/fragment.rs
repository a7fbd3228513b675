// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of writes that are made fragment by fragment.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `FileFragment::write_columns`, `update_columns` and `OverlayWriter` each compare what they are
/// given with the manifest's fields.
pub const STAGED_SCHEMA: Refusal = refusal(
    "the staged column is not declared as the table's is",
    &[InvalidInput, SchemaMismatch, Schema, Arrow],
    "",
);
/// `FileFragment::write_columns` and `WriteOverlayError::OffsetOutOfRange`.
pub const STAGED_LENGTH: Refusal = refusal(
    "the staged rows are not those of the fragment",
    &[InvalidInput],
    "physical rows",
);
/// `build_manifest` in `lance-table`, as Lance's `test_datafile_replacement_error` demands.
pub const PARTLY_STORED: Refusal = refusal(
    "a fragment may store only some of the fields that are replaced",
    &[InvalidInput],
    "no changes were made",
);
/// `WriteOverlayError`, for these three.
pub const OVERLAY_ORDER: Refusal = refusal(
    "the addresses of an overlay must rise",
    &[InvalidInput],
    "ascend",
);
pub const OVERLAY_BLOB: Refusal =
    refusal("a blob column takes no overlay", &[NotSupported], "blob");
pub const OVERLAY_STRUCT: Refusal = refusal(
    "a nullable struct takes no overlay",
    &[NotSupported],
    "nullable struct",
);
/// `FragmentCreateBuilder`, for both.
pub const EMPTY_FRAGMENT: Refusal = refusal("a fragment needs a row", &[InvalidInput], "empty");
pub const FRAGMENT_NULLABILITY: Refusal = refusal(
    "the rows of a fragment are declared as the table's are",
    &[SchemaMismatch],
    "nullable",
);
/// `merge_schema_valid` in `lance-table`.
pub const RENUMBERED_FIELDS: Refusal = refusal(
    "a Merge must keep the ids of the table's fields",
    &[InvalidInput],
    "merge operation",
);
