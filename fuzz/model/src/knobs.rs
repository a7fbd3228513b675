// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Settings that Lance reads from the environment, most of them once per process.
//!
//! So a process has one set. A worker draws its own and stamps it on each case, and a replay
//! starts a process with the case's. Only the variables listed here can be set by a case.

use std::collections::BTreeMap;

use rand::Rng as _;

use crate::expect::{Misfit, fits};
use crate::swarm::{self, one_of};

pub type Knobs = BTreeMap<String, String>;

/// Each with values that take tens of rows down the paths that are made for millions.
pub const KNOWN: [(&str, &[&str]); 34] = [
    ("LANCE_BINARY_MINIBLOCK_CHUNK_SIZE", &["16", "256"]),
    ("LANCE_BYPASS_SPILLING", &["1"]),
    ("LANCE_DEFAULT_BATCH_SIZE", &["7", "64"]),
    ("LANCE_DEFAULT_FRAGMENT_READAHEAD", &["1"]),
    ("LANCE_DEFAULT_IO_BUFFER_SIZE", &["4096"]),
    ("LANCE_DICT_ENCODING_THRESHOLD", &["3"]),
    ("LANCE_ENCODING_DICT_TOO_SMALL", &["1", "4"]),
    ("LANCE_FILE_WRITER_MAX_PAGE_BYTES", &["256"]),
    ("LANCE_FLAT_SEARCH_PERCENT_THRESHOLD", &["0", "100"]),
    ("LANCE_FMINDEX_PARTITION_ROWS", &["16"]),
    ("LANCE_FTS_BULK_AND", &["on", "off"]),
    ("LANCE_FTS_MAXSCORE", &["0"]),
    ("LANCE_FTS_NUM_SHARDS", &["1", "3"]),
    ("LANCE_FTS_POSTING_BATCH_ROWS", &["2"]),
    ("LANCE_FTS_POSTING_GROUP_MAX_TOKENS", &["2"]),
    ("LANCE_FTS_REUSE_PREPARED_SCORER", &["off"]),
    ("LANCE_FTS_SEARCH_CHUNK", &["1"]),
    ("LANCE_FTS_SYNC_DF", &["off"]),
    ("LANCE_INLINE_SCHEDULING_THRESHOLD", &["0"]),
    ("LANCE_IVF_GLOBAL_TOPK_CHUNK_BYTES", &["64"]),
    ("LANCE_IVF_PQ_MERGE_PARTITION_WINDOW_SIZE", &["1"]),
    ("LANCE_IVF_PREWARM_WINDOW_SIZE_BYTES", &["64"]),
    ("LANCE_IVF_STREAMING_SEARCH_BATCH_SIZE", &["1"]),
    ("LANCE_LEGACY_SHUFFLER", &["1"]),
    ("LANCE_MAX_IOP_SIZE", &["512"]),
    ("LANCE_MINIBLOCK_MAX_VALUES", &["2", "4", "16"]),
    ("LANCE_NGRAM_NUM_PARTITIONS", &["1", "3"]),
    ("LANCE_NGRAM_TOKENS_PER_SPILL", &["64"]),
    ("LANCE_READ_CACHE_REPETITION_INDEX", &["true"]),
    ("LANCE_SHUFFLE_BATCH_BYTES", &["256"]),
    ("LANCE_SHUFFLE_MAX_PRELOADED_OFFSETS_BYTES", &["0"]),
    (
        "LANCE_STRUCTURAL_BATCH_DECODE_SPAWN_MODE",
        &["always", "never"],
    ),
    ("LANCE_USE_HNSW_SPEEDUP_INDEXING", &["enabled"]),
    ("LANCE_USE_LITE_SCHEDULER", &["1"]),
];

pub fn check(knobs: &Knobs) -> Result<(), Misfit> {
    for (name, value) in knobs {
        let Some((_, values)) = KNOWN.iter().find(|(known, _)| known == name) else {
            return Err(Misfit(format!(
                "{name:?} is not a knob that a case can set"
            )));
        };
        fits!(
            values.contains(&value.as_str()),
            "the knob {name} is one of {values:?}, not {value:?}"
        );
    }
    Ok(())
}

/// Lance's defaults one time in three, since those are what users run.
pub fn draw(seed: u64) -> Knobs {
    let mut rng = swarm::rng(seed);
    let share = one_of(&mut rng, &[0.0, 0.25, 0.5]);
    let mut knobs = Knobs::new();
    for (name, values) in KNOWN {
        if rng.random_bool(share) {
            knobs.insert(name.to_owned(), one_of(&mut rng, values).to_owned());
        }
    }
    knobs
}
