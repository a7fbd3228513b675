// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that changes of the schema and of metadata may meet.

use crate::base::errors::expected_errors;
pub use crate::eval::cast::CAST_KEYS;

expected_errors! {
    /// `lance/src/dataset/schema_evolution.rs`, for all three.
    COLUMN_EXISTS: [InvalidInput], "", "the column exists";
    NO_SUCH_COLUMN: [InvalidInput], "", "there is no such column";
    LAST_COLUMN: [InvalidInput], "", "it is the last column";
    /// `check_field_conflict`, for both.
    EARLY_SUBFIELD: [InvalidInput], "sub column",
        "a struct gains fields only from file version 2.2 on";
    PACKED_SUBFIELD: [InvalidInput], "packed struct", "a packed struct gains no field";
    /// `FileFragment::updater`.
    EMPTY_READ_BATCH: [InvalidInput], "batch_size", "a batch would hold no row";
    /// `add_columns_from_stream`.
    STREAM_LENGTH: [InvalidInput], "stream", "the stream does not have one value for each row";
    /// `Schema::validate`.
    NAME_TAKEN: [Schema, InvalidInput], "duplicate", "another field has that name";
    /// No write takes a column of such a name (`is_system_column`).
    NAME_RESERVED: [Schema, InvalidInput], "", "the name is that of a system column";
    /// `Schema::verify_primary_key`.
    NULLABLE_KEY: [Schema], "primary key", "a primary key cannot be NULL";
    /// `validate_no_nulls_before_making_non_nullable`. It projects the field, which makes a NULL of
    /// a NULL struct around it, and cannot reach into a list.
    HOLDS_NULL: [InvalidInput], "contains null values", "the field holds a NULL";
    /// From 15 on it also looks at what the files hold, where no row shows it.
    DELETED_NULL: [InvalidInput], "deleted rows still store null",
        "a deleted row may store a NULL for the field";
    OVERLAID_NULL: [InvalidInput], "overlays hide null", "an overlay may hide a NULL of the field";
    REQUIRED_IN_LIST: [Execution], "cannot access field",
        "a field in a list may not become required";
    /// `alter_columns`, for these three.
    CAST_TYPES: [InvalidInput, Arrow], "cast", "Lance may have no such cast";
    CAST_INDEXED: [InvalidInput], "drop the index", "a cast would invalidate an index";
    CAST_REQUIRED: [InvalidInput], "same call", "one call cannot both cast and require";
    /// A packed struct is stored whole, and the commit sees that (`lance-table`'s `validate`).
    CAST_PACKED: [InvalidInput], "without rewriting", "a field of a packed struct may not be cast";
    /// From 15 on, a cast that would round, cut or overflow a value (`schema_evolution/cast.rs`).
    CAST_LOSSY: [InvalidInput], "cannot be represented",
        "a value would not come back from the new type";
    KEY_IS_SET: [InvalidInput], "cannot be changed", "a declared primary key cannot change";
    KEY_NOT_TRUE: [InvalidInput], "invalid value", "the primary key's mark can only be set";
    KEY_UNSOUND: [Schema], "primary key", "a primary key is a required leaf in no nullable struct";
    UPGRADE_INDEXED: [InvalidInput], "indexes exist",
        "row ids cannot be made stable beneath an index";
}
