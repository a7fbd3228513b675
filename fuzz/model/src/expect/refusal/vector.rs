// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of vector indices and searches.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// k-means needs a usable vector for each centroid (`lance-index/src/vector/kmeans.rs`).
pub const TOO_FEW_VECTORS: Refusal =
    refusal("too few vectors are usable", &[Unprocessable], "train");
/// The sampler of multivectors says so itself (`sample_nullable_fallback`).
pub const ONLY_NULLS: Refusal = refusal(
    "every row to train on is NULL",
    &[Index],
    "no non-null training data",
);
/// `validate_distance_type_for`; an index of multivectors takes only cosine.
pub const VECTOR_METRIC: Refusal = refusal(
    "the metric does not suit the vectors",
    &[InvalidInput, Index],
    "support",
);
/// From 15 on, a streaming k-means meets such a metric first (`lance-index/src/vector/kmeans.rs`).
pub const STREAMING_METRIC: Refusal =
    refusal(VECTOR_METRIC.reason, &[Arrow], "can not train data type");
/// `lance/src/index/vector/ivf.rs`, for both.
pub const NO_PARTITIONS: Refusal = refusal(
    "an index needs a partition, and a partition needs rows",
    &[InvalidInput],
    "partition",
);
pub const NO_TRAINING: Refusal = refusal(
    "k-means needs a sample and an iteration",
    &[InvalidInput],
    "sample_rate",
);
/// A cluster of like vectors cannot be split, and Lance asks for fewer partitions (`kmeans.rs`).
pub const EMPTY_CLUSTERS: Refusal = refusal(
    "the vectors are too much alike for so many partitions",
    &[Arrow],
    "non-empty clusters",
);
/// The same for the weighted k-means of a coreset, from Lance 15 on (`lance/src/index/vector/ivf.rs`).
pub const EMPTY_CORESET_CLUSTERS: Refusal = refusal(
    "the coreset's vectors are too much alike for so many partitions",
    &[InvalidInput],
    "weighted coreset rows",
);
/// `build_ivf_model`.
pub const STREAMING_RATES: Refusal = refusal(
    "a step and a coreset take a vector, and a coreset no more than the sample",
    &[InvalidInput],
    "streaming_",
);
pub const SHORT_STEP: Refusal = refusal(
    "a step drew too few usable vectors",
    &[Index],
    "not enough training vectors",
);
/// `lance/src/index/vector.rs`.
pub const LEGACY_SEGMENTS: Refusal = refusal(
    "the legacy format has no distributed build",
    &[Index],
    "legacy",
);
/// From 15 on, in `lance/src/index/vector/ivf.rs`.
pub const LEGACY_MERGE: Refusal = refusal(
    "the legacy format merges no segments under stable row ids",
    &[NotSupported],
    "legacy-format vector index cannot merge",
);
/// `lance-index/src/vector/pq.rs` and `bq.rs`.
pub const CODE_BITS: Refusal = refusal(
    "a PQ code has 4 or 8 bits, and an RQ code 1 to 9",
    &[InvalidInput, Index],
    "num_bits",
);
/// `lance-index/src/vector/pq.rs`.
pub const SUB_VECTORS: Refusal = refusal(
    "sub-vectors divide the dimension, and their codes fill whole bytes",
    &[InvalidInput, Index],
    "num_sub_vectors",
);
/// `HnswBuildParams::validate`.
pub const GRAPH_OPTIONS: Refusal = refusal(
    "a graph needs a level, an m of at least 4, and an ef_construction of at least m",
    &[InvalidInput],
    "hnswbuildparams",
);

/// `Scanner::nearest`.
pub const NO_NEIGHBOURS: Refusal = refusal("k is zero", &[InvalidInput], "k must be");
/// `Scanner::search_effort`.
pub const SEARCH_EFFORT: Refusal = refusal("the effort is above 1", &[InvalidInput], "effort");
/// Only a search through an index looks at these three.
pub const NO_PROBES: Refusal = refusal("no partition is probed", &[InvalidInput], "nprobes");
pub const NO_REFINE: Refusal = refusal("the refine factor is zero", &[InvalidInput], "refine");
pub const SMALL_EF: Refusal = refusal(
    "ef is less than the rows to fetch",
    &[Index, Execution, External],
    "ef must be",
);
/// From 15 on, the same is the fault of the input.
pub const SMALL_EF_INPUT: Refusal = refusal(SMALL_EF.reason, &[InvalidInput], SMALL_EF.word);
