// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The bounds on a case. Past any of them, a file is refused before it runs.

pub const MAX_FILE_BYTES: usize = 1 << 20;
pub const MAX_OPS: usize = 256;
/// Literal rows in one op.
pub const MAX_ROWS: usize = 4096;
/// Columns of a table, and fields of a struct.
pub const MAX_COLUMNS: usize = 64;
/// Bytes of one string or binary value.
pub const MAX_VALUE_BYTES: usize = 64 << 10;
/// Leaf values that one cell holds even when it is NULL, through its fixed-size lists.
pub const MAX_CELL_WIDTH: usize = 1024;
pub const MAX_NAME_BYTES: usize = 64;
/// Levels of a type or a predicate.
pub const MAX_NESTING: usize = 8;
/// Partitions of a vector index, and neighbours asked for.
pub const MAX_FAN_OUT: u32 = 1024;
