// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bench`: measures the fuzzer on fixed cases: its speed, how it grows with the number of rows,
//! and the noise in its feedback.

mod figures;

use std::ffi::OsString;

use lance_fuzz_protocol::{STATS_FILE, Stats, Task, Workload};

use self::figures::{Bulk, Measured};
use super::{HARNESS_FAILED, exit_code};
use crate::args::SuiteArgs;
use crate::clock::Stopped;
use crate::prelude::*;
use crate::target::libfuzzer::{self, Worker};

/// Runs of the bulk case at each size, in one process.
const BULK_RUNS: usize = 3;
/// As many as a generated case has without a bulk write.
const FEW_ROWS: u32 = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Cases, or folders of them, to run in place of generated ones
    #[arg(value_name = "PATH", conflicts_with = "cases")]
    paths: Vec<PathBuf>,
    /// How many cases to generate, from the seeds 0, 1, 2 and so on
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// The rows of a bulk write. It is measured at ten times as many too
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(10..=7000))]
    rows: u32,
    /// How often to run one case, to count the runs that pass for new
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeats: u32,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Where a case with a new finding goes [default: fuzz/artifacts/bench]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit with 1 if a target is missed
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (cases, _) = files::read_cases(&args.paths, false)?;
    let paths = cases.iter().map(|(path, _)| std::path::absolute(path));
    let mut bench = Bench {
        suite: args.suite.load()?,
        target: Target::under_test(None)?,
        findings: Vec::new(),
    };
    let measured = bench.measure(args, &paths.collect::<Result<Vec<_>, _>>()?);
    Artifact::save_all(&bench.findings, args.out.as_deref(), "artifacts/bench")?;
    let measured = measured?;
    console::print_with("bench.txt", measured.report(&bench.target.build))?;
    let is_fault = |artifact: &Artifact| artifact.kind() == Some(Kind::HarnessFault);
    ensure!(!bench.findings.iter().any(is_fault), HARNESS_FAILED);
    let has_missed = args.check && measured.goals().iter().any(|goal| !goal.is_met);
    Ok(exit_code(has_missed || !bench.findings.is_empty()))
}

struct Bench {
    suite: Suite,
    target: Target,
    /// What the cases found that the suite does not explain.
    findings: Vec<Artifact>,
}

impl Bench {
    fn measure(&mut self, args: &Args, paths: &[PathBuf]) -> Result<Measured> {
        let cases = match paths {
            [] => Workload::Generated(args.cases),
            _ => self.workload(paths)?,
        };
        note("Running the cases with their checks, then their writes with none");
        Ok(Measured {
            checked: self.speed(cases.clone(), true)?,
            unchecked: self.speed(cases, false)?,
            bulk: [self.bulk(args.rows)?, self.bulk(args.rows * 10)?],
            repeated: self.repeat(args.repeats)?,
        })
    }

    fn speed(&mut self, cases: Workload, checks: bool) -> Result<Stats> {
        self.work(Task::Bench { cases, checks }, &[])
    }

    fn bulk(&mut self, rows: u32) -> Result<Bulk> {
        note(format!("Running bulk writes of {rows} rows"));
        let (case, file) = self.bulk_case(rows)?;
        let stats = whole(self.speed(self.workload(&vec![file; BULK_RUNS])?, true)?)?;
        let costs = stats.costs.values();
        let outside = costs.map(|cost| cost.cpu_seconds - cost.lance_cpu_seconds);
        Ok(Bulk {
            rows,
            cpu_seconds_outside_lance: outside.sum::<f64>() / BULK_RUNS as f64,
            model_bytes: model_bytes(&case),
        })
    }

    /// Runs a guided worker whose every mutation gives the same case.
    fn repeat(&mut self, runs: u32) -> Result<Stats> {
        note(format!("Running one case {runs} times"));
        let corpus = self.bulk_case(FEW_ROWS)?.1.with_file_name("");
        // libFuzzer counts the empty input as a run.
        let runs = format!("-runs={}", runs + 1);
        whole(self.work(Task::Repeat, &[runs.into(), corpus.into()])?)
    }

    fn work(&mut self, task: Task, args: &[OsString]) -> Result<Stats> {
        let (target, folder) = (&self.target, self.target.scratch.subfolder()?);
        let settings = libfuzzer::settings(target, &self.suite, task)?;
        let mut worker = Worker::start(target, settings, folder.path(), args)?;
        let process = &mut worker.process;
        let status = process.wait(Deadline::NEVER, || target.ensure_room());
        let is_success = status?.ok_or(Stopped)?.success();
        self.findings.extend(worker.findings()?);
        self.findings
            .extend(worker.running_case().map(|case| Artifact::new(case, None)));
        let output = worker.process.cause_of_death().actual;
        ensure!(is_success, "the target ended in a case: {output}");
        files::read_json(&worker.folder.join(STATS_FILE)).context("the target ran no case")
    }

    /// The paths must be absolute.
    fn workload(&self, paths: &[PathBuf]) -> Result<Workload> {
        let list = self.target.scratch.path().join("cases.json");
        files::write(&list, serde_json::to_vec(paths)?)?;
        Ok(Workload::Listed(list))
    }

    /// A case with an op of most families, and its file, which is alone in its folder.
    fn bulk_case(&self, rows: u32) -> Result<(Case, PathBuf)> {
        let size = format!("bulk: (rows: {rows},");
        let case = files::parse_text(include_str!("bulk.ron").replace("bulk: (rows: 1,", &size))?;
        let file = self.target.scratch.subfolder()?.keep().join("case.ron");
        files::write(&file, case.to_text())?;
        Ok((case, file))
    }
}

/// A case that ends early would meet its targets without earning them.
fn whole(stats: Stats) -> Result<Stats> {
    let is_whole = stats.restarts + stats.cut_short_by_known + stats.skipped_for_known == 0;
    ensure!(is_whole, "a known bug ends the bulk case early");
    Ok(stats)
}

/// What the model holds at the end of the case, with every version.
fn model_bytes(case: &Case) -> Option<usize> {
    let before = heap_bytes()?;
    let _last = case.states().pop();
    heap_bytes()?.checked_sub(before)
}

fn heap_bytes() -> Option<usize> {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            // SAFETY: `mallinfo2` has no preconditions.
            let heap = unsafe { libc::mallinfo2() };
            Some(heap.uordblks + heap.hblkhd)
        }
        _ => None,
    }
}
