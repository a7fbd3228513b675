// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs ops on a published pylance release, and says how each ended.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lance_fuzz_export::plan::{Outcome, Plan, TableCheck};
use lance_fuzz_export::python::stepwise;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::{Misfit, Model};
use lance_fuzz_model::handover::{Record, TABLE_DIR};
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::wal::Wal;
use lance_fuzz_model::{Case, release};
use serde::Deserialize;
use serde_json::json;

use crate::bisect::release::Release;
use crate::clock::{self, Deadline, POLL};
use crate::scratch::Scratch;
use crate::target::{Process, death};

pub const PROGRAMS: [(&str, &str); 2] = [
    ("runner.py", include_str!("../bisect/runner.py")),
    ("stepper.py", include_str!("stepper.py")),
];
const STDERR: &str = "stderr.log";
const PATIENCE: Duration = Duration::from_secs(120);
const MOST_CHARS: usize = 400;

/// What the older release asserts after each write and each reopen, unless it is told otherwise.
pub const CHECKS: &[TableCheck] = &[TableCheck::Rows, TableCheck::Indices, TableCheck::Metadata];

/// As `stepper.py` names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    /// As the model allows.
    Refused,
    LacksApi,
    Wrong,
    Error,
    /// Or hung.
    Died,
    /// The script is at fault.
    Broken,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Ran {
    step: usize,
    pub ending: Ending,
    #[serde(default)]
    pub words: String,
    #[serde(default)]
    version: u64,
    #[serde(default)]
    required: Vec<bool>,
    /// The indices that the release called too new at any step of its run, and did without.
    #[serde(skip)]
    pub ignored: Vec<String>,
}

impl Ran {
    pub fn has_failed(&self) -> bool {
        matches!(self.ending, Ending::Wrong | Ending::Error | Ending::Died)
    }

    /// Of a step that passed.
    pub fn record(&self) -> Record {
        Record {
            effect: Some(0),
            version: self.version,
            required: self.required.clone(),
        }
    }
}

/// Ops to run, and the state that they start from.
pub struct Job<'a> {
    pub model: Model,
    /// The numbers of the model's commits.
    pub versions: BTreeMap<Tick, u64>,
    pub ops: &'a [Op],
    pub checks: &'a [TableCheck],
}

pub struct Older {
    pub release: Release,
    pub python: PathBuf,
    pub scratch: Arc<Scratch>,
}

impl Older {
    pub fn major(&self) -> u32 {
        self.release.0[0]
    }

    /// For each op, why Python cannot express it, if so.
    pub fn obstacles(&self, model: Model, ops: &[Op]) -> Vec<Option<String>> {
        release::as_in(self.major(), || match plan(model, ops, CHECKS) {
            Ok(plan) => (plan.steps.iter())
                .map(|it| stepwise::obstacle(&plan, it).map(|it| it.0))
                .collect(),
            Err(Misfit(cause)) => vec![Some(cause); ops.len()],
        })
    }

    /// How each op ended, up to the first write that did not pass. The dataset is in `folder`.
    pub fn run(&self, job: Job<'_>, folder: &Path) -> Result<Vec<Ran>> {
        let is_uri = job.model.settings.storage == Storage::FileUri;
        let script = release::as_in(self.major(), || {
            stepwise::script(&plan(job.model, job.ops, job.checks)?, &job.versions)
        })?;
        let queries = (1..).zip(job.ops).filter(|it| it.1.kind().is_query());
        let queries: Vec<usize> = queries.map(|it| it.0).collect();
        let home = self.scratch.subfolder()?;
        let home = home.path();
        for (name, text) in PROGRAMS.into_iter().chain([("case.py", script.as_str())]) {
            fs::write(home.join(name), text).context("cannot write a temporary file")?;
        }
        let mut command = Command::new(&self.python);
        command
            .args(["-E", "-s", "stepper.py", "case.py"])
            .arg(std::path::absolute(folder.join(TABLE_DIR))?)
            .arg(json!({ "is_uri": is_uri, "queries": queries }).to_string());
        let last_words = self.finish(&mut command, home)?;

        let (mut steps, ignored) = (BTreeMap::new(), ignored_indices(home)?);
        let log = fs::read_to_string(home.join("steps.jsonl")).unwrap_or_default();
        for line in log.lines() {
            let mut ran: Ran = serde_json::from_str(line).context("a step's log is broken")?;
            ensure!(!ran.words.contains("(os error 28)"), "the disk is full");
            if ran.ending == Ending::Died {
                ran.words.clone_from(&last_words);
            }
            let words = ran.words.split_whitespace().collect::<Vec<_>>().join(" ");
            ran.words = words.chars().take(MOST_CHARS).collect();
            ran.ignored.clone_from(&ignored);
            steps.insert(ran.step, ran);
        }
        let release = self.release;
        ensure!(
            !steps.is_empty(),
            "pylance {release} ended before the first step: {last_words}"
        );
        Ok(steps.into_values().collect())
    }

    /// Runs the command in `home`, and says how it ended.
    fn finish(&self, command: &mut Command, home: &Path) -> Result<String> {
        let log = home.join(STDERR);
        command
            .current_dir(home)
            .env("TMPDIR", home)
            .env("LANCE_LOG", "warn")
            .env_remove("LANCE_LOG_FILE")
            // As in the target, so that a case does the same on every machine.
            .envs([("LANCE_CPU_THREADS", "2"), ("OPENBLAS_NUM_THREADS", "1")])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            // Ctrl-C must reach only us, or the child's death would look like a finding.
            .process_group(0);
        let cannot_run = || format!("cannot run {}", self.python.display());
        let mut process = Process::new(command.spawn().with_context(cannot_run)?);
        let deadline = Deadline::after(PATIENCE);
        while !deadline.has_passed() {
            if let Some(status) = process.0.try_wait()? {
                return Ok(death::last_words(status, &log));
            }
            thread::sleep(POLL);
        }
        clock::ensure_not_interrupted()?;
        Ok(format!("no answer in {} s", PATIENCE.as_secs()))
    }
}

/// Lance warns of each index whose version or type it does not know (`warn_about_unsupported_indices`).
fn ignored_indices(home: &Path) -> Result<Vec<String>> {
    let log = fs::read(home.join(STDERR))?;
    let name = |line: &str| {
        let (_, rest) = line.strip_suffix(", ignoring it")?.split_once("] Index ")?;
        Some(rest.rsplit_once(" has ")?.0.to_owned())
    };
    Ok(String::from_utf8_lossy(&log)
        .lines()
        .filter_map(name)
        .collect())
}

/// Unlike a reproducer, it checks the table after each write, and ends at any write's refusal.
fn plan(model: Model, ops: &[Op], checks: &[TableCheck]) -> Result<Plan, Misfit> {
    let case = Case {
        bug: None,
        settings: model.settings.clone(),
        ops: ops.to_vec(),
    };
    let mut plan = Plan::after(model, &case)?;
    plan.steps.truncate(ops.len());
    for step in &mut plan.steps {
        let is_checked = step.op == Op::Reopen || step.after.tick > step.model.clock;
        // Python reads a MemWAL only through a writer of its own.
        step.wal = Wal::default();
        step.checks = checks.iter().copied().filter(|_| is_checked).collect();
        if let Outcome::MayBeRefused(refusals) = &step.outcome
            && !step.op.kind().is_query()
        {
            step.outcome = Outcome::MayEndHere(refusals.clone());
        }
    }
    Ok(plan)
}
