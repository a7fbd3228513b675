// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay PATH...`: runs cases in fresh processes. Nothing is muted.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::trigger::Trace;
use serde::Serialize;
use serde_json::json;

use super::builds::{Builds, Sides};
use super::{Exit, Jobs, across, gate};
use crate::baseline::{Commits, Comparison, OnBaseline, Signal};
use crate::clock::Deadline;
use crate::console::{Console, counted, note};
use crate::reduce::{MIN_RUNS, SEARCH_RUNS, reproduce, runs_to_pass};
use crate::report::rule;
use crate::suite::Suite;
use crate::target::{Outcome, Target};
use crate::{corpus, files, home, parallel};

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
    builds: Builds,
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
        let runs = runs.unwrap_or_else(|| runs_to_pass(rate));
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
        if let Some(finding) = &self.finding {
            let path = &self.path;
            ensure!(!finding.is_unsupported(), "{path}: {}", finding.actual);
            ensure!(
                finding.kind != Kind::HarnessFault,
                "{path}: the fuzzer itself failed, which says nothing about Lance"
            );
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    replayed: Replayed,
    /// The open bug that accounts for the finding.
    known_as: Option<String>,
    signal: Option<Signal>,
    on_baseline: Option<OnBaseline>,
    /// For a regression against a baseline.
    commits: Option<Commits>,
    /// For changed behaviour, what to add to the model.
    rule: Option<String>,
}

impl Row {
    fn of(sides: &Sides, case: &Case, replayed: Replayed, suite: Option<&Suite>) -> Result<Self> {
        let mut row = Self {
            known_as: None,
            signal: replayed.finding.as_ref().map(Signal::of_old),
            on_baseline: None,
            commits: None,
            rule: None,
            replayed,
        };
        let finding = row.replayed.finding.as_ref();
        let Some(finding) = finding.filter(|finding| finding.kind != Kind::HarnessFault) else {
            return Ok(row);
        };
        let known = suite.and_then(|all| all.explaining(Status::Open, &Trace::of(case), finding));
        row.known_as = known.map(|entry| entry.name.clone());
        let Some(baseline) = &sides.baseline else {
            if case
                .bug
                .as_ref()
                .is_some_and(|bug| bug.status == Status::Fixed)
            {
                row.signal = Some(Signal::Regression);
            }
            return Ok(row);
        };
        let patience = SEARCH_RUNS * 2 * row.replayed.runs;
        let comparison =
            baseline.compare(&sides.target, (case, finding), patience, Deadline::NEVER)?;
        row.on_baseline = Some(comparison.on_baseline().context("interrupted")?);
        if matches!(comparison, Comparison::Differs(_)) {
            let signal = baseline.signal_of_difference(&sides.build, finding);
            row.signal = Some(signal);
            row.commits = (signal == Signal::Regression).then(|| baseline.commits_to(&sides.build));
            row.rule = rule::allowing(case, finding).filter(|_| signal == Signal::Changed);
        }
        Ok(row)
    }
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    if args.paths.is_empty() {
        let suite = Suite::load(args.crashes.as_deref())?;
        return gate::run(&suite, &args.builds, args.runs, args.jobs.count(), console);
    }
    let cases = match args.across.written_by {
        Some(_) => read_with(&args.paths, corpus::read_unless_stale)?,
        None => read_all(&args.paths)?,
    };
    let suite = suite_for_names(args)?;
    if let Some(release) = args.across.written_by {
        ensure!(
            args.builds.baseline.is_none() && args.builds.under_test.pylance.is_none(),
            "--written-by takes neither --baseline nor --pylance"
        );
        let replay = across::Replay {
            cases,
            suite,
            runs: args.runs.unwrap_or(MIN_RUNS),
            jobs: args.jobs.count(),
        };
        return across::run(&args.across, release, replay, console);
    }
    let sides = args.builds.prepare()?;
    let rows = parallel::map(&cases, args.jobs.count(), |(path, case)| {
        let replayed = Replayed::of(&sides.target, path, case, args.runs)?;
        Row::of(&sides, case, replayed, suite.as_ref())
    })?;
    let value = json!({
        "lance_version": sides.build.lance_version,
        "lance_commit": sides.build.lance_commit,
        "baseline": sides.baseline.as_ref().map(|baseline| &baseline.build),
        "cases": rows,
    });
    console.result(&value, &text(&rows)?)?;
    let has_regression = rows.iter().any(|row| row.commits.is_some());
    for row in rows.iter().filter(|_| !has_regression) {
        row.replayed.ensure_no_harness_fault()?;
    }
    let has_finding = rows.iter().any(|row| row.replayed.reproduced);
    Ok(Exit::findings_if(
        has_regression || has_finding && sides.baseline.is_none(),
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
    for row in rows {
        let Replayed { path, runs, .. } = &row.replayed;
        let Some(finding) = &row.replayed.finding else {
            let runs = counted(*runs as usize, "run");
            writeln!(text, "ok    {path}: no finding in {runs}")?;
            continue;
        };
        write!(text, "FAIL  {path}: {finding}")?;
        if let Some(name) = &row.known_as {
            writeln!(text, "  known as: {name}")?;
        }
        if let Some((signal, on_baseline)) = row.signal.zip(row.on_baseline) {
            writeln!(text, "  signal:   {signal}; {on_baseline}")?;
        }
        if let Some(Commits { good, bad }) = &row.commits {
            writeln!(text, "  between:  {good}..{bad}")?;
        }
        if let Some(rule) = &row.rule {
            writeln!(
                text,
                "  If that is meant:\n    {}",
                rule.replace('\n', "\n    ")
            )?;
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
