// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The bounds on a case. Past any of them, a file is refused before it runs.

use crate::base::errors::{InvalidOp, ensure};

pub const MAX_FILE_BYTES: usize = 1 << 20;
pub const MAX_OPS: usize = 256;

/// Literal rows in one op.
pub const MAX_ROWS: usize = 4096;
/// Rows that one op makes of its literal ones.
pub const MAX_BULK_ROWS: u32 = 140_000;
/// Leaf values and bytes of all those rows.
pub const MAX_BULK_WEIGHT: usize = 32 << 20;

/// The rows of all versions of the table. An append adds its own rows, and an op that changes a row
/// or a column adds the whole table, since the model keeps each version.
pub const MAX_CASE_BYTES: usize = 1 << 30;
/// What a value counts besides the bytes of its text: about what it takes in the model's memory.
pub const BYTES_PER_VALUE: usize = 32;

/// Columns of a table, and fields of a struct.
pub const MAX_COLUMNS: usize = 64;
pub const MAX_NAME_BYTES: usize = 64;
/// Bytes of one string or binary value.
pub const MAX_VALUE_BYTES: usize = 64 << 10;
/// Leaf values that one cell holds even when it is NULL, through its fixed-size lists.
pub const MAX_CELL_WIDTH: usize = 4096;
/// Levels of a type or a predicate.
pub const MAX_NESTING: usize = 8;

/// Terms of one `Chain` in a predicate.
pub const MAX_TERMS: u32 = 20_000;
/// Partitions of a vector index, and neighbours asked for.
pub const MAX_FAN_OUT: u32 = 1024;
/// Fragments that a compaction may split the table into.
pub const MAX_COMPACTED: u32 = 256;

/// Adds up sizes, and stops as soon as they pass the limit. An op that copies a value into many
/// rows calls this first, so that it is refused before it fills the memory.
pub fn total_bytes(sizes: impl IntoIterator<Item = usize>) -> Result<usize, InvalidOp> {
    sizes.into_iter().try_fold(0, |total, size| {
        ensure!(
            total + size <= MAX_CASE_BYTES,
            "the rows of a case, in all versions of its table, hold at most {MAX_CASE_BYTES} bytes"
        );
        Ok(total + size)
    })
}

/// Checks options that count rows.
pub fn check_sizes(sizes: &[Option<u32>]) -> Result<(), InvalidOp> {
    ensure!(!sizes.contains(&Some(0)), "a size is at least 1");
    Ok(())
}
