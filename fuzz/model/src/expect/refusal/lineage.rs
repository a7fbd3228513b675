// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of reads by row id.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `do_take_rows` in `lance/src/dataset/take.rs`.
pub const FRAGMENT_GONE: Refusal = refusal(
    "an old row address may be in a fragment that is gone",
    &[InvalidInput],
    "non-existent fragment",
);
/// From 15 on, in `lance-table-runtime/src/take.rs`, where the addresses are not in order.
pub const FRAGMENTS_GONE: Refusal = refusal(
    FRAGMENT_GONE.reason,
    &[InvalidInput],
    "not part of the current dataset version",
);
/// `DatasetDelta::get_deleted_row_ids`.
pub const NO_STABLE_IDS: Refusal = refusal(
    "deleted rows are known only by stable row ids",
    &[InvalidInput],
    "stable row ids",
);
/// `TakeOperation::try_from_expr` in `lance/src/dataset/scanner.rs` lists the filters that may
/// name this column.
pub const OFFSET_COMPARED: Refusal = refusal(
    "a filter on _rowoffset only lists rows",
    &[InvalidInput],
    "_rowoffset",
);
