// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `add`: shrinks a case and files it in the crash suite. Adding a bug twice changes nothing.

use anyhow::anyhow;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::format::bug::{Bug, Builds, Origin, Status};
use ron::extensions::Extensions;

use super::exit_code;
use super::shrink::{does_not_fail, find_failure, report_result};
use crate::args::{SuiteArgs, TargetArgs, parse_time};
use crate::prelude::*;
use crate::suite::Entry;
use crate::{bug_list, crash_file};

#[derive(clap::Args)]
pub struct Args {
    /// A case, a raw libFuzzer artifact, or a crash file from a report
    case: PathBuf,
    /// One line that says what is wrong [default: from the ops and the symptom]
    #[arg(long)]
    title: Option<String>,
    /// `open` or `fixed` [default: the file's, else open]
    #[arg(long, value_parser = parse_ron::<Status>)]
    status: Option<Status>,
    /// `fuzzer` or `written` [default: the file's, else fuzzer]
    #[arg(long, value_parser = parse_ron::<Origin>)]
    origin: Option<Origin>,
    /// The upstream issue or pull request
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The cause, and where Lance promises otherwise
    #[arg(long)]
    note: Option<String>,
    /// `all` or `debug`: the builds that have a bug which no pylance wheel shows
    #[arg(long, value_parser = parse_ron::<Builds>)]
    builds: Option<Builds>,
    /// The crash file's name, without `.ron` [default: from the title]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Keep the case as another way in which this bug shows
    #[arg(long, value_name = "BUG")]
    #[arg(conflicts_with_all = ["title", "status", "origin", "upstream", "note", "builds", "name", "symptom"])]
    same_as: Option<String>,
    /// File it though an open bug has its symptom and trigger, since it is another bug
    #[arg(long, conflicts_with = "same_as")]
    distinct: bool,
    /// How the last op of a fixed case used to fail, such as `MissingRow`
    #[arg(long, value_parser = parse_ron::<Symptom>)]
    symptom: Option<Symptom>,
    /// File the case as it is
    #[arg(long)]
    no_shrink: bool,
    /// Stop shrinking after this long
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// Parses a value as a crash file spells it.
fn parse_ron<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let ron = ron::Options::default().with_default_extension(Extensions::UNWRAP_VARIANT_NEWTYPES);
    ron.from_str(text).map_err(|error| anyhow!(error.code))
}

fn parse_name(text: &str) -> Result<String> {
    let name = text.strip_suffix(".ron").unwrap_or(text);
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let is_valid = !name.is_empty() && name.chars().all(is_plain);
    ensure!(is_valid, "a name has only letters, digits, `-` and `_`");
    Ok(name.to_owned())
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let case = files::read_case(&args.case)?;
    let suite = Suite::load_or_start(args.suite.crashes.as_deref())?;
    let same_as = args.same_as.as_deref().map(|name| suite.get(name));
    let (same_as, digest) = (same_as.transpose()?, case.digest());
    let mut entries = suite.entries.iter();
    let duplicate = entries.find(|entry| entry.case.digest() == digest);
    if let Some(entry) = duplicate.filter(|_| same_as.is_none()) {
        let (status, path) = (entry.bug.status, entry.path.display());
        if args.status.is_some_and(|wanted| wanted != status) {
            bail!("already filed as {status}: to change that, edit `status` in {path}");
        }
        return already_filed(entry);
    }
    let is_fixed = args.status.or(case.bug.as_ref().map(|bug| bug.status)) == Some(Status::Fixed);
    let (target, never) = (args.target.prepare()?, Deadline::NEVER);
    let bug = same_as.map(|entry| &entry.bug);
    let failure = match find_failure(&target, &case)? {
        None if is_fixed && same_as.is_none() => return file_fixed(args, &suite, &case),
        None => bail!(does_not_fail(&args.case)),
        Some(seen) if seen.finding.kind == Kind::HarnessFault => {
            bail!("this is the fuzzer's fault, not Lance's: {}", seen.finding)
        }
        Some(seen) if is_fixed => bail!("a fixed case must pass, but found: {}", seen.finding),
        Some(seen) if bug.is_some_and(|bug| bug.explains_case(&case, &seen.finding)) => seen,
        Some(seen) if args.no_shrink => seen.measure(&case, &target, never)?.unwrap_or(seen),
        Some(seen) => seen.shrunk_outside(bug, &target, None, args.time, never)?,
    };
    report_result(&case, &failure)?;
    match same_as {
        Some(entry) => {
            // A report's crash file may bring further cases.
            let mut failures = vec![failure];
            for other in case.with_witnesses().iter().skip(1) {
                let seen = find_failure(&target, other)?;
                failures.extend(
                    seen.map(|seen| seen.measure(other, &target, never))
                        .transpose()?
                        .flatten(),
                );
            }
            extend(&suite, entry, &failures)
        }
        None => file_open(args, &suite, case.bug, &failure),
    }
}

fn file_open(args: &Args, suite: &Suite, old: Option<Bug>, failure: &Failure) -> Result<ExitCode> {
    let Failure { case, finding, .. } = failure;
    if let Some(entry) = suite.known(case, finding).filter(|_| !args.distinct) {
        return already_filed(entry);
    }
    // With a name of its own, it is meant as a new bug that merely looks like the fixed one.
    let is_distinct = args.distinct || args.name.is_some();
    if let Some(entry) = suite.fixed(case, finding).filter(|_| !is_distinct) {
        let message = "Nothing changed: this fixed bug is back:";
        return print(message, &entry.path, false).map(|_| exit_code(true));
    }
    let new = failure.to_bug();
    let bug = match old {
        None => new,
        Some(old) => {
            // The verdicts are those of the old case.
            let pylance = if args.no_shrink {
                old.pylance.clone()
            } else {
                new.pylance
            };
            failure.renewing(Bug {
                status: new.status,
                rate: new.rate,
                pylance,
                ..old
            })
        }
    };
    file(args, suite, case, bug)
}

/// A case that passes cannot show its symptom, so the file or the user must give it.
fn file_fixed(args: &Args, suite: &Suite, case: &Case) -> Result<ExitCode> {
    let given = args.symptom.clone().map(|symptom| {
        let mismatch = Mismatch::new(Check::Rows, symptom, "", "");
        let finding = mismatch.in_step(case, case.ops.len().saturating_sub(1));
        Bug {
            severity: None,
            ..Failure::new(case, finding, 1).to_bug()
        }
    });
    let bug = given.or(case.bug.clone());
    let mut bug = bug.context("a fixed case needs --symptom, or a `bug` section in its file")?;
    bug.status = Status::Fixed;
    file(args, suite, case, bug)
}

fn file(args: &Args, suite: &Suite, case: &Case, mut bug: Bug) -> Result<ExitCode> {
    bug.title = args.title.clone().unwrap_or(bug.title);
    bug.origin = args.origin.unwrap_or(bug.origin);
    bug.upstream = args.upstream.clone().or(bug.upstream);
    bug.builds = args.builds.or(bug.builds);
    bug.note = args.note.clone().unwrap_or(bug.note);
    let name = match (&args.name, crash_file::slug(&bug.title)) {
        (Some(name), _) => name.clone(),
        (None, slug) if suite.named(&slug).is_some() => format!("{slug}-{}", case.digest()),
        (None, slug) => slug,
    };
    let path = suite.folder_for(case).join(format!("{name}.ron"));
    let taken = suite.named(&name).map_or(&path, |entry| &entry.path);
    if taken.exists() {
        let taken = taken.display();
        bail!("{taken} holds another bug: choose another --name, or use --same-as");
    }
    files::write(&path, crash_file::text(case, bug, None)?)?;
    bug_list::refresh(&suite.folder)?;
    print("Filed as", &path, true)
}

fn extend(suite: &Suite, entry: &Entry, failures: &[Failure]) -> Result<ExitCode> {
    let mut bug = entry.bug.clone();
    failures.iter().for_each(|failure| failure.add_to(&mut bug));
    if bug == entry.bug {
        return already_filed(entry);
    }
    let path = suite.rewrite(entry, bug)?;
    bug_list::refresh(&suite.folder)?;
    print("Added another case to", &path, true)
}

fn already_filed(entry: &Entry) -> Result<ExitCode> {
    print("Nothing changed: already filed as", &entry.path, false)
}

fn print(message: &str, path: &Path, changed: bool) -> Result<ExitCode> {
    let path = files::shown(path);
    console::print(context! { path, changed }, &format!("{message} {path}"))?;
    Ok(ExitCode::SUCCESS)
}
