// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of the MemWAL, whose source is in `lance/src/dataset/mem_wal`.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `InitializeMemWalBuilder::execute`, for these four.
pub const WAL_EXISTS: Refusal = refusal("the table has a MemWAL", &[InvalidInput], "already init");
pub const WAL_KEY_TYPE: Refusal = refusal(
    "a MemWAL cannot hash a key of this type",
    &[InvalidInput],
    "for hashing",
);
pub const SHARD_KEY_TYPE: Refusal = refusal(
    "a column of this type may be no shard key",
    &[InvalidInput],
    "shard key",
);
pub const BUCKET_COUNT: Refusal = refusal(
    "there are 1 to 1,024 buckets",
    &[InvalidInput],
    "num_buckets",
);
/// `validate_maintained_indexes`, for both.
pub const NO_MAINTAINED_INDEX: Refusal = refusal(
    "there is no such index to maintain",
    &[InvalidInput],
    "not found on dataset",
);
pub const UNMAINTAINABLE: Refusal = refusal(
    "a memtable may be unable to maintain the index",
    &[InvalidInput],
    "index '",
);
/// `require_mem_wal_details`.
pub const NO_WAL: Refusal = refusal(
    "the table has no MemWAL",
    &[InvalidInput],
    "not initialized",
);
/// `ShardWriter::put` and `ShardWriter::delete`, for these five.
pub const WAL_EMPTY: Refusal = refusal("the write has no rows", &[InvalidInput], "is empty");
pub const WAL_TOO_LARGE: Refusal = refusal(
    "the write has more rows than a memtable",
    &[InvalidInput],
    "max_memtable_rows",
);
pub const WAL_NULL: Refusal = refusal("a required column holds a NULL", &[InvalidInput], "null");
pub const WAL_NO_KEY: Refusal = refusal(
    "a delete needs a primary key",
    &[InvalidInput],
    "primary key",
);
pub const FENCED: Refusal = refusal("a later writer has the shard", &[Fenced], "fenced");
/// `reject_on_mem_wal` and `reject_partial_add_on_mem_wal` in `schema_evolution.rs`.
pub const WAL_ATTACHED: Refusal = refusal(
    "the change would not reach the rows in the MemWAL",
    &[InvalidInput],
    "memwal attached",
);
/// `validate_lsm_fts_query`.
pub const WAL_COMBINED: Refusal = refusal(
    "a memtable may be unable to blend columns",
    &[NotSupported],
    "combined_fields",
);
/// `LsmFtsSearchPlanner::plan_search`.
pub const WAL_MULTI_KEY: Refusal = refusal(
    "hits in several columns are joined by the primary key",
    &[NotSupported],
    "primary key",
);
