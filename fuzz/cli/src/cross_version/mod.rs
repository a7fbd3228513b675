// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay --written-by`: runs a case across an upgrade. An older pylance writes its first part,
//! the Lance under test reads that and goes on, and the older release reads the result.

mod adapt;
mod case_run;
mod old_release;
mod read_back;
mod results;
mod schedule;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;

use lance_fuzz_model::format::pylance::Release;
use minijinja::Value;
use rayon::prelude::*;

use self::case_run::CaseRun;
use self::old_release::OldRelease;
use self::results::{Totals, Verdict};
use self::schedule::default_split;
use crate::commands::{HARNESS_FAILED, exit_code};
use crate::console::Progress;
use crate::crash_file;
use crate::prelude::*;
use crate::pylance::Python;
use crate::reduce::MIN_RUNS;

#[derive(clap::Args)]
pub struct CrossVersionArgs {
    /// Let this older pylance write each case's first part, and read the result
    #[arg(long, value_name = "RELEASE", requires = "paths")]
    #[arg(conflicts_with_all = ["baseline", "pylance"])]
    pub written_by: Option<Release>,
    /// The number of ops in the first part [default: up to the middle of the case's writes]
    #[arg(long, value_name = "N", requires = "written_by")]
    split: Option<NonZeroUsize>,
    /// Run only this many of the cases, picked at random
    #[arg(long, value_name = "N", requires = "written_by")]
    sample: Option<NonZeroUsize>,
}

/// What all cases of a run share.
struct Setup<'a> {
    old: OldRelease,
    target: Target,
    suite: &'a Suite,
    /// How often our Lance must pass a failed case alone, before the upgrade is blamed.
    runs: u32,
}

pub fn run(
    args: &CrossVersionArgs,
    written_by: Release,
    mut cases: Vec<(PathBuf, Case)>,
    suite: &Suite,
    runs: Option<u32>,
) -> Result<ExitCode> {
    if let Some(size) = args.sample {
        let random = RandomState::new();
        cases.sort_by_cached_key(|(path, _)| random.hash_one(path));
        cases.truncate(size.get());
        cases.sort_by(|a, b| a.0.cmp(&b.0));
    }
    let target = Target::under_test(None)?;
    let lance_version = target.build.lance_version.clone();
    let ours = lance_version.split(['-', '+']).next().unwrap_or_default();
    let is_older = written_by <= ours.parse()?;
    ensure!(is_older, "{written_by} is newer than the Lance under test");
    let (python, scratch) = (Python::install(written_by)?, target.scratch.clone());
    let setup = Setup {
        old: OldRelease { python, scratch },
        target,
        suite,
        runs: runs.unwrap_or(MIN_RUNS),
    };
    let progress = Progress::start();
    let rows = cases.par_iter().with_max_len(1).map(|(path, case)| {
        let split = args.split.map_or(default_split(case), NonZeroUsize::get);
        let result = CaseRun::run(&setup, case, split).with_context(|| files::shown(path))?;
        progress.count_case(cases.len());
        let command = format!("replay --written-by {written_by} --split {split}");
        let row = context! {
            split,
            path => files::shown(path),
            status => crash_file::status(case),
            reproduced => matches!(result.verdict, Verdict::Finding(_)),
            command => home::command_line(&command, path),
            ..Value::from_serialize(&result)
        };
        Ok((row, result))
    });
    let (cases, results): (Vec<_>, Vec<_>) = rows.collect::<Result<_>>()?;
    drop(progress);
    let totals = Totals::of(&results);
    let report = context! { lance_version, written_by, totals, cases };
    console::print_with("cross_version.txt", report)?;
    let has_findings = totals.findings > 0;
    ensure!(has_findings || totals.harness_faults == 0, HARNESS_FAILED);
    ensure!(totals.crossed > 0, "no case crossed, so nothing was tested");
    Ok(exit_code(has_findings))
}
