// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of schema changes.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `lance/src/dataset/schema_evolution.rs`, for all three.
pub const COLUMN_EXISTS: Refusal = refusal("the column exists", &[InvalidInput], "");
pub const NO_SUCH_COLUMN: Refusal = refusal("there is no such column", &[InvalidInput], "");
pub const LAST_COLUMN: Refusal = refusal("it is the last column", &[InvalidInput], "");

/// `check_field_conflict`, for both.
pub const EARLY_SUBFIELD: Refusal = refusal(
    "a struct gains fields only from file version 2.2 on",
    &[InvalidInput],
    "sub column",
);
pub const PACKED_SUBFIELD: Refusal = refusal(
    "a packed struct gains no field",
    &[InvalidInput],
    "packed struct",
);
/// `FileFragment::updater`.
pub const EMPTY_READ_BATCH: Refusal =
    refusal("a batch would hold no row", &[InvalidInput], "batch_size");
/// `add_columns_from_stream`.
pub const STREAM_LENGTH: Refusal = refusal(
    "the stream does not have one value for each row",
    &[InvalidInput],
    "stream",
);

/// `Schema::validate`.
pub const NAME_TAKEN: Refusal = refusal(
    "another field has that name",
    &[Schema, InvalidInput],
    "duplicate",
);
/// No write takes a column of such a name (`is_system_column`).
pub const NAME_RESERVED: Refusal = refusal(
    "the name is that of a system column",
    &[Schema, InvalidInput],
    "",
);
/// `Schema::verify_primary_key`.
pub const NULLABLE_KEY: Refusal = refusal("a primary key cannot be NULL", &[Schema], "primary key");
/// `validate_no_nulls_before_making_non_nullable`. It projects the field, which makes a NULL of
/// a NULL struct around it, and cannot reach into a list.
pub const HOLDS_NULL: Refusal = refusal(
    "the field holds a NULL",
    &[InvalidInput],
    "contains null values",
);
/// From 15 on it also looks at what the files hold, where no row shows it.
pub const DELETED_NULL: Refusal = refusal(
    "a deleted row may store a NULL for the field",
    &[InvalidInput],
    "deleted rows still store null",
);
pub const OVERLAID_NULL: Refusal = refusal(
    "an overlay may hide a NULL of the field",
    &[InvalidInput],
    "overlays hide null",
);
pub const REQUIRED_IN_LIST: Refusal = refusal(
    "a field in a list may not become required",
    &[Execution],
    "cannot access field",
);

/// `alter_columns`, for these three.
pub const CAST_TYPES: Refusal = refusal(
    "Lance may have no such cast",
    &[InvalidInput, Arrow],
    "cast",
);
pub const CAST_INDEXED: Refusal = refusal(
    "a cast would invalidate an index",
    &[InvalidInput],
    "drop the index",
);
pub const CAST_REQUIRED: Refusal = refusal(
    "one call cannot both cast and require",
    &[InvalidInput],
    "same call",
);
/// A packed struct is stored whole, and the commit sees that (`lance-table`'s `validate`).
pub const CAST_PACKED: Refusal = refusal(
    "a field of a packed struct may not be cast",
    &[InvalidInput],
    "without rewriting",
);
/// From Lance 15 on, a cast that would round, cut or overflow a value (`schema_evolution/cast.rs`).
pub const CAST_LOSSY: Refusal = refusal(
    "a value would not come back from the new type",
    &[InvalidInput],
    "cannot be represented",
);
/// Arrow's checked casts, for the rest.
pub const CAST_RANGE: Refusal = refusal("an integer would overflow", &[Arrow], "can't cast value");
pub const CAST_DIGITS: Refusal = refusal("a decimal would overflow", &[Arrow], "decimal");
pub const CAST_TICKS: Refusal = refusal("a time would overflow", &[Arrow], "overflow");
pub const CAST_LENGTH: Refusal = refusal(
    "a list has another length",
    &[Arrow, InvalidInput],
    "cannot cast",
);
pub const CAST_KEYS: Refusal = refusal(
    "a batch may have more values than the dictionary has keys",
    &[Arrow],
    "dictionary",
);
