// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `issues`: one GitHub issue for each bug of a report, regressions first.
//!
//! An issue ends with a hidden mark that holds its bug's signature. A bug that any marked issue
//! explains, open or closed, is not filed again, even when tonight's case for it is another. A
//! regression may look like an older bug, so only an issue about the same change explains it.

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
use crate::baseline::{Commits, Signal};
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
    html_url: String,
    body: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    #[serde(flatten)]
    signature: Signature,
    /// For a regression, the last Lance without it. The first with it moves on with each night
    /// that keeps its baseline.
    #[serde(default)]
    good: Option<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    title: &'a str,
    signal: Signal,
    action: &'static str,
    url: Option<String>,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let summary: Summary = files::read_json(&args.report.join(out::SUMMARY_JSON))?;
    let mut bugs: Vec<_> = summary
        .findings
        .iter()
        .filter(|bug| is_to_file(bug))
        .collect();
    bugs.sort_by_key(|bug| bug.signal);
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
        let trace = Trace::of(&case);
        let mark = Mark {
            signature: Signature::of(&case, &bug.finding),
            good: bug.commits.as_ref().map(|commits| commits.good.clone()),
        };
        let twin = marked.iter().find(|(theirs, _)| {
            let is_alike = theirs.signature == mark.signature
                || theirs.signature.explains(&trace, &bug.finding);
            is_alike && (bug.signal != Signal::Regression || theirs.good == mark.good)
        });
        let (action, url) = match twin {
            Some((_, url)) => ("duplicate", Some(url.clone())),
            None if filed == args.max => ("over_the_cap", None),
            None if args.dry_run => ("would_file", None),
            None => ("filed", Some(create(args, &summary, bug, &mark)?)),
        };
        filed += usize::from(twin.is_none() && filed < args.max);
        rows.push(Row {
            title: &bug.title,
            signal: bug.signal,
            action,
            url,
        });
    }
    console.result(&json!({ "issues": rows }), &lines(&rows)?)?;
    Ok(Exit::Clean)
}

/// A change of behaviour may be meant, and a regression is too urgent to wait for its shrinking.
fn is_to_file(bug: &Reported) -> bool {
    bug.state == State::Confirmed
        && match bug.signal {
            Signal::Regression => true,
            Signal::Backlog => bug.is_minimal,
            Signal::Changed | Signal::Harness => false,
        }
}

fn lines(rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for row in rows {
        let (action, url) = (
            row.action.replace('_', " "),
            row.url.as_deref().unwrap_or_default(),
        );
        writeln!(text, "{action}: {} ({}) {url}", row.title, row.signal)?;
    }
    if rows.is_empty() {
        text.push_str("No regression, and no confirmed, fully shrunk bug to file");
    }
    Ok(text)
}

/// If this fails nothing is filed, since a duplicate could not be ruled out.
fn marked_issues(args: &Args) -> Result<Vec<(Mark, String)>> {
    // `gh issue list --label` goes through GitHub's search, which stops at 1,000 results.
    let path = format!(
        "repos/{}/issues?labels={LABEL}&state=all&per_page=100",
        args.repo
    );
    let listed = gh(&["api", "--paginate", &path])?;
    let mut marked = Vec::new();
    for page in serde_json::Deserializer::from_str(&listed).into_iter::<Vec<Issue>>() {
        for issue in page.context("cannot read gh's issues")? {
            let mark = issue.body.as_deref().and_then(mark_in);
            marked.extend(mark.map(|mark| (mark, issue.html_url)));
        }
    }
    Ok(marked)
}

/// The last mark counts, since text from a case comes before it.
fn mark_in(body: &str) -> Option<Mark> {
    let (_, rest) = body.rsplit_once(MARK[0])?;
    let (mark, _) = rest.split_once(MARK[1])?;
    serde_json::from_slice(&hex::decode(mark).ok()?).ok()
}

fn create(args: &Args, summary: &Summary, bug: &Reported, mark: &Mark) -> Result<String> {
    let text = render::issue(summary, bug, args.run_url.as_deref())?;
    let mark = hex::encode(serde_json::to_vec(mark)?);
    let body = tempfile::NamedTempFile::new()?;
    let (signal, [open, close]) = (signal_of(summary, bug), MARK);
    std::fs::write(&body, format!("{signal}\n\n{text}\n{open}{mark}{close}\n"))?;
    let planted = if summary.fuzzing.build.sabotage.is_some() {
        "[planted] "
    } else {
        ""
    };
    let title: String = visible(&bug.title).chars().take(TITLE_CHARS).collect();
    let regression = if bug.signal == Signal::Regression {
        "regression: "
    } else {
        ""
    };
    let title = format!("--title=bug: {planted}{regression}{title}");
    let body_file = format!("--body-file={}", body.path().display());
    let description = "--description=Found by the nightly fuzzer";
    let repo = format!("--repo={}", args.repo);
    gh(&[
        "label",
        "create",
        LABEL,
        "--force",
        "--color=d93f0b",
        description,
        &repo,
    ])?;
    let labels = format!("--label=bug,{LABEL}");
    let url = gh(&["issue", "create", &title, &body_file, &labels, &repo])?;
    Ok(url.trim().to_owned())
}

fn signal_of(summary: &Summary, bug: &Reported) -> String {
    match (&bug.commits, &summary.baseline) {
        (Some(Commits { good, bad }), _) => {
            format!("**Regression.** The case passes on Lance {good}, and fails on {bad}.")
        }
        (None, Some(_)) => "**Backlog.** Nothing shows that a recent change is to blame.".into(),
        (None, None) => "**Backlog.** There was no baseline to tell how old this bug is.".into(),
    }
}

fn gh(words: &[&str]) -> Result<String> {
    let mut command = Command::new("gh");
    command.args(words);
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
