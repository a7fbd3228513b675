// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that reads may meet.

use crate::base::errors::{ErrorKind, ExpectedError, expected_errors};

expected_errors! {
    /// The typed accessors give NULL only from 15 on (`lance-datafusion/src/udf/json.rs`).
    JSON_CONVERSION: [Execution, External], "failed to convert to",
        "a JSON value does not convert to the accessor's type";
    /// `FileConcatResult::Unsupported`, after which the caller is to write the rows anew.
    NOT_CONCATENATED: [NotSupported], "cannot be concatenated", "files may differ in their layout";
    /// `write_reader_to_table` in `lance-namespace-impls` passes the writer's error on as text.
    NOT_WRITTEN: [Other], "failed to write table", "the file version may be unable to store a column";
    /// The driver asks the kernel first, since a container may forbid the call.
    NO_URING: [NotSupported], "io_uring", "the machine may lack io_uring";
    /// `Scanner::strict_batch_size`.
    STRICT_BYTES: [InvalidInput], "strict_batch_size",
        "strict batches do not go with a limit in bytes";
    /// `do_take_rows` in `lance/src/dataset/take.rs`.
    FRAGMENT_GONE: [InvalidInput], "non-existent fragment",
        "an old row address may be in a fragment that is gone";
    /// From 15 on, in `lance-table-runtime/src/take.rs`, where the addresses are not in order.
    FRAGMENTS_GONE: [InvalidInput], "not part of the current dataset version", FRAGMENT_GONE.reason;
    /// `DatasetDelta::get_deleted_row_ids`.
    NO_STABLE_IDS: [InvalidInput], "stable row ids",
        "deleted rows are known only by stable row ids";
    /// `TakeOperation::try_from_expr` in `lance/src/dataset/scanner.rs` lists the filters that may
    /// name this column.
    OFFSET_COMPARED: [InvalidInput], "_rowoffset", "a filter on _rowoffset only lists rows";
}

/// `Scanner::validate_options` names the option.
pub const fn degenerate_size(option: &'static str) -> ExpectedError {
    ExpectedError {
        reason: "a size is zero or huge",
        kinds: &[ErrorKind::InvalidInput],
        word: option,
    }
}

/// Lance states no rule on the names that it adds to a result, so it may refuse or be right.
pub const fn name_clash(name: &'static str) -> ExpectedError {
    ExpectedError {
        reason: "a column is named like one that Lance adds",
        kinds: &[ErrorKind::InvalidInput, ErrorKind::Schema],
        word: name,
    }
}
