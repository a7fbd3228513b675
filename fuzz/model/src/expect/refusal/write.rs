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
/// From 15 on, in `lance-encoding/src/encodings/logical/primitive/structural_encoder.rs`.
pub const MERGED_DICTIONARY: Refusal = refusal(
    "the batches of a page may have more values than the dictionary has keys",
    &[InvalidInput],
    "merged dictionary needs",
);
/// Each version's field encoder names the types that it lacks (`lance-file/src/versions`).
pub const NO_ENCODING: Refusal = refusal(
    "the file version has no encoding for the column",
    &[NotSupported],
    "",
);
/// `LogicalType` has no name for a fixed-size list of lists (`lance-core/src/datatypes.rs`).
pub const FIXED_LIST_ITEM: Refusal = refusal(
    "a fixed-size list cannot have such items",
    &[Schema],
    "unsupported data type",
);
/// `lance-encoding/src/encodings/physical/packed.rs`, and its twin for 2.0.
pub const PACKED_LAYOUT: Refusal = refusal(
    "a packed struct takes only some fields and values",
    &[InvalidInput],
    "",
);
/// `lance-encoding/src/encodings/logical/primitive/structural_encoder.rs`.
pub const NO_SPARSE: Refusal = refusal(
    "the sparse layout needs file version 2.3",
    &[InvalidInput],
    "sparse",
);
/// `serialize_full_zip_fixed`, in the same file.
pub const UNALIGNED_ZIP: Refusal = refusal(
    "the full-zip layout takes only whole bytes",
    &[InvalidInput],
    "byte aligned",
);
/// `FileWriterOptions::validate`, and the parsers of `lance-encoding:` options.
pub const BAD_OPTION: Refusal = refusal("an option is out of its range", &[InvalidInput], "");
/// `lance/src/dataset/write.rs`, for both.
pub const EARLY_BLOB: Refusal = refusal(
    "a blob column needs file version 2.2",
    &[InvalidInput],
    "blob",
);
pub const MIXED_BLOBS: Refusal = refusal(
    "a legacy blob column needs a file version before 2.2",
    &[InvalidInput, NotSupported],
    "blob",
);
/// The file writer checks nullability; an update meets Arrow's own check first, and a source for a
/// primary key meets `verify_primary_key`.
pub const REQUIRED_NULL: Refusal = refusal(
    "a required column would be NULL",
    &[InvalidInput, Arrow, Schema],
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
