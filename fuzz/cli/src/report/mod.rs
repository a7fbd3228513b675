// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a run or a triage found. `summary.json` is this module's [`Summary`], and the Markdown,
//! HTML and terminal forms are all rendered from it.

pub mod form;
mod plot;
pub mod render;
pub mod rule;
pub mod verdict;

use std::time::SystemTime;

use anyhow::Result;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::op::Family;
use lance_fuzz_model::protocol::{Build, Stats, Task};
use lance_fuzz_model::{Case, describe};
use serde::{Deserialize, Serialize};

use crate::baseline::{Commits, OnBaseline, Signal};
use crate::campaign::Plan;
use crate::out::{self, Out};
use crate::{files, home, suite};

/// Seconds since the start, and the edges reached by then.
pub type Curve = Vec<(f64, usize)>;

/// The figures of one campaign, or of several added up.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fuzzing {
    #[serde(flatten)]
    pub build: Build,
    pub started: String,
    pub seconds: f64,
    pub jobs: usize,
    /// One for each campaign.
    pub seeds: Vec<u64>,
    pub focus: Option<Family>,
    pub is_blind: bool,
    #[serde(flatten)]
    pub stats: Stats,
    /// Over several campaigns, the most that any one reached.
    pub edges: usize,
    /// The same for states of the model.
    #[serde(default)]
    pub states: usize,
    /// One curve for each campaign.
    pub edges_over_time: Vec<Curve>,
    /// The corpus entries and seeds at the start.
    pub corpus_size: usize,
    pub corpus_added: usize,
    pub workers_started: usize,
    pub was_interrupted: bool,
    /// How many hits on known bugs were shrunk, to see whether they hid another bug.
    pub known_hits_shrunk: usize,
    #[serde(default)]
    pub known_hits_compared: usize,
    /// Not compared with the baseline or, if there is none, not shrunk.
    #[serde(default)]
    pub known_hits_unchecked: usize,
    /// The last words of the first worker that died outside any case.
    pub stray_death: Option<String>,
    /// What kept the run from doing its job.
    pub problems: Vec<String>,
}

impl Fuzzing {
    /// The figures of no campaign at all.
    pub fn none(build: Build) -> Self {
        Self {
            build,
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            seconds: 0.0,
            jobs: 0,
            seeds: Vec::new(),
            focus: None,
            is_blind: false,
            stats: Stats::default(),
            edges: 0,
            states: 0,
            edges_over_time: Vec::new(),
            corpus_size: 0,
            corpus_added: 0,
            workers_started: 0,
            was_interrupted: false,
            known_hits_shrunk: 0,
            known_hits_compared: 0,
            known_hits_unchecked: 0,
            stray_death: None,
            problems: Vec::new(),
        }
    }

    pub fn new(plan: &Plan, corpus_size: usize) -> Self {
        Self {
            jobs: plan.jobs,
            seeds: vec![plan.seed],
            focus: plan.focus,
            is_blind: plan.task == Task::Blind,
            edges_over_time: vec![Curve::new()],
            corpus_size,
            ..Self::none(plan.build.clone())
        }
    }

    /// Adds a campaign that ran beside this one.
    pub fn add(&mut self, other: Self) {
        self.started = other.started.min(self.started.clone());
        self.seconds = self.seconds.max(other.seconds);
        self.jobs += other.jobs;
        self.seeds.extend(other.seeds);
        self.focus = self.focus.or(other.focus);
        self.is_blind |= other.is_blind;
        self.stats.add(&other.stats);
        self.edges = self.edges.max(other.edges);
        self.states = self.states.max(other.states);
        self.edges_over_time.extend(other.edges_over_time);
        self.corpus_size = self.corpus_size.max(other.corpus_size);
        self.corpus_added += other.corpus_added;
        self.workers_started += other.workers_started;
        self.was_interrupted |= other.was_interrupted;
        self.known_hits_shrunk += other.known_hits_shrunk;
        self.known_hits_compared += other.known_hits_compared;
        self.known_hits_unchecked += other.known_hits_unchecked;
        self.stray_death = self.stray_death.take().or(other.stray_death);
        self.problems.extend(other.problems);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It failed again in a fresh process.
    Confirmed,
    /// A worker saw it, but no fresh process did.
    Unreproduced,
    /// Triage stopped before it got there.
    Untriaged,
}

/// One bug, or one harness fault.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reported {
    pub title: String,
    #[serde(default)]
    pub signal: Signal,
    /// False if the memory had it.
    #[serde(default)]
    pub is_new: bool,
    pub on_baseline: Option<OnBaseline>,
    /// For a regression.
    pub commits: Option<Commits>,
    /// For changed behaviour, what to add to the model.
    pub rule: Option<String>,
    pub state: State,
    pub kind: Kind,
    pub symptom: String,
    pub trigger: Option<String>,
    /// The case's file, inside the output folder.
    pub file: String,
    /// The same file, as seen from where the command ran.
    pub path: String,
    /// How many findings were grouped into this one.
    pub artifacts: u64,
    /// How many of `runs` fresh processes failed.
    pub failures: u32,
    pub runs: u32,
    pub is_minimal: bool,
    pub ops: usize,
    pub rows: usize,
    /// The open bug whose trigger muted this one.
    pub hidden_by: Option<String>,
    /// The bug that this looks like, which is fixed or whose own case passes.
    pub regression_of: Option<String>,
    /// An open bug with this trigger and another symptom, which may well have the same cause.
    pub akin_to: Option<String>,
    pub finding: Finding,
    pub settings: String,
    pub steps: Vec<String>,
    /// The contents of the case's file.
    pub case: String,
    pub replay_command: String,
    pub add_command: String,
}

impl Reported {
    pub fn new(state: State, case: &Case, finding: &Finding, file: String, out: &Out) -> Self {
        let path = out.join(&file);
        let mut steps = describe::steps(case);
        steps.truncate(case.ops.len().max(finding.step + 1));
        Self {
            title: suite::default_title(case, finding),
            signal: Signal::of_old(finding),
            is_new: true,
            on_baseline: None,
            commits: None,
            rule: None,
            state,
            kind: finding.kind,
            symptom: finding.symptom.to_string(),
            trigger: None,
            file,
            path: path.to_string_lossy().into_owned(),
            artifacts: 1,
            failures: 0,
            runs: 0,
            is_minimal: false,
            ops: case.ops.len(),
            rows: case.row_count(),
            hidden_by: None,
            regression_of: None,
            akin_to: None,
            finding: finding.clone(),
            settings: describe::settings(case),
            steps,
            case: case.to_text(),
            replay_command: home::command_line("replay", &path),
            add_command: home::command_line("add", &path),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownBug {
    pub name: String,
    pub title: String,
    pub hits: u64,
    /// Its own case passes on this build, so it muted nothing.
    #[serde(default)]
    pub is_gone: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    /// One sentence.
    #[serde(default)]
    pub verdict: String,
    pub baseline: Option<Build>,
    /// The baseline differs in more than Lance, so all that it lacks is backlog.
    #[serde(default)]
    pub has_another_fuzzer: bool,
    #[serde(flatten)]
    pub fuzzing: Fuzzing,
    /// Findings in Lance that are not filed, regressions first.
    pub findings: Vec<Reported>,
    /// The fuzzer's own failures.
    pub faults: Vec<Reported>,
    /// Artifacts that came with no record of a finding, and gave none.
    pub passed: Vec<String>,
    pub known_bugs: Vec<KnownBug>,
    pub triage_seconds: f64,
}

impl Summary {
    pub fn write(&self, out: &Out) -> Result<()> {
        files::write(
            &out.join(out::SUMMARY_JSON),
            serde_json::to_vec_pretty(self)?,
        )?;
        files::write(&out.join(out::SUMMARY_MARKDOWN), render::markdown(self)?)?;
        files::write(&out.join(out::REPORT_HTML), render::html(self)?)
    }
}
