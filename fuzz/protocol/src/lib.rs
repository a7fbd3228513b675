// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How the `lance-fuzz` command talks to the `dataset_ops` target.
//!
//! libFuzzer owns the target's arguments, so the mode comes from the environment:
//!
//! - With [`SERVE_VAR`] set, the target never enters libFuzzer. It prints [`Event::Ready`], then
//!   runs each [`Request`] line on stdin and answers with [`Event`] lines on stdout. Nothing is
//!   muted without [`MUTE_VAR`]. It exits at the end of stdin, and after the `Done` of a hang or a
//!   memory finding. All cases of one process have the same environment variables.
//! - With [`WORKER_VAR`] set, it is a libFuzzer worker of a campaign. It writes each new finding
//!   into its folder and goes on; it exits after writing a hang or a memory finding, and when its
//!   parent dies.
//! - With [`lines::VAR`] set, it makes its table of source lines, prints the path, and exits.
//! - With [`SAMPLE_VAR`] set, it prints a [`Sample`] of that dataset as JSON, and exits.
//! - With none of these, it is a plain libFuzzer target that aborts on the first new finding.

pub mod deadline;
pub mod lines;
pub mod planted;
mod stats;

use std::path::PathBuf;

use lance_fuzz_model::base::release::Major;
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::cross_version::Record;
use lance_fuzz_model::triage::finding::Finding;
use serde::{Deserialize, Serialize};

pub use self::stats::*;

/// Any value selects the serving mode.
pub const SERVE_VAR: &str = "LANCE_FUZZ_SERVE";
/// In the serving mode, a suite whose open bugs are muted, as in a campaign.
pub const MUTE_VAR: &str = "LANCE_FUZZ_MUTE";
/// Any value makes the target print a panic's stack, and Lance's log as `RUST_LOG` asks.
pub const DEBUG_VAR: &str = "LANCE_FUZZ_DEBUG";
/// The folder of a dataset, which is only read.
pub const SAMPLE_VAR: &str = "LANCE_FUZZ_SAMPLE";
/// A [`Worker`] as JSON.
pub const WORKER_VAR: &str = "LANCE_FUZZ_WORKER";
/// Comma-separated `NAME@OP` or `NAME@OP%PERCENT`, such as `lose_row@write.delete%50`.
pub const SABOTAGE_VAR: &str = "LANCE_FUZZ_SABOTAGE";
/// Seconds after which an op is a hang. The default is [`DEFAULT_DEADLINE_SECONDS`].
pub const DEADLINE_VAR: &str = "LANCE_FUZZ_DEADLINE";
/// Resident MiB above which a case is a memory finding. The default is [`DEFAULT_MEMORY_MIB`].
pub const MEMORY_VAR: &str = "LANCE_FUZZ_MEMORY";

pub const DEFAULT_DEADLINE_SECONDS: f64 = 30.0;
pub const DEFAULT_MEMORY_MIB: u64 = 3072;

/// The running case, as text. Missing between cases.
pub const JOURNAL_FILE: &str = "journal.ron";
/// The worker process's [`Stats`] so far, replaced atomically after each case.
pub const STATS_FILE: &str = "stats.json";
/// A byte for each case of a merge, in order: 1 if it is kept.
pub const VERDICTS_FILE: &str = "verdicts";
/// `HASH.ron` for each new finding, after a `HASH.json` that holds its [`Finding`].
pub const FINDINGS_DIR: &str = "findings";
/// `HASH.ron` for each case that a guided worker keeps.
pub const CORPUS_DIR: &str = "corpus";
/// `BUG/HASH.ron` and `BUG/HASH.json`, for each hit on a known bug.
pub const KNOWN_DIR: &str = "known";

/// The dataset, in a folder that the command has named.
pub const TABLE_DIR: &str = "table";
/// Beside it, the target leaves a [`Record`] of each op of a case that passed, as a JSON list.
pub const RECORDS_FILE: &str = "records.json";

/// The bucket of the command's S3 server. It is also the key and the secret.
pub const S3_BUCKET: &str = "lance-fuzz";

/// A case that makes a small table like a user's dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// As text.
    pub case: String,
    /// The columns and indices that a case cannot have, in words.
    pub left_out: Vec<String>,
}

/// The start of a case, as another release of Lance has run it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CrossVersion {
    pub folder: PathBuf,
    /// The major version of the release that wrote there.
    pub major: Major,
    /// One for each op that it ran.
    pub records: Vec<Record>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    /// The worker's own folder. Its datasets go under `TMPDIR`.
    pub folder: PathBuf,
    /// The suite whose open bugs are muted.
    pub crashes: Option<PathBuf>,
    pub focus: Option<Family>,
    /// Every case is stored in the S3 server on this port of 127.0.0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub s3_port: Option<u16>,
    /// The file to which all workers append the records of their ledgers.
    pub ledger: Option<PathBuf>,
    /// The first file of the [table of source lines](lines).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<PathBuf>,
    /// A file that holds an [`Aim`](lines::Aim) as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aim: Option<PathBuf>,
    pub task: Task,
}

/// Where a worker's cases come from, and which of them it keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Searches by the lines that cases reach. Without [`Worker::lines`], every case is new.
    Guided,
    /// Mutates libFuzzer's input, as `cargo fuzz tmin` needs.
    Mutate,
    /// Runs neighbours of the case in this file or, if it `is_kept`, the case with more ops after
    /// it. It keeps none.
    Around { case: PathBuf, is_kept: bool },
    /// Generates every case afresh, and keeps none.
    Blind,
    /// Is given its cases, and notes in [`VERDICTS_FILE`] which have at least so many new features.
    Merge { least: usize },
    /// As `Guided`, but draws nothing: no case, no mutation and no environment.
    Repeat,
    /// Runs the cases without libFuzzer, and exits. Without `checks`, it runs only their writes.
    Bench { cases: Workload, checks: bool },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workload {
    /// The generator's cases for the seeds below this.
    Generated(u32),
    /// The files that this JSON file lists. A long list would not fit in [`WORKER_VAR`].
    Listed(PathBuf),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The case, as text.
    pub case: String,
    /// Present if an older release has run the case's first ops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cross_version: Option<CrossVersion>,
    /// A file for the edges that the run takes, as little-endian `u32`s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges_to: Option<PathBuf>,
    /// A folder in which a dataset on disk is made, as [`TABLE_DIR`], and left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep_in: Option<PathBuf>,
    /// For a case on S3, the server's port on 127.0.0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub s3_port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Ready(Build),
    /// This step is about to run, so a death is its doing.
    Step(usize),
    Done {
        finding: Option<Box<Finding>>,
        stats: Stats,
    },
}

/// What the target is made of.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub lance_version: String,
    /// `published crate`, or the path of the checkout.
    pub lance_source: String,
    pub lance_commit: Option<String>,
    /// Equal in two builds whose ops and checks are the same, whichever Lance they link.
    pub fuzzer: Option<String>,
    #[serde(default)]
    pub missing_areas: Vec<MissingArea>,
    pub sanitizer: Option<String>,
    /// The sabotage that was asked for, under which findings say nothing about Lance.
    pub sabotage: Option<String>,
}

/// A part of the driver that was left out, since it does not compile against this Lance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MissingArea {
    pub name: String,
    /// What the compiler said.
    pub error: String,
}
