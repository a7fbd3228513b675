// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes the outcome of triage: a crash file for each bug, then the report.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::worklist::{Stage, Worklist};
use super::{Artifact, Candidate, Triage, merge};
use crate::baseline::Signal;
use crate::console::counted;
use crate::prelude::*;
use crate::report::{Figures, Reported, State, Summary};
use crate::suite::Entry;
use crate::{crash_file, out};

pub fn write(list: &Worklist, mut run: Figures, time: Duration) -> Result<Summary> {
    let Triage { suite, out, .. } = list.triage;
    let baseline = list.triage.baseline.as_ref();
    let waiting = artifacts(list, |stage| matches!(stage, Stage::Waiting));
    let unreproduced = artifacts(list, |stage| matches!(stage, Stage::Unreproduced));
    let mut reported = write_bugs(list)?;
    reported.sort_by_key(|entry| {
        let urgency = Reverse((
            entry.bug.is_new,
            entry.bug.failure.finding.severity,
            entry.artifacts,
        ));
        (entry.bug.comparison.signal, urgency)
    });
    reported.extend(unconfirmed(&waiting, State::Untriaged, list.triage));
    reported.extend(unconfirmed(&unreproduced, State::Unreproduced, list.triage));
    let is_fault = |entry: &Reported| entry.bug.is(Signal::Harness);
    let (mut faults, findings): (Vec<_>, _) = reported.into_iter().partition(is_fault);

    // A fault that an earlier run left behind, and that no longer happens, is not this run's.
    faults.retain(|fault| run.stats.harness_faults > 0 || fault.state != State::Unreproduced);
    let reported_faults = faults.iter().map(|fault| fault.artifacts).sum();
    run.stats.harness_faults = run.stats.harness_faults.max(reported_faults);
    for item in &list.items {
        if let Stage::Known(name) = &item.stage {
            *run.stats.known_hits.entry(name.clone()).or_default() += item.artifact.weight;
        }
    }
    let is_bare = |artifact: &&&Artifact| artifact.recorded.is_none();
    if let count @ 1.. = waiting.iter().filter(is_bare).count() {
        let count = counted(count, "artifact");
        run.problems
            .push(format!("triage stopped with {count} not yet replayed"));
    }
    run.was_interrupted |= clock::is_interrupted();
    run.known_hits_shrunk += list.hits_to_shrink.checked;
    run.known_hits_compared += list.hits_to_compare.checked;
    run.known_hits_unchecked += match baseline {
        Some(_) => list.hits_to_compare.unchecked(),
        None => list.hits_to_shrink.unchecked(),
    };
    let hits = |entry: &Entry| *run.stats.known_hits.get(&entry.name).unwrap_or(&0);
    let open = suite.open_bugs().sorted_by_key(|bug| Reverse(hits(bug)));
    let known_bugs = open.map(|entry| {
        let Entry { name, is_gone, .. } = entry;
        context! { name, is_gone, title => entry.bug.title, hits => hits(entry) }
    });
    let passed = unreproduced.iter().filter(is_bare);
    let mut summary = Summary {
        verdict: String::new(),
        baseline: baseline.map(|baseline| baseline.target.build.clone()),
        has_another_fuzzer: baseline.is_some_and(|old| !old.has_fuzzer_of(&list.triage.target)),
        known_bugs: known_bugs.collect(),
        run,
        findings,
        faults,
        passed: passed.map(|artifact| artifact.source.clone()).collect(),
        triage_seconds: time.as_secs_f64(),
    };
    summary.verdict = summary.sentence()?;
    summary.write(out)?;

    // Only now that the report covers them may artifacts leave `pending/`.
    let pending = out.join(out::PENDING);
    for artifact in artifacts(list, |stage| !matches!(stage, Stage::Waiting)) {
        Artifact::move_into(&out.join(out::ARTIFACTS), &artifact.path_in(&pending))?;
    }
    // This removes the folder only if it is empty.
    std::fs::remove_dir(pending).ok();
    Ok(summary)
}

fn artifacts<'a>(list: &'a Worklist, is_wanted: impl Fn(&Stage) -> bool) -> Vec<&'a Artifact> {
    let items = list.items.iter().filter(|item| is_wanted(&item.stage));
    items.map(|item| &item.artifact).collect()
}

fn write_bugs(list: &Worklist) -> Result<Vec<Reported>> {
    let (triage, mut names, mut reported) = (list.triage, BTreeSet::new(), Vec::new());
    let groups = list.groups.iter().map(|(key, bug)| {
        let is_member = |stage: &Stage| matches!(stage, Stage::Grouped(group) if group == key);
        (bug, artifacts(list, is_member))
    });
    // A remembered regression is reported even if this run did not meet it.
    let groups = groups.filter(|(bug, members)| !members.is_empty() || bug.is(Signal::Regression));
    for set in merge::by_cause(groups) {
        let (bugs, members): (Vec<_>, Vec<_>) = set.into_iter().unzip();
        let (mut bug, members) = (merge::first_of(&bugs), members.concat());
        let also = bugs[1..].iter().copied().cloned().collect_vec();
        let mut name = crash_file::slug(&bug.failure.title());
        if !names.insert(name.clone()) {
            name = format!("{name}-{}", bug.failure.case.digest());
        }
        let is_fault = bug.is(Signal::Harness);
        let folder = if is_fault { out::FAULTS } else { out::BUGS };
        let file = format!("{folder}/{name}.ron");
        let mut section = bug.failure.to_bug();
        for other in &also {
            other.failure.add_to(&mut section);
        }
        bug.failure.case.bug = (!is_fault).then_some(section);
        files::write(&triage.out.join(&file), bug.failure.case.to_text())?;
        reported.push(Reported::new(
            bug,
            also,
            State::Confirmed,
            file,
            &members,
            triage,
        ));
    }
    Ok(reported)
}

/// Without a shrunk case there is no trigger, so these are grouped by symptom alone.
fn unconfirmed(artifacts: &[&Artifact], state: State, triage: &Triage) -> Vec<Reported> {
    let mut by_symptom = BTreeMap::<_, Vec<&Artifact>>::new();
    for artifact in artifacts.iter().filter(|artifact| artifact.weight > 0) {
        let members = by_symptom.entry(artifact.symptom()).or_default();
        members.push(artifact);
    }
    let folder = match state {
        State::Untriaged => out::PENDING,
        _ => out::ARTIFACTS,
    };
    let report = |members: Vec<&Artifact>| {
        let shortest = members.iter().min_by_key(|member| member.case.ops.len())?;
        let failure = Failure::new(&shortest.case, shortest.recorded.clone()?, 0);
        let (bug, file) = (Candidate::new(failure, None), shortest.digest.as_str());
        let file = format!("{folder}/{file}.ron");
        Some(Reported::new(
            bug,
            Vec::new(),
            state,
            file,
            &members,
            triage,
        ))
    };
    by_symptom.into_values().filter_map(report).collect()
}
