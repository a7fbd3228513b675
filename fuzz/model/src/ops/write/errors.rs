// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that writes may meet, besides those of a file version's limits.

use crate::base::errors::expected_errors;
pub use crate::state::storage::{BAD_OPTION, DICTIONARY_VALUES, FIXED_LIST_ITEM};

expected_errors! {
    /// The file writer checks nullability. An update meets Arrow's own check first, and a source
    /// for a primary key meets `verify_primary_key`.
    REQUIRED_NULL: [InvalidInput, Arrow, Schema], "null", "a required column would be NULL";
    /// Only nullable columns may be left out (`lance/src/dataset/write.rs`).
    REQUIRED_MISSING: [SchemaMismatch, InvalidInput], "", "a required column is left out";
    /// `MergeInsertBuilder::try_build`.
    IDLE_MERGE: [InvalidInput], "", "the merge can change nothing";
    /// `MergeInsertWriteMode::RewriteColumns`.
    CANNOT_PATCH: [InvalidInput], "rewritecolumns", "the merge does more than set some columns";
    /// `MergeInsertJob::analyze_plan`.
    NOT_PLANNED: [NotSupported], "plan", "not every merge has a plan to analyze";
    /// `DataFileTarget::new`.
    LEGACY_BLOB_PARTS: [NotSupported], "blob", "a legacy blob column is not written in parts";
    /// `SourceDedupeBehavior::Fail`.
    AMBIGUOUS_MERGE: [InvalidInput], "ambiguous", "several source rows match one row";
    /// `WhenMatched::Fail`. The indexed engine passes DataFusion's execution error on unconverted.
    MERGE_MATCHED: [Execution, External], "matching row",
        "a row matches, and the merge is to fail then";
    /// `FileFragment::write_columns`, `update_columns` and `OverlayWriter` each compare what they
    /// are given with the manifest's fields.
    STAGED_SCHEMA: [InvalidInput, SchemaMismatch, Schema, Arrow], "",
        "the staged column is not declared as the table's is";
    /// `FileFragment::write_columns` and `WriteOverlayError::OffsetOutOfRange`.
    STAGED_LENGTH: [InvalidInput], "physical rows", "the staged rows are not those of the fragment";
    /// `build_manifest` in `lance-table`, as Lance's `test_datafile_replacement_error` demands.
    PARTLY_STORED: [InvalidInput], "no changes were made",
        "a fragment may store only some of the fields that are replaced";
    /// `WriteOverlayError`, for these three.
    OVERLAY_ORDER: [InvalidInput], "ascend", "the addresses of an overlay must rise";
    OVERLAY_BLOB: [NotSupported], "blob", "a blob column takes no overlay";
    OVERLAY_STRUCT: [NotSupported], "nullable struct", "a nullable struct takes no overlay";
    /// `FragmentCreateBuilder`, for both.
    EMPTY_FRAGMENT: [InvalidInput], "empty", "a fragment needs a row";
    FRAGMENT_NULLABILITY: [SchemaMismatch], "nullable",
        "the rows of a fragment are declared as the table's are";
    /// `merge_schema_valid` in `lance-table`.
    RENUMBERED_FIELDS: [InvalidInput], "merge operation",
        "a Merge must keep the ids of the table's fields";
}
