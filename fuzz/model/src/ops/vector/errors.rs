// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that vector indices and searches may meet.

use crate::base::errors::expected_errors;

expected_errors! {
    /// k-means needs a usable vector for each centroid (`lance-index/src/vector/kmeans.rs`).
    TOO_FEW_VECTORS: [Unprocessable], "train", "too few vectors are usable";
    /// The sampler of multivectors says so itself (`sample_nullable_fallback`).
    ONLY_NULLS: [Index], "no non-null training data", "every row to train on is NULL";
    /// `validate_distance_type_for`; an index of multivectors takes only cosine.
    VECTOR_METRIC: [InvalidInput, Index], "support", "the metric does not suit the vectors";
    /// From 15 on, a streaming k-means meets such a metric first (`lance-index/src/vector/kmeans.rs`).
    STREAMING_METRIC: [Arrow], "can not train data type", VECTOR_METRIC.reason;
    /// `lance/src/index/vector/ivf.rs`, for both.
    NO_PARTITIONS: [InvalidInput], "partition",
        "an index needs a partition, and a partition needs rows";
    NO_TRAINING: [InvalidInput], "sample_rate", "k-means needs a sample and an iteration";
    /// Equal vectors cannot be split, and Lance asks for fewer partitions (`kmeans.rs`).
    EMPTY_CLUSTERS: [Arrow], "non-empty clusters",
        "the vectors are too much alike for so many partitions";
    /// The same for the weighted k-means of a coreset, from Lance 15 on (`lance/src/index/vector/ivf.rs`).
    EMPTY_CORESET_CLUSTERS: [InvalidInput], "weighted coreset rows",
        "the coreset's vectors are too much alike for so many partitions";
    /// `build_ivf_model`.
    STREAMING_RATES: [InvalidInput], "streaming_",
        "a step and a coreset take a vector, and a coreset no more than the sample";
    SHORT_STEP: [Index], "not enough training vectors", "a step drew too few usable vectors";
    /// `lance/src/index/vector.rs`.
    LEGACY_SEGMENTS: [Index], "legacy", "the legacy format has no distributed build";
    /// From 15 on, in `lance/src/index/vector/ivf.rs`.
    LEGACY_MERGE: [NotSupported], "legacy-format vector index cannot merge",
        "the legacy format merges no segments under stable row ids";
    /// `lance-index/src/vector/pq.rs` and `bq.rs`.
    CODE_BITS: [InvalidInput, Index], "num_bits",
        "a PQ code has 4 or 8 bits, and an RQ code 1 to 9";
    /// `lance-index/src/vector/pq.rs`.
    SUB_VECTORS: [InvalidInput, Index], "num_sub_vectors",
        "sub-vectors divide the dimension, and their codes fill whole bytes";
    /// `HnswBuildParams::validate`.
    GRAPH_OPTIONS: [InvalidInput], "hnswbuildparams",
        "a graph needs a level, an m of at least 4, and an ef_construction of at least m";
    /// `Scanner::nearest`.
    NO_NEIGHBOURS: [InvalidInput], "k must be", "k is zero";
    /// `Scanner::search_effort`.
    SEARCH_EFFORT: [InvalidInput], "effort", "the effort is above 1";
    /// Only a search through an index looks at these three.
    NO_PROBES: [InvalidInput], "nprobes", "no partition is probed";
    NO_REFINE: [InvalidInput], "refine", "the refine factor is zero";
    SMALL_EF: [Index, Execution, External], "ef must be", "ef is less than the rows to fetch";
    /// From 15 on, the same is the fault of the input.
    SMALL_EF_INPUT: [InvalidInput], SMALL_EF.word, SMALL_EF.reason;
    /// `find_duplicate_pairs`, for both.
    UNCOVERED_ROWS: [InvalidInput], "does not cover all fragments",
        "the index may not cover every fragment";
    OVERLAID_VECTORS: [InvalidInput], "after an overlay update",
        "an overlay may have changed indexed vectors";
    /// The docs of `find_duplicate_pairs` ask for a current-format index.
    LEGACY_PAIRS: [NotSupported], "current-format vector index",
        "the index is in the legacy format";
}
