// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Settings that Lance reads from the environment, most of them once per process.
//!
//! So a process has one set. A worker draws its own and writes it into each case, and a replay
//! starts a process with the case's. Only the variables listed here can be set by a case.

use super::random;
use crate::base::prelude::*;

pub type Env = BTreeMap<String, String>;

pub const MEMORY_POOL: &str = "LANCE_MEM_POOL_SIZE";

/// The variables that a large case may have. The others would cut it into millions of pieces.
pub const RESOURCES: [&str; 5] = [
    "LANCE_BYPASS_SPILLING",
    "LANCE_CPU_THREADS",
    "LANCE_DEFAULT_IO_BUFFER_SIZE",
    "LANCE_IO_THREADS",
    MEMORY_POOL,
];

/// Each variable, with values that make tens of rows take the code paths meant for millions.
pub const KNOWN: [(&str, &[&str]); 46] = [
    ("LANCE_BINARY_MINIBLOCK_CHUNK_SIZE", &["16", "256"]),
    ("LANCE_BYPASS_SPILLING", &["1"]),
    ("LANCE_CPU_THREADS", &["1"]),
    ("LANCE_DEFAULT_BATCH_SIZE", &["7", "64"]),
    ("LANCE_DEFAULT_FRAGMENT_READAHEAD", &["1"]),
    ("LANCE_DEFAULT_IO_BUFFER_SIZE", &["4096"]),
    ("LANCE_DICT_ENCODING_THRESHOLD", &["3"]),
    ("LANCE_ENCODING_DICT_MAX_CARDINALITY", &["4"]),
    ("LANCE_ENCODING_DICT_TOO_SMALL", &["1", "4"]),
    ("LANCE_FILE_WRITER_MAX_PAGE_BYTES", &["256"]),
    ("LANCE_FLAT_SEARCH_PERCENT_THRESHOLD", &["0", "100"]),
    ("LANCE_FMINDEX_DEMAND_PAGE_BYTES", &["64"]),
    ("LANCE_FMINDEX_PARTITION_ROWS", &["16"]),
    ("LANCE_FTS_BULK_AND", &["on", "off"]),
    ("LANCE_FTS_MAXSCORE", &["0"]),
    ("LANCE_FTS_NUM_SHARDS", &["1", "3"]),
    ("LANCE_FTS_PARTITION_SIZE", &["1"]),
    ("LANCE_FTS_POSTING_BATCH_ROWS", &["2"]),
    ("LANCE_FTS_POSTING_GROUP_MAX_TOKENS", &["2"]),
    ("LANCE_FTS_REUSE_PREPARED_SCORER", &["off"]),
    ("LANCE_FTS_SEARCH_CHUNK", &["1"]),
    ("LANCE_FTS_SYNC_DF", &["off"]),
    ("LANCE_INLINE_SCHEDULING_THRESHOLD", &["0"]),
    ("LANCE_IO_SERVER_SIDE_COPY_ENABLED", &["true"]),
    ("LANCE_IO_THREADS", &["1"]),
    ("LANCE_IVF_GLOBAL_TOPK_CHUNK_BYTES", &["64"]),
    ("LANCE_IVF_PQ_MERGE_PARTITION_WINDOW_SIZE", &["1"]),
    ("LANCE_IVF_PREWARM_WINDOW_SIZE_BYTES", &["64"]),
    ("LANCE_IVF_STREAMING_SEARCH_BATCH_SIZE", &["1"]),
    ("LANCE_LEGACY_SHUFFLER", &["1"]),
    ("LANCE_MAX_IOP_SIZE", &["512"]),
    (MEMORY_POOL, &["33554432"]),
    ("LANCE_MINIBLOCK_MAX_VALUES", &["2", "4", "16"]),
    ("LANCE_NGRAM_NUM_PARTITIONS", &["1", "3"]),
    ("LANCE_NGRAM_TOKENS_PER_SPILL", &["64"]),
    ("LANCE_READ_CACHE_REPETITION_INDEX", &["true"]),
    ("LANCE_RQ_PRUNE_STATS", &["1"]),
    ("LANCE_SHUFFLE_BATCH_BYTES", &["256"]),
    ("LANCE_SHUFFLE_MAX_PRELOADED_OFFSETS_BYTES", &["0"]),
    ("LANCE_STREAMING_IVF_TAKE_RANGE_ROWS", &["4"]),
    (
        "LANCE_STRUCTURAL_BATCH_DECODE_SPAWN_MODE",
        &["always", "never"],
    ),
    ("LANCE_URING_CURRENT_THREAD", &["1"]),
    ("LANCE_USE_HNSW_SPEEDUP_INDEXING", &["enabled"]),
    ("LANCE_USE_LITE_SCHEDULER", &["1"]),
    ("LANCE_USE_VERSION_HINT", &["0"]),
    ("LANCE_ZONEMAP_DEFAULT_ROWS_PER_ZONE", &["4"]),
];

pub fn check(env: &Env) -> Result<(), InvalidOp> {
    for (name, value) in env {
        let unknown = || invalid!("{name:?} is not an environment variable that a case can set");
        let known = KNOWN.iter().find(|(known, _)| known == name);
        let (_, values) = known.ok_or_else(unknown)?;
        let is_listed = values.contains(&value.as_str());
        ensure!(is_listed, "{name} is one of {values:?}, not {value:?}");
    }
    Ok(())
}

/// Lance's defaults one time in three, since those are what users run.
pub fn draw(seed: u64) -> Env {
    let mut rng = random::rng(seed);
    let share = one_of(&mut rng, &[0.0, 0.25, 0.5]);
    let mut env = Env::new();
    for (name, values) in KNOWN {
        if rng.random_bool(share) {
            env.insert(name.to_owned(), one_of(&mut rng, values).to_owned());
        }
    }
    env
}
