// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay` with no path: the pull request gate over the curated suite.
//!
//! It fails only for what a change made worse. A reworded message, a moved file or a bug that went
//! away must not block an innocent pull request, nor may a failure that the baseline has too.

use std::cmp::Reverse;
use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::symptom::Symptom;
use minijinja::context;
use serde::Serialize;
use serde_json::json;

use super::Exit;
use super::builds::{Builds, Sides};
use super::replay::Replayed;
use crate::baseline::{Comparison, Signal};
use crate::clock::Deadline;
use crate::console::{self, Console, Level, counted, note};
use crate::reduce::{MISS_CHANCE, reproduce};
use crate::report::render;
use crate::suite::{Entry, Suite};
use crate::target::{Outcome, Target};
use crate::{bug_list, home, parallel};

/// Fresh runs in which a failure must come again before it blocks.
const CONFIRMING_RUNS: u32 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    StillFixed,
    StillOpen,
    NoLongerFails,
    TooRare,
    Changed,
    Worse,
    Regressed,
    /// It would be `Worse` or `Regressed`, but the baseline does the same.
    AlreadyFailing,
    /// It would be `Worse` or `Regressed`, but it did not fail often enough to be sure.
    Unconfirmed,
    /// The target has no means to run the case.
    NotRun,
    HarnessFault,
}

impl Verdict {
    fn of(status: Status, recorded: &[&Symptom], seen: Option<&Symptom>) -> Self {
        match (status, seen) {
            (_, Some(seen)) if seen.kind() == Kind::HarnessFault => Self::HarnessFault,
            (Status::Fixed, None) => Self::StillFixed,
            (Status::Fixed, Some(_)) => Self::Regressed,
            (Status::Open, None) => Self::NoLongerFails,
            (Status::Open, Some(seen)) if recorded.iter().any(|old| old.is_like(seen)) => {
                Self::StillOpen
            }
            (Status::Open, Some(seen)) if recorded.iter().all(|it| it.kind() < seen.kind()) => {
                Self::Worse
            }
            (Status::Open, Some(_)) => Self::Changed,
        }
    }

    fn signal(self) -> Option<Signal> {
        match self {
            Self::StillFixed | Self::NoLongerFails | Self::TooRare | Self::NotRun => None,
            Self::StillOpen | Self::Changed | Self::AlreadyFailing | Self::Unconfirmed => {
                Some(Signal::Backlog)
            }
            Self::Worse | Self::Regressed => Some(Signal::Regression),
            Self::HarnessFault => Some(Signal::Harness),
        }
    }

    fn level(self) -> Option<Level> {
        match self {
            Self::StillFixed | Self::StillOpen | Self::TooRare => None,
            Self::NoLongerFails | Self::NotRun => Some(Level::Notice),
            Self::Changed | Self::AlreadyFailing | Self::Unconfirmed => Some(Level::Warning),
            Self::Worse | Self::Regressed | Self::HarnessFault => Some(Level::Error),
        }
    }
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    replayed: Replayed,
    title: String,
    verdict: Verdict,
    signal: Option<Signal>,
    message: String,
}

pub fn run(
    suite: &Suite,
    builds: &Builds,
    runs: Option<u32>,
    jobs: usize,
    console: Console,
) -> Result<Exit> {
    let folder = suite.place();
    ensure!(
        !suite.entries.is_empty(),
        "{folder} holds no crash files, so the gate would check nothing"
    );
    let sides = builds.prepare()?;
    let rows = parallel::map(&suite.entries, jobs, |entry| check(&sides, entry, runs))?;
    let has_failed = count(&rows, Level::Error) > 0;
    let value = json!({
        "lance_version": sides.build.lance_version,
        "lance_commit": sides.build.lance_commit,
        "baseline": sides.baseline.as_ref().map(|baseline| &baseline.build),
        "passed": !has_failed,
        "cases": rows,
    });
    console.result(&value, &text(suite, &rows)?)?;
    let mut notable = Vec::new();
    for (entry, row) in suite.entries.iter().zip(&rows) {
        if let Some(level) = row.verdict.level() {
            console.annotate(level, &entry.path, &row.title, &row.message)?;
            notable.push((level, &entry.name, &row.message));
        }
    }
    // GitHub shows only ten annotations of each level.
    notable.sort_by_key(|(level, ..)| Reverse(*level));
    let page = context! { totals => totals(&rows), notable };
    console::add_to_step_summary(&render::render("gate.md", page)?)?;
    if let Some(page) = bug_list::stale_page(suite)? {
        let command = home::command_line("bugs --crashes", &suite.folder);
        let message = format!("{} is out of date: {command} --write", page.display());
        note(&message);
        console.annotate(Level::Notice, &page, "The list of open bugs", &message)?;
    }
    let has = |signal| rows.iter().any(|row| row.signal == Some(signal));
    let faults = rows
        .iter()
        .filter(|row| row.signal == Some(Signal::Harness));
    for row in faults.filter(|_| !has(Signal::Regression)) {
        row.replayed.ensure_no_harness_fault()?;
    }
    Ok(Exit::findings_if(has_failed))
}

fn check(sides: &Sides, entry: &Entry, runs: Option<u32>) -> Result<Row> {
    let bug = &entry.bug;
    let target = match bug.status {
        Status::Open => &sides.target.expecting(&bug.symptom),
        Status::Fixed => &sides.target,
    };
    let replayed = Replayed::of(target, &entry.path, &entry.case, runs)?;
    let recorded: Vec<_> = bug.signatures().map(|(symptom, _)| symptom).collect();
    let seen = replayed.finding.as_ref().map(|finding| &finding.symptom);
    let miss_chance = (1.0 - bug.rate).powf(replayed.runs.into());
    let verdict = match (Verdict::of(bug.status, &recorded, seen), &replayed.finding) {
        (Verdict::NoLongerFails, _) if miss_chance > MISS_CHANCE => Verdict::TooRare,
        (_, Some(finding)) if finding.is_unsupported() => Verdict::NotRun,
        (verdict @ (Verdict::Worse | Verdict::Regressed), Some(finding)) => {
            excuse(sides, target, entry, finding)?.unwrap_or(verdict)
        }
        (verdict, _) => verdict,
    };
    Ok(Row {
        message: message(verdict, entry, &replayed),
        title: bug.title.clone(),
        replayed,
        verdict,
        signal: verdict.signal(),
    })
}

/// Why a failure does not block, if it does not.
fn excuse(
    sides: &Sides,
    target: &Target,
    entry: &Entry,
    finding: &Finding,
) -> Result<Option<Verdict>> {
    match reproduce(target, &entry.case, CONFIRMING_RUNS, Deadline::NEVER)? {
        (Outcome::Stopped, _) => bail!("interrupted"),
        (Outcome::Failed(again), _) if again.kind != Kind::HarnessFault => {}
        _ => return Ok(Some(Verdict::Unconfirmed)),
    }
    // A change that files a bug, or calls it fixed, answers for that itself.
    let baseline = sides.baseline.as_ref();
    let Some(baseline) = baseline.filter(|baseline| !baseline.predates(entry)) else {
        return Ok(None);
    };
    let found = (&entry.case, finding);
    match baseline.compare(target, found, CONFIRMING_RUNS, Deadline::NEVER)? {
        Comparison::Stopped => bail!("interrupted"),
        Comparison::Old => Ok(Some(Verdict::AlreadyFailing)),
        Comparison::TooRare => Ok(Some(Verdict::Unconfirmed)),
        Comparison::Differs(_) | Comparison::Unknown => Ok(None),
    }
}

fn message(verdict: Verdict, entry: &Entry, replayed: &Replayed) -> String {
    let (path, was) = (&replayed.path, &entry.bug.symptom);
    let headline = match verdict {
        Verdict::StillFixed => return "fixed, and passes".to_owned(),
        Verdict::StillOpen => return "open, and fails as recorded".to_owned(),
        Verdict::NoLongerFails => {
            return format!(
                "open, but passed {}. If it is fixed, change `status: open` to `status: fixed` \
                 in {path}, so that the gate keeps it so.",
                counted(replayed.runs as usize, "run")
            );
        }
        Verdict::TooRare => {
            let runs = counted(replayed.runs as usize, "run");
            return format!("open, and too rare for {runs} to tell whether it is fixed");
        }
        Verdict::Changed => format!(
            "open, and fails in other words or another way; it was \"{was}\". Update `symptom` \
             in {path}."
        ),
        Verdict::Worse => format!("open, but fails in a worse way; it was \"{was}\"."),
        Verdict::Regressed => "a fixed bug is back.".to_owned(),
        Verdict::AlreadyFailing => {
            format!("{}, and fails; but so does the baseline.", entry.bug.status)
        }
        Verdict::Unconfirmed => "failed, but too seldom to blame Lance or this change.".to_owned(),
        Verdict::NotRun => {
            let cause = replayed.finding.as_ref().map(|finding| &*finding.actual);
            return format!("not run. {}", cause.unwrap_or_default());
        }
        Verdict::HarnessFault => "the fuzzer itself failed.".to_owned(),
    };
    let finding = replayed.finding.as_ref().map(ToString::to_string);
    let command = home::command_line("replay", &entry.path);
    format!(
        "{headline}\n{}  reproduce: {command}",
        finding.unwrap_or_default()
    )
}

fn count(rows: &[Row], level: Level) -> usize {
    let levels = rows.iter().map(|row| row.verdict.level());
    levels.filter(|it| *it == Some(level)).count()
}

fn text(suite: &Suite, rows: &[Row]) -> Result<String> {
    let mut text = String::new();
    for (entry, row) in suite.entries.iter().zip(rows) {
        let label = match row.verdict.level() {
            None => "ok",
            Some(Level::Notice) => "note",
            Some(Level::Warning) => "WARN",
            Some(Level::Error) => "FAIL",
        };
        let message = row.message.replace('\n', "\n      ");
        writeln!(text, "{label:<5} {}: {message}", entry.name)?;
    }
    writeln!(text, "\n{}", totals(rows))?;
    Ok(text)
}

fn totals(rows: &[Row]) -> String {
    let failures = count(rows, Level::Error);
    format!(
        "The gate {}: {}, {}, {}, {}",
        if failures == 0 { "passed" } else { "FAILED" },
        counted(rows.len(), "case"),
        counted(failures, "failure"),
        counted(count(rows, Level::Warning), "warning"),
        counted(count(rows, Level::Notice), "note"),
    )
}

#[cfg(test)]
mod tests {
    use lance_fuzz_model::symptom::Site;
    use rstest::rstest;

    use super::*;

    fn error(file: &str, message: &str) -> Option<Symptom> {
        Some(Symptom::Error(Site::new(file, message)))
    }

    #[rstest]
    #[case(Status::Fixed, None, Verdict::StillFixed)]
    #[case(Status::Fixed, error("b.rs", "anything"), Verdict::Regressed)]
    #[case(Status::Open, None, Verdict::NoLongerFails)]
    #[case(Status::Open, error("a.rs", "broke"), Verdict::StillOpen)]
    #[case(Status::Open, error("a.rs", "reworded"), Verdict::Changed)]
    #[case(Status::Open, error("moved.rs", "broke"), Verdict::StillOpen)]
    #[case(Status::Open, Some(Symptom::Accepted("it".into())), Verdict::Changed)]
    #[case(Status::Open, Some(Symptom::MissingRow), Verdict::Worse)]
    #[case(Status::Open, Some(Symptom::harness("oops")), Verdict::HarnessFault)]
    fn only_what_got_worse_fails(
        #[case] status: Status,
        #[case] seen: Option<Symptom>,
        #[case] expected: Verdict,
    ) {
        let recorded = error("a.rs", "broke").unwrap();
        assert_eq!(Verdict::of(status, &[&recorded], seen.as_ref()), expected);
    }
}
