// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of index ops.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `CreateIndexBuilder::replace`.
pub const INDEX_EXISTS: Refusal = refusal("an index has that name", &[Index], "exists");
pub const NO_SUCH_INDEX: Refusal = refusal("there is no such index", &[IndexNotFound], "");
/// Each index plugin lists its types when it takes a training request (`lance-index/src/scalar`).
pub const INDEX_TYPE: Refusal = refusal(
    "this index may not support the column's type",
    &[InvalidInput, NotSupported],
    "support",
);
/// `lance-index/src/scalar/zoned.rs`.
pub const EMPTY_ZONE: Refusal = refusal("a zone would hold no row", &[InvalidInput], "zero");
/// A JSON index has one scalar type (`lance-index/src/scalar/json.rs`).
pub const MIXED_JSON: Refusal = refusal(
    "the path holds a value of another type",
    &[InvalidInput],
    "json path",
);
/// `JsonIndex::update`. Of the targets, only a BTree reports its type.
pub const JSON_UPDATE: Refusal = refusal(
    "a JSON index may take new rows only into a BTree",
    &[NotSupported],
    "training data type",
);
/// `build_scalar_index`.
pub const JSON_STABLE_IDS: Refusal = refusal(
    "a JSON index keeps no BTree under stable row ids",
    &[NotSupported],
    "stable row ids",
);

/// `validate_segment_metadata`.
pub const NO_SEGMENTS: Refusal = refusal(
    "a table with no fragment has no segment",
    &[InvalidInput],
    "at least one index segment",
);
/// `merge_existing_index_segments` lists the kinds that it takes.
pub const NO_SEGMENT_MERGE: Refusal = refusal(
    "this kind of segment may not merge",
    &[InvalidInput],
    "supported index type",
);
/// Whoever builds on some of the fragments answers for their size (`should_train_index`).
pub const SMALL_SEGMENT: Refusal = refusal(
    "a segment may have too few vectors",
    &[Unprocessable],
    "train",
);
/// `build_distributed_vector_index`.
pub const NO_CODEBOOK: Refusal = refusal(
    "segments with shared centroids need a shared codebook",
    &[Index],
    "codebook",
);
/// `lance-index/src/vector/distributed/index_merger.rs`.
pub const UNLIKE_SHARDS: Refusal = refusal("each segment trained its own model", &[Index], "shard");
/// `vector_segment_compatibility`.
pub const UNLIKE_SEGMENTS: Refusal = refusal(
    "the segments to merge may have different models",
    &[Index],
    "not share",
);

/// `OptimizeOptions::enable_partition_rebalancing`.
pub const NO_REBALANCING: Refusal = refusal(
    "rebalancing needs a merge with no bounds",
    &[InvalidInput],
    "rebalancing",
);
/// `skip_unless_named`.
pub const NO_SPLIT_BUILD: Refusal = refusal(
    "a named index may not allow a bounded build",
    &[NotSupported],
    "split build",
);
/// `FtsPrewarmOptions::with_position`.
pub const NO_POSITIONS_TO_LOAD: Refusal = refusal(
    "the index has no positions",
    &[InvalidInput],
    "without positions",
);
