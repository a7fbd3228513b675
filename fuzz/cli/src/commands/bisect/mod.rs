// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect`: runs a case's Python reproducer on published pylance releases, to see which have its
//! bug. Needs no target.

mod search;

use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::python;
use lance_fuzz_model::format::pylance::{Release, Verdict, Verdicts};
use minijinja::Value;

use super::exit_code;
use crate::args::parse_time;
use crate::prelude::*;
use crate::pylance::{self, Ending, Python, StepResult};
use crate::scratch::Scratch;
use crate::{bug_list, crash_file};

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file, a raw libFuzzer artifact, or a folder of crash files
    case: PathBuf,
    /// The oldest release to search
    #[arg(long, value_name = "RELEASE", default_value = "1.0.0")]
    since: Release,
    /// Try exactly these, such as 10.0.0,14.0.2, instead of searching
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(conflicts_with = "since")]
    releases: Vec<Release>,
    /// A reproducer that runs for longer has hung
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    timeout: Duration,
    /// Write the verdicts into the crash file, beside those that it has
    #[arg(long)]
    record: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (mut cases, mut skipped) = (Vec::new(), Vec::new());
    if args.case.is_dir() {
        for entry in Suite::load(Some(&args.case))?.open_bugs() {
            let path = files::shown(&entry.path);
            match script(&entry.case) {
                Ok(_) => cases.push((entry.path.clone(), entry.case.clone())),
                Err(error) => skipped.push(context! { path, reason => error.to_string() }),
            }
        }
    } else {
        let case = files::read_case(&args.case)?;
        let missing = "--record needs a `bug` section, which `add` writes";
        ensure!(!args.record || case.bug.is_some(), missing);
        script(&case).with_context(|| files::shown(&args.case))?;
        cases.push((args.case.clone(), case));
    }
    let mut releases = args.releases.clone();
    if releases.is_empty() {
        releases = pylance::published()?;
        releases.retain(|release| *release >= args.since);
        ensure!(!releases.is_empty(), "no release is as new as --since");
    }
    let report = |(path, case): &(PathBuf, Case)| bisect(args, &releases, path, case);
    let (cases, verdicts): (Vec<_>, Vec<_>) = cases.iter().map(report).try_collect()?;
    match args.case.is_dir() {
        true => console::print_with("bisect_folder.txt", context! { cases, skipped })?,
        false => console::print_with("bisect.txt", &cases[0])?,
    }
    let has = |verdict| verdicts.iter().any(|all| all.with(verdict).count() > 0);
    let is_tested = has(Verdict::Buggy) || has(Verdict::Passes);
    ensure!(is_tested, "none of these releases could test a case");
    Ok(exit_code(has(Verdict::Buggy)))
}

fn script(case: &Case) -> Result<String> {
    Ok(python::script(&Plan::of(case)?)?)
}

/// Returns the report on one case, and its verdicts.
fn bisect(args: &Args, among: &[Release], path: &Path, case: &Case) -> Result<(Value, Verdicts)> {
    note(path.display());
    let mut rows = BTreeMap::new();
    let mut attempt = |release: Release| {
        let (verdict, detail) = try_on(&Python::install(release)?, case, args.timeout)?;
        note(format!("pylance {release}: {verdict}"));
        let detail = detail.trim_end();
        rows.insert(release, context! { release, verdict, detail });
        Ok(verdict)
    };
    let verdicts = if args.releases.is_empty() {
        search::search(among, attempt)?
    } else {
        let entry = |release: &Release| anyhow::Ok((*release, attempt(*release)?));
        Verdicts(among.iter().map(entry).try_collect()?)
    };
    if args.record {
        // The file is read again, since a search takes long enough for someone to edit it.
        let mut case = files::read_case(path)?;
        let mut bug = case.bug.take().context("the `bug` section is gone")?;
        bug.pylance.learn(&verdicts);
        files::write(path, crash_file::text(&case, bug, Some(path))?)?;
        bug_list::refresh(&std::path::absolute(path)?.with_file_name(""))?;
    }
    let (path, releases) = (files::shown(path), rows.into_values().collect_vec());
    Ok((
        context! { path, releases, bug => verdicts.span() },
        verdicts,
    ))
}

/// An old release can fail for a reason of its own. That says nothing about this bug, so a failure
/// counts only if it looks like a symptom that the crash file records.
fn try_on(python: &Python, case: &Case, timeout: Duration) -> Result<(Verdict, String)> {
    let script = match script(&case.on_release(python.major())) {
        Ok(script) => script,
        Err(error) => return Ok((Verdict::NotTestable, error.to_string())),
    };
    let (mut steps, log) = python.run_script(&Scratch::create()?, &script, None, timeout)?;
    let (result, bug) = (steps.remove(0), case.bug.as_ref());
    let mut symptoms = bug.into_iter().flat_map(|bug| bug.signatures());
    let is_the_bug = bug.is_none() || symptoms.any(|(symptom, _)| shows(&result, &log, symptom));
    let (verdict, reason) = match result.ending {
        Ending::Passed => (Verdict::Passes, ""),
        Ending::LacksApi => (Verdict::NotTestable, "lacks the API: "),
        _ if is_the_bug => (Verdict::Buggy, ""),
        _ => (Verdict::NotTestable, "fails in another way: "),
    };
    Ok((verdict, format!("{reason}{}", result.summary())))
}

fn shows(result: &StepResult, log: &str, symptom: &Symptom) -> bool {
    match symptom {
        // pyarrow has its own message for an invalid array.
        Symptom::Invalid(_) if result.message.starts_with("ArrowInvalid: Column ") => true,
        Symptom::Error(site) | Symptom::Panic(site) | Symptom::Invalid(site) => {
            let words = site.message.split(|letter: char| !letter.is_alphabetic());
            // A symptom's message may be cut short in its last word.
            let mut whole_words = words.clone().take((words.count() - 1).max(1));
            matches!(result.ending, Ending::Error | Ending::Died)
                && whole_words.all(|word| result.message.contains(word) || log.contains(word))
        }
        _ => match symptom.kind() {
            Kind::Hang => result.ending == Ending::TimedOut,
            Kind::Abort | Kind::Memory => result.ending == Ending::Died,
            _ => result.ending == Ending::Wrong,
        },
    }
}
