// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes the outcome of triage: a crash file for each bug, then the report.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::trigger::Trace;

use super::Artifact;
use super::board::{Board, Fate, Group};
use crate::console::counted;
use crate::out::{self, Out};
use crate::report::{Fuzzing, KnownBug, Reported, State, Summary};
use crate::suite::{self, Suite};
use crate::{clock, files};

pub fn conclude(
    board: &Board,
    suite: &Suite,
    mut fuzzing: Fuzzing,
    time: Duration,
    out: &Out,
) -> Result<Summary> {
    let mut reported = confirmed(board, suite, out)?;
    reported.sort_by_key(|it| std::cmp::Reverse((it.finding.kind, it.artifacts)));
    reported.extend(unconfirmed(board, &Fate::Waiting, State::Untriaged, out));
    reported.extend(unconfirmed(
        board,
        &Fate::Unreproduced,
        State::Unreproduced,
        out,
    ));
    let is_fault = |it: &Reported| it.finding.kind == Kind::HarnessFault;
    let (faults, findings): (Vec<_>, _) = reported.into_iter().partition(is_fault);

    let stats = &mut fuzzing.stats;
    stats.harness_faults = stats
        .harness_faults
        .max(faults.iter().map(|it| it.artifacts).sum());
    for (artifact, fate) in board.artifacts.iter().zip(&board.fates) {
        if let Fate::Known(name) = fate {
            *stats.known_hits.entry(name.clone()).or_default() += artifact.weight;
        }
    }
    let unseen = |fate| having(board, fate).filter(|it| it.recorded.is_none());
    if let count @ 1.. = unseen(&Fate::Waiting).count() {
        let count = counted(count, "artifact");
        fuzzing
            .problems
            .push(format!("triage stopped with {count} not yet replayed"));
    }
    fuzzing.was_interrupted |= clock::is_interrupted();
    let summary = Summary {
        known_bugs: known_bugs(suite, &fuzzing),
        fuzzing,
        findings,
        faults,
        passed: unseen(&Fate::Unreproduced)
            .map(|it| it.source.clone())
            .collect(),
        known_hits_shrunk: board.audited,
        triage_seconds: time.as_secs_f64(),
    };
    summary.write(out)?;
    move_the_triaged(board, out)?;
    Ok(summary)
}

fn having<'a>(board: &'a Board, fate: &'a Fate) -> impl Iterator<Item = &'a Artifact> {
    let all = board.artifacts.iter().zip(&board.fates);
    all.filter_map(move |(artifact, it)| (it == fate).then_some(artifact))
}

fn confirmed(board: &Board, suite: &Suite, out: &Out) -> Result<Vec<Reported>> {
    let mut names = BTreeSet::new();
    let mut reported = Vec::new();
    for (key, group) in &board.groups {
        let Group {
            failure,
            signature,
            hidden_by,
        } = group;
        let bug = suite::new_bug(&failure.case, &failure.finding, failure.rate());
        let mut name = suite::slug(&bug.title);
        if !names.insert(name.clone()) {
            name = format!("{name}-{}", failure.case.digest());
        }
        let is_fault = failure.finding.kind == Kind::HarnessFault;
        let folder = if is_fault { out::FAULTS } else { out::BUGS };
        let path = format!("{folder}/{name}.ron");
        let mut case = failure.case.clone();
        case.bug = (!is_fault).then_some(bug);
        files::write(&out.join(&path), case.to_text())?;
        let trace = Trace::of(&case);
        let fixed = suite.explaining(Status::Fixed, &trace, &failure.finding);
        let akin = suite
            .triggered(&trace, failure.finding.step)
            .filter(|_| !is_fault);
        reported.push(Reported {
            artifacts: having(board, &Fate::Group(*key))
                .map(|it| it.weight)
                .sum::<u64>()
                .max(1),
            trigger: Some(signature.trigger.to_string()),
            failures: failure.failures,
            runs: failure.runs,
            is_minimal: failure.is_minimal,
            hidden_by: hidden_by.clone(),
            regression_of: fixed.map(|entry| entry.name.clone()),
            akin_to: akin.map(|entry| entry.name.clone()),
            ..Reported::new(State::Confirmed, &case, &failure.finding, path, out)
        });
    }
    Ok(reported)
}

/// Without a shrunk case there is no trigger, so these are grouped by symptom alone.
fn unconfirmed(board: &Board, fate: &Fate, state: State, out: &Out) -> Vec<Reported> {
    let mut by_symptom = BTreeMap::<_, Vec<_>>::new();
    for artifact in having(board, fate).filter(|it| it.weight > 0) {
        if let Some(finding) = &artifact.recorded {
            by_symptom
                .entry(&finding.symptom)
                .or_default()
                .push((artifact, finding));
        }
    }
    let folder = if state == State::Untriaged {
        out::PENDING
    } else {
        out::ARTIFACTS
    };
    let report = |members: Vec<(&Artifact, &Finding)>| {
        let (shortest, finding) = members.iter().min_by_key(|(it, _)| it.case.ops.len())?;
        let path = format!("{folder}/{}.ron", shortest.digest);
        Some(Reported {
            artifacts: members.iter().map(|(it, _)| it.weight).sum(),
            ..Reported::new(state, &shortest.case, finding, path, out)
        })
    };
    by_symptom.into_values().filter_map(report).collect()
}

fn known_bugs(suite: &Suite, fuzzing: &Fuzzing) -> Vec<KnownBug> {
    let open = suite
        .entries
        .iter()
        .filter(|it| it.bug.status == Status::Open);
    let known = open.map(|entry| KnownBug {
        name: entry.name.clone(),
        title: entry.bug.title.clone(),
        hits: fuzzing
            .stats
            .known_hits
            .get(&entry.name)
            .copied()
            .unwrap_or(0),
    });
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|bug| std::cmp::Reverse(bug.hits));
    known
}

/// Only now that the report covers them may artifacts leave `pending/`.
fn move_the_triaged(board: &Board, out: &Out) -> Result<()> {
    let all = board.artifacts.iter().zip(&board.fates);
    for (artifact, _) in all.filter(|(_, fate)| **fate != Fate::Waiting) {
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
