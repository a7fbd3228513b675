// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect`: which published pylance releases have a case's bug. Needs no target.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::python;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::pylance::{Release, Span, Verdict, Verdicts};
use lance_fuzz_model::{Case, text};
use serde::Serialize;
use serde_json::json;

use super::{Exit, parse_time};
use crate::bisect::release::Cache;
use crate::bisect::search::search;
use crate::bisect::trial;
use crate::console::{Console, note};
use crate::suite::Suite;
use crate::{bug_list, files};

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file, a raw libFuzzer artifact, or a folder of crash files
    case: PathBuf,
    /// The oldest release to search
    #[arg(long, value_name = "RELEASE", default_value = "1.0.0")]
    since: Release,
    /// Try exactly these, such as 10.0.0,14.0.2, instead of searching
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with = "since"
    )]
    releases: Vec<Release>,
    /// A reproducer that runs for longer has hung
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    timeout: Duration,
    /// Write the verdicts into the crash file, beside those that it has
    #[arg(long)]
    record: bool,
}

#[derive(Serialize)]
struct Row {
    release: Release,
    verdict: Verdict,
    detail: String,
}

#[derive(Serialize)]
struct Report {
    path: String,
    releases: Vec<Row>,
    bug: Option<Span>,
}

impl Report {
    fn is_tested(&self) -> bool {
        let mut verdicts = self.releases.iter().map(|row| row.verdict);
        verdicts.any(|it| it != Verdict::NotTestable)
    }
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let bisector = Bisector {
        args,
        cache: Cache::locate()?,
        published: OnceCell::new(),
    };
    if args.case.is_dir() {
        return folder(&bisector, console);
    }
    let path = &args.case;
    let case = files::read_case(path)?;
    ensure!(
        !args.record || case.bug.is_some(),
        "{}: --record needs a `bug` section, which `add` writes",
        path.display()
    );
    script(&case).with_context(|| path.display().to_string())?;
    let report = bisector.bisect(path, &case)?;
    console.result(&report, &text(&report.releases, report.bug.as_ref())?)?;
    ensure!(
        report.is_tested(),
        "none of these releases could test the case"
    );
    Ok(Exit::findings_if(report.bug.is_some()))
}

/// Every open bug that Python can express.
fn folder(bisector: &Bisector<'_>, console: Console) -> Result<Exit> {
    let suite = Suite::load(Some(&bisector.args.case))?;
    let (mut reports, mut skipped, mut words) = (Vec::new(), Vec::new(), String::new());
    for entry in (suite.entries.iter()).filter(|it| it.bug.status == Status::Open) {
        note(&entry.name);
        let said = match script(&entry.case) {
            Ok(_) => {
                let report = bisector.bisect(&entry.path, &entry.case)?;
                let said = text(&report.releases, report.bug.as_ref())?;
                reports.push(report);
                said
            }
            Err(error) => {
                let (path, reason) = (entry.path.to_string_lossy(), error.to_string());
                skipped.push(json!({ "path": path, "reason": reason }));
                format!("Skipped: {reason}\n")
            }
        };
        writeln!(words, "== {}\n{said}", entry.name)?;
    }
    console.result(&json!({ "cases": reports, "skipped": skipped }), &words)?;
    ensure!(
        reports.iter().any(Report::is_tested),
        "{} holds no open bug that these releases could test",
        suite.place()
    );
    Ok(Exit::findings_if(reports.iter().any(|it| it.bug.is_some())))
}

fn script(case: &Case) -> Result<String> {
    Ok(python::script(&Plan::of(case)?)?)
}

struct Bisector<'a> {
    args: &'a Args,
    cache: Cache,
    /// pip is asked once, and only for a search.
    published: OnceCell<Vec<Release>>,
}

impl Bisector<'_> {
    fn bisect(&self, path: &Path, case: &Case) -> Result<Report> {
        let mut rows = BTreeMap::new();
        let mut attempt = |release: Release| {
            let python = self.cache.python(release);
            let python = python.with_context(|| format!("cannot install pylance {release}"))?;
            let (verdict, detail) = match lance_fuzz_model::release::as_in(release.0[0], || {
                script(case)
            }) {
                Ok(script) => trial::run(&python, &script, case.bug.as_ref(), self.args.timeout)?,
                Err(error) => (Verdict::NotTestable, error.to_string()),
            };
            note(format!("pylance {release}: {verdict}"));
            let row = Row {
                release,
                verdict,
                detail,
            };
            rows.insert(release, row);
            Ok(verdict)
        };
        let verdicts = if self.args.releases.is_empty() {
            search(self.published()?, attempt)?
        } else {
            let verdicts = self.args.releases.iter().map(|it| Ok((*it, attempt(*it)?)));
            Verdicts(verdicts.collect::<Result<_>>()?)
        };
        if self.args.record {
            record(path, &verdicts)?;
        }
        Ok(Report {
            path: path.to_string_lossy().into_owned(),
            releases: rows.into_values().collect(),
            bug: verdicts.span(),
        })
    }

    fn published(&self) -> Result<&[Release]> {
        if let Some(releases) = self.published.get() {
            return Ok(releases);
        }
        let (mut releases, since) = (self.cache.published()?, self.args.since);
        releases.retain(|release| *release >= since);
        ensure!(
            !releases.is_empty(),
            "no pylance release is as new as {since}"
        );
        Ok(self.published.get_or_init(|| releases))
    }
}

/// The file is read anew, since a search takes long enough for someone to edit it.
fn record(path: &Path, new: &Verdicts) -> Result<()> {
    let bug = files::read_case(path)?.bug;
    let mut verdicts = bug.map(|bug| bug.pylance).unwrap_or_default();
    verdicts.learn(new);
    let old = String::from_utf8(files::read_bounded(path)?)?;
    let cannot = || format!("cannot record in {}", path.display());
    let edited = text::with_verdicts(&old, &verdicts).with_context(cannot)?;
    let bug = text::parse(edited.as_bytes()).with_context(cannot)?.bug;
    ensure!(bug.is_some_and(|it| it.pylance == verdicts), cannot());
    files::write(path, edited)?;
    bug_list::refresh(&std::path::absolute(path)?.with_file_name(""))
}

fn text(rows: &[Row], span: Option<&Span>) -> Result<String> {
    let mut text = String::new();
    for Row {
        release,
        verdict,
        detail,
    } in rows
    {
        let line = format!("{:<9} {verdict:<13} {detail}", release.to_string());
        writeln!(text, "{}", line.trim_end())?;
    }
    let Some(span) = span else {
        writeln!(
            text,
            "\nNo release tried shows the bug. Wheels have no debug assertions."
        )?;
        return Ok(text);
    };
    let (first, last) = (span.first_buggy, span.last_buggy);
    match span.passes_before {
        Some(before) => writeln!(text, "\nCame: after {before}, by {first}")?,
        None => writeln!(text, "\nCame: by {first}; no older release tried passes")?,
    }
    match span.fixed_in {
        Some(fixed) => writeln!(text, "Went: after {last}, by {fixed}")?,
        None => writeln!(text, "Went: still in {last}; no newer release tried passes")?,
    }
    Ok(text)
}
