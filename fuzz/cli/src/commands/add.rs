// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `add`: shrinks a case and files it in the crash suite. Adding a bug twice changes nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lance_fuzz_model::bug::{Bug, Builds, Origin, Signature, Status};
use lance_fuzz_model::finding::{Check, Kind, Mismatch};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::Trace;
use lance_fuzz_model::{Case, text};
use ron::extensions::Extensions;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::builds::Pylance;
use super::shrink::{does_not_fail, find_failure, outcome};
use super::{Exit, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, note};
use crate::reduce::Failure;
use crate::suite::{self, Entry, Suite};
use crate::{bug_list, files};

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
    /// Record the case's symptom and trigger as another way in which this bug shows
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
    /// The crash suite [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    #[command(flatten)]
    under_test: Pylance,
}

/// In the spelling of a crash file.
fn parse_ron<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options =
        ron::Options::default().with_default_extension(Extensions::UNWRAP_VARIANT_NEWTYPES);
    options
        .from_str(text)
        .map_err(|error| anyhow!("{}", error.code))
}

fn parse_name(text: &str) -> Result<String> {
    let name = text.strip_suffix(".ron").unwrap_or(text);
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    ensure!(
        !name.is_empty() && name.chars().all(is_plain),
        "a name has only letters, digits, `-` and `_`"
    );
    Ok(name.to_owned())
}

enum Filing {
    New(PathBuf),
    Extended(PathBuf),
    Already(PathBuf),
    Regression(PathBuf),
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let case = files::read_case(&args.case)?;
    let suite = Suite::load_or_start(args.crashes.as_deref())?;
    let filing = file(args, &case, &suite)?;
    let (path, is_changed, words) = match &filing {
        Filing::New(path) => (path, true, "Filed as"),
        Filing::Extended(path) => (path, true, "Added another symptom and trigger to"),
        Filing::Already(path) => (path, false, "Nothing changed: already filed as"),
        Filing::Regression(path) => (path, false, "Nothing changed: this fixed bug is back:"),
    };
    if is_changed {
        bug_list::refresh(&suite.folder)?;
    }
    let value = json!({ "path": path.to_string_lossy(), "changed": is_changed });
    console.result(&value, &format!("{words} {}", path.display()))?;
    Ok(Exit::findings_if(matches!(filing, Filing::Regression(_))))
}

fn file(args: &Args, case: &Case, suite: &Suite) -> Result<Filing> {
    let same_as = args.same_as.as_deref().map(|name| {
        let entry = suite.named(&files::stem(Path::new(name)));
        entry.with_context(|| format!("no bug named {name} in {}", suite.place()))
    });
    let same_as = same_as.transpose()?;
    let recorded = case.bug.as_ref().map(|bug| bug.status);
    let status = args.status.or(recorded).unwrap_or(Status::Open);
    let digest = case.digest();
    let twin = suite.entries.iter().find(|it| it.case.digest() == digest);
    if let (Some(twin), None) = (twin, same_as) {
        ensure!(
            args.status.is_none_or(|it| it == twin.bug.status),
            "already filed as {}: to change that, edit `status` in {}",
            twin.bug.status,
            twin.path.display()
        );
        return Ok(Filing::Already(twin.path.clone()));
    }
    let (target, _) = args.under_test.prepare()?;
    let failure = match (find_failure(&target, case)?, status) {
        (None, Status::Fixed) if same_as.is_none() => {
            return write_new(args, suite, case, fixed_bug(args, case)?);
        }
        (None, _) => bail!(does_not_fail(&args.case)),
        (Some(it), _) if it.finding.kind == Kind::HarnessFault => {
            bail!("this is the fuzzer's fault, not Lance's: {}", it.finding)
        }
        (Some(it), Status::Fixed) => bail!("a fixed case must pass, but found: {}", it.finding),
        (Some(it), Status::Open) if args.no_shrink => it.measured(&target, Deadline::NEVER)?,
        (Some(it), Status::Open) => it.shrunk(&target, args.time, Deadline::NEVER)?,
    };
    clock::ensure_not_interrupted()?;
    note(outcome(case, &failure));
    match same_as {
        Some(entry) => extend(suite, entry, &failure),
        None => file_failure(args, suite, case.bug.as_ref(), &failure),
    }
}

fn file_failure(
    args: &Args,
    suite: &Suite,
    old: Option<&Bug>,
    failure: &Failure,
) -> Result<Filing> {
    let Failure { case, finding, .. } = failure;
    let trace = Trace::of(case);
    let open = suite.explaining(Status::Open, &trace, finding);
    if let Some(entry) = open.filter(|_| !args.distinct) {
        return Ok(Filing::Already(entry.path.clone()));
    }
    // With a name of its own, it is meant as a new bug that merely looks like the fixed one.
    let fixed = suite.explaining(Status::Fixed, &trace, finding);
    if let Some(entry) = fixed.filter(|_| args.name.is_none() && !args.distinct) {
        return Ok(Filing::Regression(entry.path.clone()));
    }
    let new = suite::new_bug(case, finding, failure.rate());
    let bug = match old.cloned() {
        None => new,
        // A trigger that a person has edited is kept for as long as it fits.
        Some(old) if args.no_shrink && old.explains(&trace, finding) => Bug {
            status: new.status,
            rate: new.rate,
            ..old
        },
        Some(old) => Bug {
            title: old.title,
            origin: old.origin,
            upstream: old.upstream,
            note: old.note,
            also: old.also,
            builds: old.builds,
            ..new
        },
    };
    write_new(args, suite, case, bug)
}

/// A case that passes cannot show its symptom, so the file or the user must give it.
fn fixed_bug(args: &Args, case: &Case) -> Result<Bug> {
    let bug = match (&args.symptom, &case.bug) {
        (Some(symptom), _) => {
            let mismatch = Mismatch::new(Check::Rows, symptom.clone(), "", "");
            let finding = mismatch.in_step(case, case.ops.len().saturating_sub(1));
            suite::new_bug(case, &finding, 1.0)
        }
        (None, Some(bug)) => bug.clone(),
        (None, None) => bail!("a fixed case needs --symptom, or a `bug` section in its file"),
    };
    Ok(Bug {
        status: Status::Fixed,
        ..bug
    })
}

fn write_new(args: &Args, suite: &Suite, case: &Case, bug: Bug) -> Result<Filing> {
    let bug = Bug {
        title: args.title.clone().unwrap_or(bug.title),
        origin: args.origin.unwrap_or(bug.origin),
        upstream: args.upstream.clone().or(bug.upstream),
        builds: args.builds.or(bug.builds),
        note: args.note.clone().unwrap_or(bug.note),
        ..bug
    };
    let name = match (&args.name, suite::slug(&bug.title)) {
        (Some(name), _) => name.clone(),
        (None, slug) if suite.named(&slug).is_some() => format!("{slug}-{}", case.digest()),
        (None, slug) => slug,
    };
    let path = suite.folder.join(format!("{name}.ron"));
    let holder = suite.named(&name).map_or(&path, |entry| &entry.path);
    ensure!(
        !holder.exists(),
        "{} holds another bug: choose another --name, or use --same-as",
        holder.display()
    );
    files::write(&path, crash_text(case, bug, None)?)?;
    Ok(Filing::New(path))
}

fn extend(suite: &Suite, entry: &Entry, failure: &Failure) -> Result<Filing> {
    let Failure { case, finding, .. } = failure;
    if entry.bug.explains(&Trace::of(case), finding) {
        return Ok(Filing::Already(entry.path.clone()));
    }
    let mut bug = entry.bug.clone();
    bug.also.push(Signature::of(case, finding));
    // For a bug that came with the command, this is a copy that takes its place.
    let path = suite
        .folder
        .join(entry.path.file_name().unwrap_or_default());
    files::write(&path, crash_text(&entry.case, bug, Some(&entry.path))?)?;
    Ok(Filing::Extended(path))
}

/// The text of a crash file. The comment lines of the `old` one that it replaces move to its top.
pub fn crash_text(case: &Case, bug: Bug, old: Option<&Path>) -> Result<String> {
    let old = String::from_utf8(old.map_or(Ok(Vec::new()), files::read_bounded)?)?;
    let lines = old.trim_start_matches('\u{feff}').lines().map(str::trim);
    let comments = lines.filter(|line| line.starts_with("//"));
    let comments: String = comments.flat_map(|line| [line, "\n"]).collect();
    let mut case = case.clone();
    case.bug = Some(bug);
    let contents = format!("{comments}{}", case.to_text());
    // One unreadable file would stop the gate and every campaign.
    if let Err(error) = text::parse(contents.as_bytes()) {
        bail!("the crash file would not be valid: {}", error.cause);
    }
    Ok(contents)
}
