// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a run or a triage found. `summary.json` is this module's [`Summary`], and the Markdown,
//! HTML and terminal reports are all rendered from it.

pub mod bug_report;
mod verdict;

use std::time::SystemTime;

use lance_fuzz_model::format::describe;
use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::{Build, Stats};
use minijinja::Value;

use crate::aim::Aimed;
use crate::baseline::Signal;
use crate::commands::exit_code;
use crate::crash_file;
use crate::out::{self, Out};
use crate::prelude::*;
use crate::triage::{Candidate, Triage};

/// The figures of one campaign, or of several added up.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    #[serde(flatten)]
    pub build: Build,
    pub started: String,
    pub seconds: f64,
    pub jobs: usize,
    /// One for each campaign.
    pub seeds: Vec<u64>,
    pub focus: Option<Family>,
    pub is_blind: bool,
    /// The functions of `--aim` and `--changed`, the least reached first.
    #[serde(default)]
    pub aim: Option<Vec<Aimed>>,
    #[serde(flatten)]
    pub stats: Stats,
    /// Over several campaigns, the most that any one reached.
    pub edges: usize,
    /// The same for states of the model.
    pub states: usize,
    /// For each campaign, points of seconds since the start and edges reached by then.
    pub edges_over_time: Vec<Vec<(f64, usize)>>,
    /// The corpus entries and seeds at the start.
    pub corpus_size: usize,
    pub corpus_added: usize,
    pub workers_started: usize,
    pub was_interrupted: bool,
    /// How many hits on known bugs were shrunk, to see whether they hid another bug.
    pub known_hits_shrunk: usize,
    pub known_hits_compared: usize,
    /// Not compared with the baseline or, if there is none, not shrunk.
    pub known_hits_unchecked: usize,
    /// The last output of the first worker that died outside any case.
    pub stray_death: Option<String>,
    /// What kept the run from doing its job.
    pub problems: Vec<String>,
}

impl Figures {
    pub fn new(target: &Target) -> Self {
        Self {
            build: target.build.clone(),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            ..Self::default()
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
        self.aim = self.aim.take().or(other.aim);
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
#[derive(Debug, Serialize, Deserialize)]
pub struct Reported {
    pub state: State,
    /// The case's file, inside the output folder.
    pub file: String,
    /// How many findings were grouped into this one.
    pub artifacts: u64,
    #[serde(flatten)]
    pub bug: Candidate,
    /// Failures with other signatures that seem to have the same cause.
    #[serde(default)]
    pub also: Vec<Candidate>,
    /// What only templates and other programs read. It is derived from the fields above.
    #[serde(flatten)]
    description: serde_json::Value,
}

impl Reported {
    /// `of` are the artifacts that it stands for.
    pub fn new(
        bug: Candidate,
        also: Vec<Candidate>,
        state: State,
        file: String,
        of: &[&Artifact],
        run: &Triage,
    ) -> Self {
        let (Failure { case, finding, .. }, path) = (&bug.failure, run.out.join(&file));
        // Shrinking with no baseline could turn a regression into the old bug that it resembles.
        let add = match (bug.is(Signal::Regression), bug.lookalikes.is_empty()) {
            (true, true) => "add --no-shrink",
            (true, false) => "add --no-shrink --distinct",
            (false, true) => "add",
            (false, false) => "add --distinct",
        };
        let fixed = run.suite.fixed(case, finding);
        // An open bug with this trigger and another symptom may well have the same cause.
        let triggered = || Some(&run.suite.triggered(case, finding.step)?.name);
        let akin = bug
            .cause
            .resembles
            .as_ref()
            .or_else(triggered)
            .filter(|_| bug.is(Signal::Backlog) && bug.is_shrunk);
        let description = serde_json::json!({
            "title": bug.failure.title(),
            "kind": finding.kind,
        "severity": finding.severity,
        "needs": crash_file::needs(&bug.failure.to_bug()).into_iter().filter(|_| bug.is_shrunk).collect_vec(),
        "blamed_step": bug.cause.blamed_step(finding),
            "symptom": finding.symptom.to_string(),
            "trigger": bug.is_shrunk.then(|| bug.failure.signature().trigger.to_string()),
            "rule": refusal_rule(&bug.failure, bug.comparison.signal),
            "path": files::shown(&path),
            "ops": case.ops.len(),
            "rows": case.row_count(),
            "regression_of": fixed.filter(|_| state == State::Confirmed).map(|entry| &entry.name),
            "akin_to": akin,
        "also_titles": also.iter().map(|other| other.failure.title()).collect_vec(),
            "settings": describe::settings(case),
            "steps": bug_report::steps(case, Some(finding)),
            "replay_command": home::command_line("replay", &path),
            "add_command": home::command_line(add, &path),
        });
        Self {
            state,
            file,
            artifacts: of.iter().map(|member| member.weight).sum::<u64>().max(1),
            bug,
            also,
            description,
        }
    }
}

/// For changed behaviour, the rule to add to the model if Lance refuses the request on purpose.
pub fn refusal_rule(Failure { case, finding, .. }: &Failure, signal: Signal) -> Option<String> {
    let kind = finding.clean_error?;
    let op = case.ops.get(finding.step)?.kind();
    // A symptom has `_` for whatever varies, so its longest fixed part is in every such message.
    let parts = finding.symptom.site()?.message.split('_').map(str::trim);
    let words = parts.max_by_key(|part| part.len())?.to_lowercase();
    (signal == Signal::Changed).then_some(format!(
        "// In the errors.rs of the op's area, under fuzz/model/src/ops/. Then allow it in `expect`\n\
         // of {op:?}, for no more requests than Lance's check turns down.\n\
         NEW_RULE: [{kind:?}], {words:?}, \"why Lance refuses\";"
    ))
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    /// One sentence.
    pub verdict: String,
    pub baseline: Option<Build>,
    /// The baseline differs in more than Lance, so all that it lacks is backlog.
    pub has_another_fuzzer: bool,
    #[serde(flatten)]
    pub run: Figures,
    /// Findings in Lance that are not filed, regressions first.
    pub findings: Vec<Reported>,
    /// The fuzzer's own failures.
    pub faults: Vec<Reported>,
    /// Artifacts that came with no record of a finding, and gave none.
    pub passed: Vec<String>,
    pub known_bugs: Vec<Value>,
    pub triage_seconds: f64,
}

impl Summary {
    pub fn write(&self, out: &Out) -> Result<()> {
        files::write(&out.join(out::JSON), serde_json::to_vec_pretty(self)?)?;
        // The bug report of each confirmed bug that is listed, as fields and as Markdown, by file.
        let mut reports = BTreeMap::new();
        for entry in &self.findings {
            let Failure { case, finding, .. } = &entry.bug.failure;
            let is_listed = entry.bug.is_new || entry.bug.is(Signal::Regression);
            if is_listed && entry.state == State::Confirmed {
                let report =
                    bug_report::fields(case, Some(finding), &entry.bug.cause, &self.run.build)?;
                let text = render("bug_report.md", context! { report })?;
                reports.insert(&entry.file, context! { text, ..report });
            }
        }
        let is_green = matches!(self.is_red(), Ok(false));
        let page = context! { run => self, reports, is_green };
        files::write(&out.join(out::MARKDOWN), render("summary.md", &page)?)?;
        files::write(&out.join(out::HTML), render("report.html", &page)?)
    }

    /// Prints it, and gives the command's exit status.
    pub fn finish(&self, out: &Out) -> Result<ExitCode> {
        let page = context! { run => self, report => files::shown(&out.join(out::HTML)) };
        console::print(self, &render("summary.txt", page)?)?;
        Ok(exit_code(self.is_red()?))
    }
}
