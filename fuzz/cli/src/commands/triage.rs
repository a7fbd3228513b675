// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `triage`: groups artifacts, or the output folders of several runs, into one report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use lance_fuzz_model::protocol::FINDINGS_DIR;
use lance_fuzz_model::text;

use super::builds::{Builds, Sides};
use super::{Exit, Jobs, parse_time};
use crate::console::Console;
use crate::out::{self, Out};
use crate::report::{Fuzzing, State, Summary, render, verdict};
use crate::suite::Suite;
use crate::triage::{Artifact, Memory, Triage};
use crate::{files, home, recheck};

#[derive(clap::Args)]
pub struct Args {
    /// Folders of artifacts, output folders of runs, or folders that hold such
    #[arg(value_name = "DIR", required = true)]
    inputs: Vec<PathBuf>,
    /// Stop after this long, and list what is left as untriaged
    #[arg(long, default_value = "30m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    builds: Builds,
    #[command(flatten)]
    known: Known,
    /// Where the bugs and the report go [default: fuzz/artifacts/triage]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let out = home::folder(args.out.as_deref(), home::TRIAGE_OUT, "--out")?;
    let mut inputs = Inputs {
        own_out: out.canonicalize().ok(),
        ..Inputs::default()
    };
    for path in &args.inputs {
        inputs.gather(path)?;
    }
    if inputs.artifacts.is_empty() && inputs.runs.is_empty() {
        ensure!(inputs.problems.is_empty(), inputs.problems.join("\n"));
        bail!(
            "found no artifacts and no runs in {}",
            args.inputs[0].display()
        );
    }
    let (mut suite, mut memory) = args.known.read()?;
    let Sides {
        target,
        build,
        baseline,
    } = args.builds.prepare()?;
    let out = Out::open(&out)?;
    // What an earlier command left untriaged in this folder is triaged too.
    for left in Artifact::pending_in(&out)? {
        inputs.artifacts.entry(left.digest.clone()).or_insert(left);
    }
    let artifacts: Vec<_> = inputs.artifacts.into_values().collect();
    for artifact in &artifacts {
        artifact.store(&out.join(out::PENDING))?;
    }
    let jobs = args.jobs.count();
    recheck::open_bugs(&mut suite, &target, jobs)?;
    memory.refresh(&suite, &target, jobs)?;
    let mut fuzzing = Fuzzing::none(build);
    fuzzing.problems = inputs.problems;
    inputs.runs.into_iter().for_each(|run| fuzzing.add(run));
    let triage = Triage {
        target: &target,
        baseline: baseline.as_ref(),
        suite: &suite,
        memory: &memory,
        jobs,
        time: args.time,
    };
    finish(
        &triage.report(artifacts, &[], fuzzing, &out)?,
        &out,
        console,
    )
}

/// What is no news.
#[derive(clap::Args)]
pub struct Known {
    /// The suite whose open bugs are not new [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    /// Report open bugs too, as if none were filed
    #[arg(long, conflicts_with = "crashes")]
    no_mute: bool,
    /// Remember findings here for later runs: a regression stays red, and backlog is new only once
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
}

impl Known {
    pub fn read(&self) -> Result<(Suite, Memory)> {
        let suite = match self.no_mute {
            true => Suite::default(),
            false => Suite::load_or_empty(self.crashes.as_deref())?,
        };
        Ok((suite, Memory::read(self.memory.as_deref())?))
    }
}

/// Prints a summary and gives its verdict.
pub fn finish(summary: &Summary, out: &Out, console: Console) -> Result<Exit> {
    let text = render::terminal(summary, &out.join(out::REPORT_HTML))?;
    console.result(summary, &text)?;
    Ok(Exit::findings_if(verdict::is_red(summary)?))
}

#[derive(Default)]
struct Inputs {
    /// Skipped when it lies inside an input, or each triage would count the last one again.
    own_out: Option<PathBuf>,
    artifacts: BTreeMap<String, Artifact>,
    runs: Vec<Fuzzing>,
    /// One bad file must not cost the report on all the others.
    problems: Vec<String>,
}

impl Inputs {
    fn gather(&mut self, path: &Path) -> Result<()> {
        if path.is_file() {
            self.add(Artifact::read(path));
            return Ok(());
        }
        if out::is_out_folder(path) {
            return self.gather_run(path);
        }
        for entry in files::entries(path)? {
            let is_folder = entry.is_dir() && !entry.is_symlink();
            if files::may_be_case(&entry) || is_folder && entry.canonicalize().ok() != self.own_out
            {
                self.gather(&entry)?;
            }
        }
        Ok(())
    }

    /// A run's own triage is not redone: its shrunk cases stand for the artifacts behind them.
    fn gather_run(&mut self, folder: &Path) -> Result<()> {
        let workers = files::entries_if_any(&folder.join(out::WORKERS))?;
        let unharvested = workers.iter().map(|worker| worker.join(FINDINGS_DIR));
        for pending in unharvested.chain([folder.join(out::PENDING)]) {
            if pending.is_dir() {
                self.gather(&pending)?;
            }
        }
        let path = folder.join(out::SUMMARY_JSON);
        if !path.exists() {
            let folder = folder.display();
            self.problems
                .push(format!("the run in {folder} did not finish"));
            return Ok(());
        }
        let summary: Summary = files::read_json(&path)?;
        let reported = summary.findings.into_iter().chain(summary.faults);
        for bug in reported.filter(|bug| bug.state != State::Untriaged) {
            let source = folder.join(&bug.file).to_string_lossy().into_owned();
            let case = text::parse(bug.case.as_bytes());
            let case = case.map_err(|error| anyhow!("{source}:{}: {}", error.line, error.cause));
            self.add(case.map(|case| Artifact {
                source,
                weight: bug.artifacts,
                hidden_by: bug.hidden_by,
                regressed_in: bug.commits,
                ..Artifact::new(case, Some(bug.finding))
            }));
        }
        self.runs.push(summary.fuzzing);
        Ok(())
    }

    fn add(&mut self, artifact: Result<Artifact>) {
        match artifact {
            Err(error) => self.problems.push(format!("{error:#}")),
            Ok(artifact) => {
                let weight = artifact.weight;
                let entry = self.artifacts.entry(artifact.digest.clone());
                entry
                    .and_modify(|twin| twin.weight += weight)
                    .or_insert(artifact);
            }
        }
    }
}
