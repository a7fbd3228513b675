// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect`: which published pylance releases have a case's bug. Needs no target.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::python;
use serde::Serialize;
use serde_json::json;

use super::{Exit, parse_time};
use crate::bisect::release::{Cache, Release};
use crate::bisect::search::{Span, Verdicts, search};
use crate::bisect::trial::{self, Verdict};
use crate::console::{Console, note};
use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file or a raw libFuzzer artifact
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
}

#[derive(Serialize)]
struct Row {
    release: Release,
    verdict: Verdict,
    detail: String,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let case = files::read_case(&args.case)?;
    let path = args.case.to_string_lossy();
    let script = Plan::of(&case).and_then(|plan| python::script(&plan));
    let script = script.with_context(|| path.to_string())?;
    let cache = Cache::locate()?;
    let mut rows = BTreeMap::new();
    let mut attempt = |release: Release| {
        let python = cache.python(release);
        let python = python.with_context(|| format!("cannot install pylance {release}"))?;
        let (verdict, detail) = trial::run(&python, &script, case.bug.as_ref(), args.timeout)?;
        note(format!("pylance {release}: {verdict}"));
        rows.insert(
            release,
            Row {
                release,
                verdict,
                detail,
            },
        );
        Ok(verdict)
    };
    let verdicts: Verdicts = if args.releases.is_empty() {
        let mut releases = cache.published()?;
        releases.retain(|release| *release >= args.since);
        ensure!(
            !releases.is_empty(),
            "no pylance release is as new as {}",
            args.since
        );
        search(&releases, attempt)?
    } else {
        let verdicts = args.releases.iter().map(|it| Ok((*it, attempt(*it)?)));
        verdicts.collect::<Result<_>>()?
    };
    let (rows, span): (Vec<_>, _) = (rows.into_values().collect(), Span::of(&verdicts));
    let value = json!({ "path": path, "releases": rows, "bug": span });
    console.result(&value, &text(&rows, span.as_ref())?)?;
    let is_tested = rows.iter().any(|row| row.verdict != Verdict::NotTestable);
    ensure!(is_tested, "none of these releases could test the case");
    Ok(Exit::findings_if(span.is_some()))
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
