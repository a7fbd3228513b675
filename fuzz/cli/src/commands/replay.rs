// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay PATH...`: runs cases in fresh processes. Nothing is muted.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::trigger::Trace;
use serde::Serialize;
use serde_json::json;

use super::{Exit, Jobs, across, gate};
use crate::clock::Deadline;
use crate::console::{Console, counted, note};
use crate::reduce::{reproduce, runs_for};
use crate::suite::Suite;
use crate::target::{Outcome, Target};
use crate::{corpus, files, home, parallel};

/// The accepted chance that replay misses a bug which fails at its recorded rate.
pub const MISS_CHANCE: f64 = 0.001;
/// A rate of 1 comes from a few runs, and a case with no rate may be flaky too.
const MIN_RUNS: u32 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Cases, raw libFuzzer artifacts, or folders of them
    paths: Vec<PathBuf>,
    /// The crash suite [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    /// Fresh processes to try before a case passes [default: 3, or more for its recorded rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    across: across::Args,
}

/// `open` or `fixed` for a crash file, else `unfiled`.
pub fn status_of(case: &Case) -> String {
    let bug = case.bug.as_ref();
    bug.map_or_else(|| "unfiled".to_owned(), |bug| bug.status.to_string())
}

/// What became of one case.
#[derive(Serialize)]
pub struct Replayed {
    pub path: String,
    pub status: String,
    pub reproduced: bool,
    pub runs: u32,
    pub finding: Option<Finding>,
}

impl Replayed {
    pub fn of(target: &Target, path: &Path, case: &Case, runs: Option<u32>) -> Result<Self> {
        let bug = case.bug.as_ref();
        let rate = bug.map_or(1.0, |bug| bug.rate);
        let runs = runs.unwrap_or_else(|| runs_for(rate, MISS_CHANCE).max(MIN_RUNS));
        let (finding, runs) = match reproduce(target, case, runs, Deadline::NEVER)? {
            (Outcome::Passed, runs) => (None, runs),
            (Outcome::Failed(finding), runs) => (Some(*finding), runs),
            (Outcome::Stopped, _) => bail!("interrupted"),
        };
        Ok(Self {
            path: path.to_string_lossy().into_owned(),
            status: status_of(case),
            reproduced: finding.is_some(),
            runs,
            finding,
        })
    }

    pub fn ensure_no_harness_fault(&self) -> Result<()> {
        let is_fault = |finding: &Finding| finding.kind == Kind::HarnessFault;
        ensure!(
            !self.finding.as_ref().is_some_and(is_fault),
            "{}: the fuzzer itself failed, which says nothing about Lance",
            self.path
        );
        Ok(())
    }
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    replayed: Replayed,
    /// The open bug that accounts for the finding.
    known_as: Option<String>,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    if args.paths.is_empty() {
        let suite = Suite::load(args.crashes.as_deref())?;
        return gate::run(&suite, args.runs, args.jobs.count(), console);
    }
    let cases = match args.across.written_by {
        Some(_) => read_with(&args.paths, corpus::read_unless_stale)?,
        None => read_all(&args.paths)?,
    };
    let suite = suite_for_names(args)?;
    if let Some(release) = args.across.written_by {
        let replay = across::Replay {
            cases,
            suite,
            runs: args.runs.unwrap_or(MIN_RUNS),
            jobs: args.jobs.count(),
        };
        return across::run(&args.across, release, replay, console);
    }
    let (target, build) = Target::prepare()?;
    let rows = parallel::map(&cases, args.jobs.count(), |(path, case)| {
        let replayed = Replayed::of(&target, path, case, args.runs)?;
        let both = suite.as_ref().zip(replayed.finding.as_ref());
        let known =
            both.and_then(|(suite, it)| suite.explaining(Status::Open, &Trace::of(case), it));
        let known_as = known.map(|entry| entry.name.clone());
        Ok(Row { replayed, known_as })
    })?;
    let value = json!({ "lance_version": build.lance_version, "cases": rows });
    console.result(&value, &text(&rows)?)?;
    for row in &rows {
        row.replayed.ensure_no_harness_fault()?;
    }
    Ok(Exit::findings_if(
        rows.iter().any(|it| it.replayed.reproduced),
    ))
}

/// The suite only names known bugs here, so a broken default one must not stop a replay.
fn suite_for_names(args: &Args) -> Result<Option<Suite>> {
    match Suite::load_or_empty(args.crashes.as_deref()) {
        Err(error) if args.crashes.is_none() => {
            note(format!("warning: known bugs will not be named: {error:#}"));
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Reads everything before anything runs, so that bad input is refused at once.
pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Case)>> {
    read_with(paths, |path| files::read_case(path).map(Some))
}

fn read_with(
    paths: &[PathBuf],
    read: impl Fn(&Path) -> Result<Option<Case>>,
) -> Result<Vec<(PathBuf, Case)>> {
    let mut cases = Vec::new();
    for path in paths {
        let found = match path.is_dir() {
            true => files::cases_under(path)?,
            false => vec![path.clone()],
        };
        ensure!(!found.is_empty(), "{} holds no cases", path.display());
        for path in found {
            cases.extend(read(&path)?.map(|case| (path, case)));
        }
    }
    Ok(cases)
}

fn text(rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for Row { replayed, known_as } in rows {
        let Replayed { path, runs, .. } = replayed;
        let Some(finding) = &replayed.finding else {
            let runs = counted(*runs as usize, "run");
            writeln!(text, "ok    {path}: no finding in {runs}")?;
            continue;
        };
        write!(text, "FAIL  {path}: {finding}")?;
        if let Some(name) = known_as {
            writeln!(text, "  known as: {name}")?;
        }
        let command = home::command_line("replay", Path::new(path));
        writeln!(text, "  reproduce: {command}\n")?;
    }
    if rows.len() > 1 {
        let failed = rows.iter().filter(|row| row.replayed.reproduced).count();
        writeln!(text, "{failed} of {} cases failed", rows.len())?;
    }
    Ok(text)
}
