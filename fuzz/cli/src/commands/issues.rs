// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `issues`: one GitHub issue for each new bug of a report.
//!
//! An issue ends with a hidden mark that holds its bug's signature. A bug that any marked issue
//! explains, open or closed, is not filed again, even when tonight's case for it is another.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use lance_fuzz_model::bug::Signature;
use lance_fuzz_model::text;
use lance_fuzz_model::trigger::Trace;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Exit;
use crate::console::{Console, visible};
use crate::report::{Reported, State, Summary, render};
use crate::{files, out};

const LABEL: &str = "lance-fuzz";
const MARK: [&str; 2] = ["<!-- lance-fuzz-signature: ", " -->"];
const TITLE_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// The output folder of a run or a triage
    #[arg(value_name = "DIR")]
    report: PathBuf,
    /// The repository to file in
    #[arg(long, value_name = "OWNER/NAME")]
    repo: String,
    /// File at most this many
    #[arg(long, value_name = "N", default_value_t = 3)]
    max: usize,
    /// A link to the workflow run, for the issue's text
    #[arg(long, value_name = "URL")]
    run_url: Option<String>,
    /// Say what would be filed, and file nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Deserialize)]
struct Issue {
    url: String,
    body: String,
}

#[derive(Serialize)]
struct Row<'a> {
    title: &'a str,
    action: &'static str,
    url: Option<String>,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let summary: Summary = files::read_json(&args.report.join(out::SUMMARY_JSON))?;
    let is_ready = |bug: &&Reported| bug.state == State::Confirmed && bug.is_minimal;
    let bugs: Vec<_> = summary.findings.iter().filter(is_ready).collect();
    let marked = if bugs.is_empty() {
        Vec::new()
    } else {
        marked_issues(args)?
    };
    let mut rows = Vec::new();
    let mut filed = 0;
    for bug in bugs {
        let case = text::parse(bug.case.as_bytes());
        let case = case.map_err(|error| anyhow!("{}: {}", bug.file, error.cause))?;
        let (signature, trace) = (Signature::of(&case, &bug.finding), Trace::of(&case));
        let twin = marked
            .iter()
            .find(|(it, _)| *it == signature || it.explains(&trace, &bug.finding));
        let (action, url) = match twin {
            Some((_, url)) => ("duplicate", Some(url.clone())),
            None if filed == args.max => ("over_the_cap", None),
            None if args.dry_run => ("would_file", None),
            None => ("filed", Some(create(args, &summary, bug, &signature)?)),
        };
        filed += usize::from(twin.is_none() && filed < args.max);
        let title = &bug.title;
        rows.push(Row { title, action, url });
    }
    console.result(&json!({ "issues": rows }), &lines(&rows)?)?;
    Ok(Exit::Clean)
}

fn lines(rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for Row { title, action, url } in rows {
        let url = url.as_deref().unwrap_or_default();
        writeln!(text, "{}: {title} {url}", action.replace('_', " "))?;
    }
    if rows.is_empty() {
        text.push_str("No confirmed, fully shrunk new bug to file");
    }
    Ok(text)
}

/// If this fails nothing is filed, since a duplicate could not be ruled out.
fn marked_issues(args: &Args) -> Result<Vec<(Signature, String)>> {
    let filter = ["--label", LABEL, "--state", "all", "--limit", "10000"];
    let listed = gh(
        args,
        &[&["issue", "list", "--json", "url,body"][..], &filter].concat(),
    )?;
    let issues: Vec<Issue> = serde_json::from_str(&listed).context("cannot read gh's issues")?;
    let marked = |issue: Issue| Some((signature_in(&issue.body)?, issue.url));
    Ok(issues.into_iter().filter_map(marked).collect())
}

/// The last mark counts, since text from a case comes before it.
fn signature_in(body: &str) -> Option<Signature> {
    let (_, rest) = body.rsplit_once(MARK[0])?;
    let (mark, _) = rest.split_once(MARK[1])?;
    serde_json::from_slice(&hex::decode(mark).ok()?).ok()
}

fn create(args: &Args, summary: &Summary, bug: &Reported, signature: &Signature) -> Result<String> {
    let text = render::issue(summary, bug, args.run_url.as_deref())?;
    let mark = hex::encode(serde_json::to_vec(signature)?);
    let body = tempfile::NamedTempFile::new()?;
    std::fs::write(&body, format!("{text}\n{}{mark}{}\n", MARK[0], MARK[1]))?;
    let planted = if summary.fuzzing.build.sabotage.is_some() {
        "[planted] "
    } else {
        ""
    };
    let title: String = visible(&bug.title).chars().take(TITLE_CHARS).collect();
    let title = format!("--title=bug: {planted}{title}");
    let body_file = format!("--body-file={}", body.path().display());
    let description = "--description=Found by the nightly fuzzer";
    gh(
        args,
        &[
            "label",
            "create",
            LABEL,
            "--force",
            "--color=d93f0b",
            description,
        ],
    )?;
    let url = gh(
        args,
        &[
            "issue", "create", &title, &body_file, "--label", "bug", "--label", LABEL,
        ],
    )?;
    Ok(url.trim().to_owned())
}

fn gh(args: &Args, words: &[&str]) -> Result<String> {
    let mut command = Command::new("gh");
    command.args(words).arg(format!("--repo={}", args.repo));
    let output = command.stdin(Stdio::null()).output();
    let output = output.context("cannot run `gh`, the GitHub command line")?;
    ensure!(
        output.status.success(),
        "`gh {}` failed: {}",
        words[..2].join(" "),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8(output.stdout)?)
}
