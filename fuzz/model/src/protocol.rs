// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How the `lance-fuzz` command talks to the `dataset_ops` target.
//!
//! libFuzzer owns the target's arguments, so the mode comes from the environment:
//!
//! - With [`SERVE_VAR`] set, the target never enters libFuzzer. It prints [`Event::Ready`], then
//!   runs each [`Request`] line on stdin and answers with [`Event`] lines on stdout. Nothing is
//!   muted without [`MUTE_VAR`]. It exits at the end of stdin, and after the `Done` of a hang or a
//!   memory finding. All cases of one process have the same knobs.
//! - With [`WORKER_VAR`] set, it is a libFuzzer worker of a campaign. It writes each new finding
//!   into its folder and goes on; it exits after writing a hang or a memory finding, and when its
//!   parent dies.
//! - With neither, it is a plain libFuzzer target that aborts on the first new finding.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::handover::Handover;
use crate::op::Family;

/// Any value selects the serving mode.
pub const SERVE_VAR: &str = "LANCE_FUZZ_SERVE";
/// In the serving mode, a suite whose open bugs are stepped over, as in a campaign.
pub const MUTE_VAR: &str = "LANCE_FUZZ_MUTE";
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
/// A mutant mostly repeats its parent, so new cases reach more for their time (`docs/figures.md`).
pub const DEFAULT_FRESH_PERCENT: u8 = 100;

/// How the harness fault begins with which a target answers a case that it has no means to run.
pub const LACKS_AREA: &str = "This build lacks";
pub const PYTHON_CANNOT_SAY: &str = "Python cannot say";

/// The running case, as text. Missing between cases.
pub const JOURNAL_FILE: &str = "journal.ron";
/// The worker process's [`Stats`] so far, replaced atomically after each case.
pub const STATS_FILE: &str = "stats.json";
/// A byte for each case of a merge, in order: 1 if it is kept.
pub const VERDICTS_FILE: &str = "verdicts";
/// `HASH.ron` for each new finding, after a `HASH.json` that holds its [`Finding`].
pub const FINDINGS_DIR: &str = "findings";
/// `BUG/HASH.ron` and `BUG/HASH.json`, for each hit on a known bug.
pub const KNOWN_DIR: &str = "known";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    /// The worker's own folder. Its datasets go under `TMPDIR`.
    pub folder: PathBuf,
    /// The suite whose open bugs are muted.
    pub crashes: Option<PathBuf>,
    pub focus: Option<Family>,
    /// The file to which all workers append the records of their [ledgers](crate::feedback::Ledger).
    pub ledger: Option<PathBuf>,
    pub task: Task,
}

/// Where a worker's cases come from, and which of them it keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Mutates the corpus, but for this share of new cases.
    Guided { fresh_percent: u8 },
    /// Generates every case afresh, and keeps none.
    Blind,
    /// Is given its cases, and notes in [`VERDICTS_FILE`] which have at least so many new features.
    Merge { least: usize },
    /// As `Guided`, with a mutation that changes nothing.
    Repeat,
    /// Runs the cases without libFuzzer, and exits. Without `checks`, it runs only their writes.
    Bench { cases: Workload, checks: bool },
}

impl Default for Task {
    fn default() -> Self {
        Self::Guided {
            fresh_percent: DEFAULT_FRESH_PERCENT,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workload {
    /// The generator's cases for the seeds below this.
    Generated(u32),
    /// The files that this JSON file lists. A long list would not fit in [`WORKER_VAR`].
    Listed(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The case, as text.
    pub case: String,
    /// Present if an older release has run the case's first ops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<Handover>,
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpCounts {
    pub executed: u64,
    /// Refused by Lance, as the model allows.
    pub refused: u64,
    /// Not run, since an earlier refusal left the table without what the op needs.
    pub skipped: u64,
    /// Staged, and then refused since a rival had landed.
    pub conflicts: u64,
    /// Staged, and then committed though a rival had landed.
    pub rebases: u64,
    /// Injected faults that fired.
    pub faults: u64,
    /// To the store in memory, by the op itself and not by the checks that follow it.
    pub requests: Requests,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requests {
    /// How many ops made these.
    pub ops: u64,
    pub puts: u64,
    pub gets: u64,
    pub lists: u64,
    pub deletes: u64,
}

impl Requests {
    pub fn add(&mut self, other: &Self) {
        self.ops += other.ops;
        self.puts += other.puts;
        self.gets += other.gets;
        self.lists += other.lists;
        self.deletes += other.deletes;
    }
}

/// What the steps of one kind cost, with their checks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub ops: u64,
    pub cpu_seconds: f64,
    /// The part of it that was spent during calls to Lance.
    pub lance_cpu_seconds: f64,
}

impl Cost {
    pub fn add(&mut self, other: &Self) {
        self.ops += other.ops;
        self.cpu_seconds += other.cpu_seconds;
        self.lance_cpu_seconds += other.lance_cpu_seconds;
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    pub cases: u64,
    /// Ops whose outcome was compared with the model, refusals included.
    pub ops_checked: u64,
    /// CPU time of the whole process.
    pub cpu_seconds: f64,
    /// Wall time inside calls to Lance.
    pub lance_seconds: f64,
    /// CPU time of the whole process during those calls.
    pub lance_cpu_seconds: f64,
    /// The most of any one process.
    pub peak_resident_mib: u64,
    /// Further runs of a case, to tell its new edges from noise. `cases` counts them too.
    pub reruns: u64,
    /// Cases that were judged new.
    pub kept: u64,
    /// How often a case started again, without a write that had met a known bug.
    pub restarts: u64,
    pub cut_short_by_known: u64,
    /// The same, by the stem of the bug's file.
    pub cut_short_by: BTreeMap<String, u64>,
    /// Cases not run, since they match the trigger of an open abort, hang or memory bug.
    pub skipped_for_known: u64,
    pub harness_faults: u64,
    /// Keyed `family.op`.
    pub ops: BTreeMap<String, OpCounts>,
    /// Keyed by the stem of the bug's file.
    pub known_hits: BTreeMap<String, u64>,
    /// Queries that were free to use an index, on a table that had one.
    pub index_queries: u64,
    /// How many of their plans did, keyed by the kind of index.
    pub index_uses: BTreeMap<String, u64>,
    /// Ops that Lance carried out, counted under each of their trigger facts.
    pub forms: BTreeMap<String, u64>,
    /// Keyed `family.op`.
    pub costs: BTreeMap<String, Cost>,
}

impl Stats {
    pub fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.ops_checked += other.ops_checked;
        self.cpu_seconds += other.cpu_seconds;
        self.lance_seconds += other.lance_seconds;
        self.lance_cpu_seconds += other.lance_cpu_seconds;
        self.peak_resident_mib = self.peak_resident_mib.max(other.peak_resident_mib);
        self.reruns += other.reruns;
        self.restarts += other.restarts;
        self.kept += other.kept;
        self.cut_short_by_known += other.cut_short_by_known;
        self.skipped_for_known += other.skipped_for_known;
        self.harness_faults += other.harness_faults;
        self.index_queries += other.index_queries;
        for (op, counts) in &other.ops {
            let sum = self.ops.entry(op.clone()).or_default();
            sum.executed += counts.executed;
            sum.refused += counts.refused;
            sum.skipped += counts.skipped;
            sum.conflicts += counts.conflicts;
            sum.rebases += counts.rebases;
            sum.faults += counts.faults;
            sum.requests.add(&counts.requests);
        }
        for (op, cost) in &other.costs {
            self.costs.entry(op.clone()).or_default().add(cost);
        }
        for (sums, more) in [
            (&mut self.cut_short_by, &other.cut_short_by),
            (&mut self.known_hits, &other.known_hits),
            (&mut self.index_uses, &other.index_uses),
            (&mut self.forms, &other.forms),
        ] {
            for (key, count) in more {
                *sums.entry(key.clone()).or_default() += count;
            }
        }
    }
}
