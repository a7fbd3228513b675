// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `suspects`: where to look for the cause of a failing case.

use lance_fuzz_model::format::describe;

use super::shrink::{does_not_fail, find_failure};
use crate::args::{SuiteArgs, case_or_bug, parse_time};
use crate::cause::Locator;
use crate::prelude::*;
use crate::report::bug_report;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file, a bug's name or a raw libFuzzer artifact
    #[arg(value_parser = case_or_bug())]
    case: PathBuf,
    /// Stop shrinking after this long
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (case, suite) = (files::read_case(&args.case)?, args.suite.load()?);
    let (target, never) = (Target::under_test(None)?, Deadline::NEVER);
    let seen = find_failure(&target, &case)?.with_context(|| does_not_fail(&args.case))?;
    ensure!(
        seen.finding.kind != Kind::HarnessFault,
        "{}: {}",
        super::HARNESS_FAILED,
        seen.finding
    );
    let failure = seen.shrunk(&target, None, args.time, never)?;
    let cause = Locator::new(&target, &suite).cause(&target, &failure, None, never)?;
    clock::ensure_not_interrupted()?;
    let Failure { case, finding, .. } = &failure;
    let fields = context! {
        finding,
        settings => describe::settings(case),
        steps => bug_report::steps(case, Some(finding)),
        blamed_step => cause.blamed_step(finding),
        suspects => cause.suspects,
    };
    console::print_with("suspects.txt", fields)?;
    Ok(ExitCode::SUCCESS)
}
