// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `issues`: one GitHub issue for each bug of a report, regressions first.
//!
//! An issue ends with a hidden marker that holds its bug's signature. A bug that any marked issue
//! explains, open or closed, is not filed again, even when tonight's case for it is another. A
//! regression may look like an older bug, so only an issue about the same change explains it.

use lance_fuzz_model::format::bug::Signature;
use lance_fuzz_model::triage::trigger::Trace;

use crate::baseline::Signal::{Backlog, Regression};
use crate::prelude::*;
use crate::report::{Reported, State, Summary, bug_report};
use crate::{out, process};

const LABEL: &str = "lance-fuzz";
const MARKER_START: &str = "<!-- lance-fuzz-signature: ";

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
struct Marker {
    #[serde(flatten)]
    signature: Signature,
    /// For a regression, the last Lance without it. The first with it moves on with each night
    /// that keeps its baseline.
    good: Option<String>,
    /// Of the failures that were reported with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also: Vec<Signature>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut summary: Summary = files::read_json(&args.report.join(out::JSON))?;
    // A change of behaviour may be meant, and a regression is too urgent to wait for its shrinking.
    let findings = &mut summary.findings;
    findings.retain(|Reported { state, bug, .. }| {
        *state == State::Confirmed
            && (bug.is(Regression) || bug.is(Backlog) && bug.failure.is_minimal)
    });
    findings.sort_by_key(|entry| {
        (
            entry.bug.comparison.signal,
            std::cmp::Reverse(entry.bug.failure.finding.severity),
        )
    });
    let existing = (!summary.findings.is_empty()).then(|| marked_issues(&args.repo));
    let existing = existing.transpose()?.unwrap_or_default();
    let (mut issues, mut filed) = (Vec::new(), 0);
    for entry in &summary.findings {
        let bug = &entry.bug;
        let failures = [bug].into_iter().chain(&entry.also).map(|bug| &bug.failure);
        let traced = failures
            .map(|Failure { case, finding, .. }| (Trace::of_finding(case, finding), finding))
            .collect_vec();
        let good = bug.comparison.commits.clone().map(|commits| commits.good);
        let duplicate = existing.iter().find(|(old, _)| {
            let mut pairs = old
                .also
                .iter()
                .chain([&old.signature])
                .cartesian_product(&traced);
            pairs.any(|(signature, (trace, finding))| signature.explains(trace, finding))
                && (!bug.is(Regression) || old.good == good)
        });
        let also = entry
            .also
            .iter()
            .map(|other| other.failure.signature())
            .collect();
        let marker = Marker {
            signature: bug.failure.signature(),
            good,
            also,
        };
        let (action, url) = match duplicate {
            Some((_, url)) => ("duplicate", Some(url.clone())),
            None if filed == args.max => ("over_the_cap", None),
            None if args.dry_run => ("would_file", None),
            None => ("filed", Some(create(args, &summary, entry, &marker)?)),
        };
        filed += usize::from(duplicate.is_none() && filed < args.max);
        let (title, signal) = (bug.failure.title(), bug.comparison.signal);
        issues.push(context! { title, signal, action, url });
    }
    console::print_with("issues.txt", context! { issues })?;
    Ok(ExitCode::SUCCESS)
}

/// If this fails nothing is filed, since a duplicate could not be ruled out.
fn marked_issues(repo: &str) -> Result<Vec<(Marker, String)>> {
    // `gh issue list --label` goes through GitHub's search, which stops at 1,000 results.
    let path = format!("repos/{repo}/issues?labels={LABEL}&state=all&per_page=100");
    let listed = gh(&["api", "--paginate", &path])?;
    let mut marked = Vec::new();
    for page in serde_json::Deserializer::from_str(&listed).into_iter::<Vec<Issue>>() {
        for issue in page.context("cannot read gh's issues")? {
            let marker = issue.body.as_deref().and_then(marker_in);
            marked.extend(marker.map(|marker| (marker, issue.html_url)));
        }
    }
    Ok(marked)
}

/// The last marker counts, since text from a case comes before it.
fn marker_in(body: &str) -> Option<Marker> {
    let (marker, _) = body.rsplit_once(MARKER_START)?.1.split_once(" -->")?;
    serde_json::from_slice(&hex::decode(marker).ok()?).ok()
}

fn create(args: &Args, run: &Summary, bug: &Reported, marker: &Marker) -> Result<String> {
    let Failure { case, finding, .. } = &bug.bug.failure;
    let report = bug_report::fields(case, Some(finding), &bug.bug.cause, &run.run.build)?;
    // Further cases could push this one's ops past the length of a block.
    let own_case = case
        .edited(|case| case.bug.iter_mut().for_each(|bug| bug.also.clear()))
        .to_text();
    let fields = context! { run, bug, report, own_case, run_url => args.run_url };
    let title = format!("--title={}", render("issue_title.txt", &fields)?.trim_end());
    let text = render("issue.md", &fields)?;
    let marker = hex::encode(serde_json::to_vec(marker)?);
    let file = tempfile::NamedTempFile::new()?;
    fs_err::write(&file, format!("{text}\n{MARKER_START}{marker} -->\n"))?;
    let body = format!("--body-file={}", file.path().display());
    let repo = format!("--repo={}", args.repo);
    let labels = format!("--label=bug,{LABEL}");
    let color = "--color=d93f0b";
    let about = "--description=Found by the nightly fuzzer";
    gh(&["label", "create", LABEL, "--force", color, about, &repo])?;
    let url = gh(&["issue", "create", &title, &body, &labels, &repo])?;
    Ok(url.trim().to_owned())
}

fn gh(args: &[&str]) -> Result<String> {
    let output = process::output(Command::new("gh").args(args));
    output.with_context(|| format!("`gh {}` failed", args[..2].join(" ")))
}
