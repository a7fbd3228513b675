// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay PATH...`: runs cases in fresh processes. Nothing is muted.

mod gate;

use lance_fuzz_model::format::bug::Status;
use minijinja::Value;
use rayon::prelude::*;

use super::{HARNESS_FAILED, exit_code};
use crate::args::{BuildArgs, SuiteArgs, case_or_bug};
use crate::baseline::{Baseline, Commits, Comparison, OnBaseline, Signal};
use crate::prelude::*;
use crate::reduce::{SEARCH_RUNS, recorded_rate, runs_to_pass};
use crate::{crash_file, cross_version, report};

#[derive(clap::Args)]
pub struct Args {
    /// Cases, bugs' names, raw libFuzzer artifacts, or folders of them
    #[arg(value_parser = case_or_bug())]
    paths: Vec<PathBuf>,
    /// Fresh processes to try before a case passes [default: 3, or more for its recorded rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    builds: BuildArgs,
    #[command(flatten)]
    cross_version: cross_version::CrossVersionArgs,
}

/// What became of one case.
#[derive(Default, Serialize)]
pub struct Replayed {
    path: String,
    status: String,
    pub reproduced: bool,
    runs: u32,
    pub finding: Option<Finding>,
    /// The case that has the finding.
    #[serde(skip)]
    pub case: Case,
    /// Its number, if the file's own case passed and one under `also` failed.
    pub also: Option<usize>,
    signal: Option<Signal>,
    /// The open bug that explains the finding.
    known_as: Option<String>,
    on_baseline: Option<OnBaseline>,
    /// For a regression against a baseline.
    commits: Option<Commits>,
    /// For changed behaviour, what to add to the model.
    rule: Option<String>,
}

impl Replayed {
    /// A crash file passes only if all its cases do.
    pub fn of(target: &Target, path: &Path, case: &Case, runs: Option<u32>) -> Result<Self> {
        let mut row = Self {
            path: files::shown(path),
            status: crash_file::status(case),
            case: case.clone(),
            ..Self::default()
        };
        for (number, case) in case.with_witnesses().into_iter().enumerate() {
            let runs = runs.unwrap_or_else(|| runs_to_pass(recorded_rate(&case)));
            let Some(failure) = target.fresh(Deadline::NEVER).reproduce(&case, runs)? else {
                row.runs = if number == 0 { runs } else { row.runs };
                continue;
            };
            if number == 0 || !failure.finding.is_unsupported() {
                let (finding, also) = (Some(failure.finding), (number > 0).then_some(number));
                return Ok(Self {
                    reproduced: true,
                    runs: failure.runs,
                    finding,
                    case,
                    also,
                    ..row
                });
            }
        }
        Ok(row)
    }

    pub fn ensure_no_harness_fault(&self) -> Result<()> {
        match &self.finding {
            Some(fault) if fault.is_unsupported() => bail!("{}: {}", self.path, fault.actual),
            Some(fault) if fault.kind == Kind::HarnessFault => {
                bail!("{}: {HARNESS_FAILED}", self.path)
            }
            _ => Ok(()),
        }
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if args.paths.is_empty() {
        return gate::run(args);
    }
    let written_by = args.cross_version.written_by;
    let (cases, _) = files::read_cases(&args.paths, written_by.is_some())?;
    let suite = match args.suite.load() {
        // The suite only names known bugs here, so a broken default one must not stop a replay.
        Err(error) if args.suite.crashes.is_none() => {
            console::note(format!("warning: known bugs will not be named: {error:#}"));
            Suite::default()
        }
        suite => suite?,
    };
    if let Some(release) = written_by {
        return cross_version::run(&args.cross_version, release, cases, &suite, args.runs);
    }
    let (target, baseline) = args.builds.prepare()?;
    let rows = cases.par_iter().with_max_len(1).map(|(path, case)| {
        let mut row = Replayed::of(&target, path, case, args.runs)?;
        let Some(finding) = &row.finding else {
            return Ok(row);
        };
        let case = &row.case;
        let mut failure = Failure::new(case, finding.clone(), 1);
        let mut comparison = Comparison::none(finding);
        let is_fixed = case.bug.as_ref().map(|bug| bug.status) == Some(Status::Fixed);
        if comparison.signal != Signal::Harness {
            row.known_as = suite.known(case, finding).map(|entry| entry.name.clone());
            if let Some(baseline) = &baseline {
                let patience = SEARCH_RUNS * 2 * row.runs;
                comparison = baseline.compare(&target, &mut failure, patience, Deadline::NEVER)?;
            } else if is_fixed {
                comparison.signal = Signal::Regression;
            }
        }
        row.rule = report::refusal_rule(&failure, comparison.signal);
        (row.signal, row.on_baseline) = (Some(comparison.signal), comparison.on_baseline);
        row.commits = comparison.commits;
        Ok(row)
    });
    let cases: Vec<Replayed> = rows.collect::<Result<_>>()?;
    let report = context! { cases, ..builds(&target, &baseline) };
    console::print_with("replay.txt", report)?;
    if cases.iter().any(|row| row.commits.is_some()) {
        return Ok(exit_code(true));
    }
    cases
        .iter()
        .try_for_each(Replayed::ensure_no_harness_fault)?;
    let has_finding = cases.iter().any(|row| row.reproduced);
    Ok(exit_code(has_finding && baseline.is_none()))
}

fn builds(target: &Target, baseline: &Option<Baseline>) -> Value {
    context! {
        lance_version => target.build.lance_version,
        lance_commit => target.build.lance_commit,
        baseline => baseline.as_ref().map(|baseline| &baseline.target.build),
    }
}
