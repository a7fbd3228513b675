// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that ops on indices may meet.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `validate_vector_query_compatibility` in `lance/src/index/vector/ivf.rs`.
    UNLIKE_METRICS: [InvalidInput], "has metric", "the segments of an index have one metric";
    /// A tree whose pages hold one entry never narrows (`lance-index/src/scalar/rtree.rs`).
    SMALL_PAGE: [InvalidInput], "page_size", "a page of an RTree has at least 2 entries";
    /// `CreateIndexBuilder::replace`.
    INDEX_EXISTS: [Index], "exists", "an index has that name";
    NO_SUCH_INDEX: [IndexNotFound], "", "there is no such index";
    /// Each index plugin lists its types when it takes a training request (`lance-index/src/scalar`).
    INDEX_TYPE: [InvalidInput, NotSupported], "support",
        "this index may not support the column's type";
    /// `lance-index/src/scalar/zoned.rs`.
    EMPTY_ZONE: [InvalidInput], "zero", "a zone would hold no row";
    /// A JSON index has one scalar type (`lance-index/src/scalar/json.rs`).
    MIXED_JSON: [InvalidInput], "json path", "the path holds a value of another type";
    /// `JsonIndex::update`. Of the targets, only a BTree reports its type.
    JSON_UPDATE: [NotSupported], "training data type",
        "a JSON index may take new rows only into a BTree";
    /// `build_scalar_index`.
    JSON_STABLE_IDS: [NotSupported], "stable row ids",
        "a JSON index keeps no BTree under stable row ids";
    /// `validate_segment_metadata`.
    NO_SEGMENTS: [InvalidInput], "at least one index segment",
        "a table with no fragment has no segment";
    /// `merge_existing_index_segments` lists the kinds that it takes.
    NO_SEGMENT_MERGE: [InvalidInput], "supported index type", "this kind of segment may not merge";
    /// Whoever builds on some of the fragments answers for their size (`should_train_index`).
    SMALL_SEGMENT: [Unprocessable], "train", "a segment may have too few vectors";
    /// `build_distributed_vector_index`.
    NO_CODEBOOK: [Index], "codebook", "segments with shared centroids need a shared codebook";
    /// `lance-index/src/vector/distributed/index_merger.rs`.
    UNLIKE_SHARDS: [Index], "shard", "each segment trained its own model";
    /// `vector_segment_compatibility`.
    UNLIKE_SEGMENTS: [Index], "not share", "the segments to merge may have different models";
    /// `OptimizeOptions::enable_partition_rebalancing`.
    NO_REBALANCING: [InvalidInput], "rebalancing", "rebalancing needs a merge with no bounds";
    /// `skip_unless_named`.
    NO_SPLIT_BUILD: [NotSupported], "split build", "a named index may not allow a bounded build";
    /// `FtsPrewarmOptions::with_position`.
    NO_POSITIONS_TO_LOAD: [InvalidInput], "without positions", "the index has no positions";
}
