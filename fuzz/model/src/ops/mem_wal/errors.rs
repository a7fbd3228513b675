// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that ops of the MemWAL may meet. Their source is in `lance/src/dataset/mem_wal`.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `InitializeMemWalBuilder::execute`, for these four.
    WAL_EXISTS: [InvalidInput], "already init", "the table has a MemWAL";
    WAL_KEY_TYPE: [InvalidInput], "for hashing", "a MemWAL cannot hash a key of this type";
    SHARD_KEY_TYPE: [InvalidInput], "shard key", "a column of this type may be no shard key";
    BUCKET_COUNT: [InvalidInput], "num_buckets", "there are 1 to 1,024 buckets";
    /// `validate_maintained_indexes`, for both.
    NO_MAINTAINED_INDEX: [InvalidInput], "not found on dataset",
        "there is no such index to maintain";
    UNMAINTAINABLE: [InvalidInput], "index '", "a memtable may be unable to maintain the index";
    /// `require_mem_wal_details`.
    NO_WAL: [InvalidInput], "not initialized", "the table has no MemWAL";
    /// `ShardWriter::put` and `ShardWriter::delete`, for these five.
    WAL_EMPTY: [InvalidInput], "is empty", "the write has no rows";
    WAL_TOO_LARGE: [InvalidInput], "max_memtable_rows", "the write has more rows than a memtable";
    WAL_NULL: [InvalidInput], "null", "a required column holds a NULL";
    WAL_NO_KEY: [InvalidInput], "primary key", "a delete needs a primary key";
    FENCED: [Fenced], "fenced", "a later writer has the shard";
    /// `validate_against_logical_schema` and `build_tombstone_batch` cast nothing.
    WAL_VIEWS: [InvalidInput], "must match schema", "a MemWAL takes only the table's own types";
    /// `reject_on_mem_wal` and `reject_partial_add_on_mem_wal` in `schema_evolution.rs`.
    WAL_ATTACHED: [InvalidInput], "memwal attached",
        "the change would not reach the rows in the MemWAL";
    /// `validate_lsm_fts_query`.
    WAL_COMBINED: [NotSupported], "combined_fields", "a memtable may be unable to blend columns";
    /// `LsmFtsSearchPlanner::plan_search`.
    WAL_MULTI_KEY: [NotSupported], "primary key",
        "hits in several columns are joined by the primary key";
}
