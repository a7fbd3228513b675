// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that compaction, reclustering and remapping may meet.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `CompactionMode::ForceBinaryCopy`.
    NO_BINARY_COPY: [NotSupported], "binary copy", "the fragments may not allow a binary copy";
    /// `lance/src/index/frag_reuse_with_stable_row_ids.rs`.
    DEFERRED_STABLE_IDS: [InvalidInput, NotSupported], "stable row id",
        "a deferred remap limits the indices of a table with stable row ids";
    /// `commit_compaction`: indices must catch up before an eager remap.
    REMAP_PENDING: [NotSupported], "remap", "a deferred remap is pending";
    /// `classify` in `lance-table/src/system_index/frag_reuse/gate.rs`, and the merges of segments in
    /// `lance/src/index/scalar`.
    RECLUSTERED: [NotSupported], "tagged", "a reclustered table may not allow this";
    /// The merges of zone maps and of Bloom filters, in `lance-index/src/scalar`.
    UNTRANSLATED_MERGE: [NotSupported], "asynchronous row-id remapping",
        "this kind of segment may not merge across a row map";
    /// `build_frag_reuse_rewrite_entry`.
    OVERLAID_SOURCE: [NotSupported], "overlay files",
        "a fragment with an overlay cannot be reclustered";
    /// `remap_index` in `lance/src/dataset/optimize/remapping.rs`.
    NO_MOVES: [NotSupported], "fragment reuse index not found", "no move may be on record";
    /// `load_indices` in `lance/src/index/frag_reuse_reader.rs` leaves out an index that covers no
    /// fragment, or whose kind cannot follow a row map. Each op then finds none in its own words.
    HIDDEN_INDEX: [IndexNotFound], "", "a reclustered table may hide an index that it cannot use";
    HIDDEN_MINHASH: [InvalidInput], "no minhash lsh index", HIDDEN_INDEX.reason;
    HIDDEN_VECTOR: [InvalidInput], "vector index, found 0", HIDDEN_INDEX.reason;
}
