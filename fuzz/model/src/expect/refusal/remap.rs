// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of reclustered tables, whose moves Lance keeps in a "tagged" history.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `classify` in `lance-table/src/system_index/frag_reuse/gate.rs`, and the merges of segments in
/// `lance/src/index/scalar`.
pub const RECLUSTERED: Refusal = refusal(
    "a reclustered table may not allow this",
    &[NotSupported],
    "tagged",
);
/// The merges of zone maps and of Bloom filters, in `lance-index/src/scalar`.
pub const UNTRANSLATED_MERGE: Refusal = refusal(
    "this kind of segment may not merge across a row map",
    &[NotSupported],
    "asynchronous row-id remapping",
);
/// `build_frag_reuse_rewrite_entry`.
pub const OVERLAID_SOURCE: Refusal = refusal(
    "a fragment with an overlay cannot be reclustered",
    &[NotSupported],
    "overlay files",
);
/// `remap_index` in `lance/src/dataset/optimize/remapping.rs`.
pub const NO_MOVES: Refusal = refusal(
    "no move may be on record",
    &[NotSupported],
    "fragment reuse index not found",
);
/// `load_indices` in `lance/src/index/frag_reuse_reader.rs` leaves out an index that covers no
/// fragment, or whose kind cannot follow a row map. The op then finds none, and says so in its words.
pub const HIDDEN_INDEX: [Refusal; 3] = [
    refusal(HIDDEN, &[IndexNotFound], ""),
    refusal(HIDDEN, &[InvalidInput], "no minhash lsh index"),
    refusal(HIDDEN, &[InvalidInput], "vector index, found 0"),
];
const HIDDEN: &str = "a reclustered table may hide an index that it cannot use";
