// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bench`: throughput and the other figures that have a target.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::protocol::{Stats, Workload};

use super::Exit;
use crate::bench::figures::{Figures, GROWTH, Load};
use crate::bench::{Bench, listed};
use crate::console::{Console, note};
use crate::home;
use crate::report::render;
use crate::suite::Suite;
use crate::target::Target;
use crate::triage::Artifact;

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
    /// The suite whose open bugs are stepped over [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    /// Where a case with a new finding goes [default: fuzz/artifacts/bench]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit with 1 if a target is missed
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let named = (!args.paths.is_empty()).then(|| case_files(&args.paths));
    let named = named.transpose()?;
    let suite = Suite::load_or_empty(args.crashes.as_deref())?;
    let (target, build) = Target::prepare()?;
    let cases = match named {
        Some(files) => listed(&files, target.scratch.path())?,
        None => Workload::Generated(args.cases),
    };
    let mut bench = Bench {
        target: &target,
        crashes: &suite.gather_in(target.scratch.path().join("crashes"))?,
        findings: Vec::new(),
    };
    let measured =
        measure(args, cases, &mut bench).map(|(runs, bulk)| Figures::new(build, runs, bulk));
    Artifact::set_aside(&bench.findings, args.out.as_deref(), home::BENCH_OUT)?;
    let figures = measured?;
    console.result(&figures, &render::bench(&figures)?)?;
    let is_fault = |it: &Artifact| {
        it.recorded
            .as_ref()
            .is_some_and(|it| it.kind == Kind::HarnessFault)
    };
    ensure!(
        !bench.findings.iter().any(is_fault),
        "the fuzzer itself failed, which says nothing about Lance"
    );
    let has_missed = figures.targets.iter().any(|it| !it.is_met);
    Ok(Exit::findings_if(
        !bench.findings.is_empty() || (args.check && has_missed),
    ))
}

fn measure(args: &Args, cases: Workload, bench: &mut Bench<'_>) -> Result<([Stats; 3], [Load; 2])> {
    note("Running the cases with their checks");
    let checked = bench.speed(cases.clone(), true)?;
    note("Running their writes with no checks");
    let baseline = bench.speed(cases, false)?;
    note("Running bulk writes");
    let bulk = [bench.bulk(args.rows)?, bench.bulk(args.rows * GROWTH)?];
    note(format!("Running one case {} times", args.repeats));
    Ok(([checked, baseline, bench.repeat(args.repeats)?], bulk))
}

fn case_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let cases = super::replay::read_all(paths)?;
    let paths = cases.iter().map(|(path, _)| std::path::absolute(path));
    Ok(paths.collect::<Result<_, _>>()?)
}
