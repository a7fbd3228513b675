// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a summary comes to: its exit status, and the one sentence that leads each report.

use anyhow::{Result, bail, ensure};

use super::{Reported, State, Summary};
use crate::baseline::{OnBaseline, Signal};
use crate::console::counted;

fn count(summary: &Summary, is_counted: impl Fn(&Reported) -> bool) -> usize {
    summary
        .findings
        .iter()
        .filter(|bug| is_counted(bug))
        .count()
}

fn regressions(summary: &Summary) -> usize {
    count(summary, |bug| bug.signal == Signal::Regression)
}

fn new_backlog(summary: &Summary) -> usize {
    count(summary, |bug| {
        bug.signal == Signal::Backlog && bug.is_new && bug.state == State::Confirmed
    })
}

fn untriaged(summary: &Summary) -> usize {
    let findings = summary.findings.iter();
    let waiting = findings.filter(|bug| bug.state == State::Untriaged);
    waiting.map(|bug| bug.artifacts as usize).sum()
}

/// Whether Lance is to blame for something. An error says that the work was not done.
pub fn is_red(summary: &Summary) -> Result<bool> {
    let run = &summary.fuzzing;
    if regressions(summary) > 0 {
        return Ok(true);
    }
    ensure!(run.problems.is_empty(), run.problems.join("\n"));
    ensure!(!run.was_interrupted, "interrupted");
    if summary.baseline.is_none() && new_backlog(summary) > 0 {
        return Ok(true);
    }
    ensure!(
        run.stats.harness_faults == 0,
        "the fuzzer itself failed, which says nothing about Lance"
    );
    match untriaged(summary) {
        0 => Ok(false),
        count => bail!(
            "triage ran out of time with {} left, which the next run or triage takes up",
            counted(count, "finding")
        ),
    }
}

pub fn sentence(summary: &Summary) -> String {
    let run = &summary.fuzzing;
    let (regressions, backlog) = (regressions(summary), new_backlog(summary));
    let is_unfinished = is_red(summary).is_err();
    let lead = match (&summary.baseline, regressions, backlog) {
        (_, 1.., _) => counted(regressions, "regression"),
        _ if is_unfinished => "No verdict".to_owned(),
        (Some(_), ..) if summary.has_another_fuzzer => {
            "No regression can be told, since the baseline has another fuzzer".to_owned()
        }
        (Some(_), ..) => "No regression".to_owned(),
        (None, _, 0) => "No new findings".to_owned(),
        (None, ..) => counted(backlog, "new finding"),
    };
    let leads_with_backlog = summary.baseline.is_none() && regressions == 0 && !is_unfinished;
    let not_compared = count(summary, |bug| {
        let is_open = matches!(
            bug.on_baseline,
            Some(OnBaseline::TooRare | OnBaseline::CannotRun)
        );
        is_open && bug.signal == Signal::Backlog
    });
    let changed = count(summary, |bug| bug.signal == Signal::Changed);
    let counts = [
        (
            if leads_with_backlog { 0 } else { backlog },
            "new finding",
            " for the backlog",
        ),
        (changed, "new refusal", ""),
        (not_compared, "finding", " that could not be compared"),
        (untriaged(summary), "finding", " not triaged"),
        (
            run.known_hits_unchecked,
            "hit",
            " on known bugs not checked",
        ),
        (run.stats.harness_faults as usize, "harness fault", ""),
        (run.build.missing_areas.len(), "area", " not fuzzed"),
    ];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let mut clauses = vec![lead];
    clauses.extend((!run.problems.is_empty()).then(|| "the run failed".to_owned()));
    clauses.extend(
        run.was_interrupted
            .then(|| "the run was interrupted".to_owned()),
    );
    clauses.extend(counts.map(|(count, noun, rest)| format!("{}{rest}", counted(count, noun))));
    format!("{}.", clauses.join("; "))
}
