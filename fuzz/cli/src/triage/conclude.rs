// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes the outcome of triage: a crash file for each bug, then the report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::trigger::Trace;

use super::board::{Board, Fate};
use super::group::{Group, Judged};
use super::{Artifact, Triage};
use crate::baseline::Signal;
use crate::console::counted;
use crate::out::{self, Out};
use crate::report::{self, Fuzzing, KnownBug, Reported, State, Summary};
use crate::suite::{self, Suite};
use crate::{clock, files, home};

pub fn conclude(
    triage: &Triage<'_>,
    board: &Board,
    mut fuzzing: Fuzzing,
    time: Duration,
    out: &Out,
) -> Result<Summary> {
    let waiting = having(board, |fate| matches!(fate, Fate::Waiting));
    let unreproduced = having(board, |fate| matches!(fate, Fate::Unreproduced));
    let mut reported = confirmed(board, triage.suite, out)?;
    reported.sort_by_key(|bug| {
        let urgency = Reverse((bug.is_new, bug.finding.kind, bug.artifacts));
        (bug.signal, urgency)
    });
    reported.extend(unconfirmed(&waiting, State::Untriaged, out));
    reported.extend(unconfirmed(&unreproduced, State::Unreproduced, out));
    let is_fault = |bug: &Reported| bug.signal == Signal::Harness;
    let (mut faults, findings): (Vec<_>, _) = reported.into_iter().partition(is_fault);

    let stats = &mut fuzzing.stats;
    // A fault that an earlier run left behind, and that has passed, is none of this run's.
    faults.retain(|fault| stats.harness_faults > 0 || fault.state != State::Unreproduced);
    let reported_faults = faults.iter().map(|fault| fault.artifacts).sum();
    stats.harness_faults = stats.harness_faults.max(reported_faults);
    for item in &board.items {
        if let Fate::Known(name) = &item.fate {
            *stats.known_hits.entry(name.clone()).or_default() += item.artifact.weight;
        }
    }
    let is_bare = |artifact: &&&Artifact| artifact.recorded.is_none();
    if let count @ 1.. = waiting.iter().filter(is_bare).count() {
        let count = counted(count, "artifact");
        let problem = format!("triage stopped with {count} not yet replayed");
        fuzzing.problems.push(problem);
    }
    fuzzing.was_interrupted |= clock::is_interrupted();
    fuzzing.known_hits_shrunk += board.hits_shrunk;
    fuzzing.known_hits_compared += board.hits_compared;
    fuzzing.known_hits_unchecked += match triage.baseline {
        Some(_) => board.uncompared.total() - board.hits_compared,
        None => board.unaudited.total() - board.hits_shrunk,
    };
    let passed = unreproduced.iter().filter(is_bare);
    let mut summary = Summary {
        verdict: String::new(),
        baseline: triage.baseline.map(|baseline| baseline.build.clone()),
        has_another_fuzzer: (triage.baseline)
            .is_some_and(|baseline| !baseline.has_fuzzer_of(&fuzzing.build)),
        known_bugs: known_bugs(triage.suite, &fuzzing),
        fuzzing,
        findings,
        faults,
        passed: passed.map(|artifact| artifact.source.clone()).collect(),
        triage_seconds: time.as_secs_f64(),
    };
    summary.verdict = report::verdict::sentence(&summary);
    summary.write(out)?;
    move_the_triaged(board, out)?;
    Ok(summary)
}

fn having<'a>(board: &'a Board, is_wanted: impl Fn(&Fate) -> bool) -> Vec<&'a Artifact> {
    let items = board.items.iter().filter(|item| is_wanted(&item.fate));
    items.map(|item| &*item.artifact).collect()
}

fn confirmed(board: &Board, suite: &Suite, out: &Out) -> Result<Vec<Reported>> {
    let mut names = BTreeSet::new();
    let mut reported = Vec::new();
    for (key, group) in &board.groups {
        let members = having(board, |fate| matches!(fate, Fate::Group(of) if of == key));
        if members.is_empty() && group.judged.signal != Signal::Regression {
            continue;
        }
        let seen: u64 = members.iter().map(|artifact| artifact.weight).sum();
        reported.push(Reported {
            artifacts: seen.max(1),
            ..write_bug(group, suite, &mut names, out)?
        });
    }
    Ok(reported)
}

fn write_bug(
    group: &Group,
    suite: &Suite,
    names: &mut BTreeSet<String>,
    out: &Out,
) -> Result<Reported> {
    let Judged {
        failure, signal, ..
    } = &group.judged;
    let finding = &failure.finding;
    let bug = suite::new_bug(&failure.case, finding, failure.rate());
    let mut name = suite::slug(&bug.title);
    if !names.insert(name.clone()) {
        name = format!("{name}-{}", failure.case.digest());
    }
    let is_fault = *signal == Signal::Harness;
    let folder = if is_fault { out::FAULTS } else { out::BUGS };
    let file = format!("{folder}/{name}.ron");
    let path = out.join(&file);
    let mut case = failure.case.clone();
    case.bug = (!is_fault).then_some(bug);
    files::write(&path, case.to_text())?;
    let trace = Trace::of(&case);
    let fixed = suite.explaining(Status::Fixed, &trace, finding);
    let akin = suite.triggered(&trace, finding.step);
    let akin = akin.filter(|_| *signal == Signal::Backlog && group.signature.is_some());
    // Shrinking with no baseline could turn a regression into the old bug that it resembles.
    let add = match (signal, group.lookalikes.is_empty()) {
        (Signal::Regression, true) => "add --no-shrink",
        (Signal::Regression, false) => "add --no-shrink --distinct",
        (_, true) => "add",
        (_, false) => "add --distinct",
    };
    Ok(Reported {
        signal: *signal,
        is_new: group.is_new,
        on_baseline: group.judged.on_baseline,
        commits: group.judged.commits.clone(),
        rule: report::rule::allowing(&case, finding).filter(|_| *signal == Signal::Changed),
        trigger: (group.signature.as_ref()).map(|signature| signature.trigger.to_string()),
        failures: failure.failures,
        runs: failure.runs,
        is_minimal: failure.is_minimal,
        hidden_by: group.judged.hidden_by.clone(),
        regression_of: fixed.map(|entry| entry.name.clone()),
        akin_to: akin.map(|entry| entry.name.clone()),
        add_command: home::command_line(add, &path),
        ..Reported::new(State::Confirmed, &case, finding, file, out)
    })
}

/// Without a shrunk case there is no trigger, so these are grouped by symptom alone.
fn unconfirmed(artifacts: &[&Artifact], state: State, out: &Out) -> Vec<Reported> {
    let mut by_symptom = BTreeMap::<_, Vec<_>>::new();
    for artifact in artifacts.iter().filter(|artifact| artifact.weight > 0) {
        if let Some(finding) = &artifact.recorded {
            let members = by_symptom.entry(&finding.symptom).or_default();
            members.push((*artifact, finding));
        }
    }
    let folder = match state {
        State::Untriaged => out::PENDING,
        _ => out::ARTIFACTS,
    };
    let report = |members: Vec<(&Artifact, &Finding)>| {
        let shortest = members
            .iter()
            .min_by_key(|(member, _)| member.case.ops.len());
        let (shortest, finding) = shortest?;
        let path = format!("{folder}/{}.ron", shortest.digest);
        Some(Reported {
            artifacts: members.iter().map(|(member, _)| member.weight).sum(),
            ..Reported::new(state, &shortest.case, finding, path, out)
        })
    };
    by_symptom.into_values().filter_map(report).collect()
}

fn known_bugs(suite: &Suite, fuzzing: &Fuzzing) -> Vec<KnownBug> {
    let entries = suite.entries.iter();
    let open = entries.filter(|entry| entry.bug.status == Status::Open);
    let known = open.map(|entry| KnownBug {
        name: entry.name.clone(),
        title: entry.bug.title.clone(),
        hits: *fuzzing.stats.known_hits.get(&entry.name).unwrap_or(&0),
        is_gone: entry.is_gone,
    });
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|bug| Reverse(bug.hits));
    known
}

/// Only now that the report covers them may artifacts leave `pending/`.
fn move_the_triaged(board: &Board, out: &Out) -> Result<()> {
    for artifact in having(board, |fate| !matches!(fate, Fate::Waiting)) {
        for extension in ["ron", "json"] {
            let name = format!("{}.{extension}", artifact.digest);
            let pending = out.join(out::PENDING).join(&name);
            if pending.exists() {
                files::rename(&pending, &out.join(out::ARTIFACTS).join(name))?;
            }
        }
    }
    // Fails, as it should, if anything is left.
    std::fs::remove_dir(out.join(out::PENDING)).ok();
    Ok(())
}
