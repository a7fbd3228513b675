// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `export`: a case as a Rust test, a Python script, or a bug report in Lance's template.

use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::{python, rust};
use lance_fuzz_protocol::Build;

use super::replay::Replayed;
use super::shrink::does_not_fail;
use crate::args::case_or_bug;
use crate::cause::{Cause, Locator};
use crate::prelude::*;
use crate::pylance;
use crate::report::bug_report;
use crate::target::locate;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("format").required(true))]
pub struct Args {
    /// A case, a crash file, a bug's name or a raw libFuzzer artifact
    #[arg(value_parser = case_or_bug())]
    case: PathBuf,
    /// A #[tokio::test] that uses only Lance's public API
    #[arg(long, group = "format")]
    rust: bool,
    /// A standalone pylance script
    #[arg(long, group = "format")]
    python: bool,
    /// A Markdown report in Lance's bug template, with both reproducers
    #[arg(long, group = "format")]
    issue: bool,
    /// With --issue: name this version and go by the crash file, instead of running the case
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["rust", "python"])]
    lance_version: Option<String>,
    /// With --issue: one line that says what is wrong [default: the crash file's, or from the ops]
    #[arg(long, conflicts_with_all = ["rust", "python"])]
    title: Option<String>,
    /// Expect what this release means, such as 15.0.0 or newest. --issue runs the case on its wheel
    #[arg(long, value_name = "RELEASE")]
    pylance: Option<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    if let Some(name) = &args.pylance {
        files::declare_release(&pylance::resolve(name)?.to_string());
    }
    let (case, path) = (files::read_case(&args.case)?, files::shown(&args.case));
    let plan = Plan::of(&case).context(path.clone())?;
    let (format, text) = match args {
        Args { rust: true, .. } => ("rust", rust::test(&plan).context(path.clone())?),
        Args { python: true, .. } => ("python", python::script(&plan).context(path.clone())?),
        _ => ("issue", issue(args, &case)?),
    };
    console::print(context! { path, format, text }, &text)?;
    Ok(ExitCode::SUCCESS)
}

/// A crash file keeps only the symptom, so what Lance really answers comes from a replay.
fn issue(args: &Args, case: &Case) -> Result<String> {
    let mut build = Build::default();
    let (mut finding, mut cause) = (None, Cause::default());
    let version = args.lance_version.clone();
    let version = version.or_else(|| version_before_first_build(args, case));
    if let Some(version) = &version {
        let missing = "--lance-version needs a crash file, which `add` writes";
        ensure!(case.bug.is_some(), missing);
        build.lance_version.clone_from(version);
    } else {
        let target = Target::under_test(args.pylance.as_deref())?;
        let replayed = Replayed::of(&target, &args.case, case, None)?;
        replayed.ensure_no_harness_fault()?;
        let has_symptom = replayed.reproduced || case.bug.is_some();
        ensure!(has_symptom, does_not_fail(&args.case));
        finding = replayed.finding.filter(|_| replayed.also.is_none());
        match &finding {
            Some(seen) => {
                cause = Locator::new(&target, &Suite::load(None)?).cause(
                    &target,
                    &Failure::new(case, seen.clone(), 1),
                    None,
                    Deadline::NEVER,
                )?
            }
            None => note(
                "warning: the case passes on this build, so the text has only the recorded symptom",
            ),
        }
        build = target.build;
    }
    let mut report = bug_report::fields(case, finding.as_ref(), &cause, &build)?;
    if let Some(title) = &args.title {
        report = context! { title, ..report };
    }
    let was_run = version.is_none();
    render("bug_report.md", context! { report, was_run })
}

/// The version to name if the text can come from a crash file, and need not wait for a first build.
fn version_before_first_build(args: &Args, case: &Case) -> Option<String> {
    if args.pylance.is_some() || locate::is_built() {
        return None;
    }
    let Some(bug) = &case.bug else {
        note("The case has no `bug` section, so only a run can say what goes wrong.");
        return None;
    };
    note("Lance is not built yet, so the text lacks its actual answer. `replay` builds it.");
    let Some(span) = bug.pylance.span() else {
        note("warning: the crash file names no release: pass --lance-version");
        return Some("not recorded".to_owned());
    };
    Some(format!("pylance {}", span.last_buggy))
}
