// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One run of a case while fuzzing: skipped, or restarted, where known bugs are in its way.

use lance_fuzz_model::generate::avoid;
use lance_fuzz_model::generate::feedback::Feature;
use lance_fuzz_protocol::Task;

use super::mode::mode;
use super::report::report;
use super::{counters, journal, usage, worker};
use crate::prelude::*;
use crate::run::{Extras, Outcome, run};
use crate::step::unchecked;

/// A case that needs more has a table on which most writes meet the bug.
const MOST_RESTARTS: u64 = 3;
/// A worker still runs one in this many of the cases that an open bug would likely kill it on.
const FATAL_SAMPLE_ONE_IN: u64 = 50;

/// Returns the features of one run, in ascending order, and whether no known bug ended it early.
pub fn execute(case: &Case, totals: &mut Stats) -> (Vec<Feature>, bool) {
    let mode = mode();
    let mut outcome = Outcome::default();
    if is_likely_fatal(case, totals) {
        outcome.stats.skipped_for_known = 1;
    } else {
        outcome = past_known_bugs(case);
    }
    let features = outcome.states.into_iter().chain(counters::edges());
    let features = features.collect();
    totals.add(&outcome.stats);
    if let Some(worker) = &mode.worker {
        for hit in &outcome.hits {
            worker::save_hit(&worker.folder, hit);
        }
    }
    let stats = &outcome.stats;
    let is_whole = stats.cases > 0 && stats.cut_short_by_known + stats.restarts == 0;
    let Some(finding) = outcome.finding else {
        return (features, is_whole);
    };
    save(totals);
    report(outcome.cleared.as_ref().unwrap_or(case), finding);
    (features, false)
}

fn past_known_bugs(case: &Case) -> Outcome {
    let once = |case: &Case| {
        journal::write(&case.to_text());
        let outcome = match mode().task {
            Task::Bench { checks: false, .. } => unchecked::run(case),
            _ => run(case, &mode().known, &Extras::default(), &|_| {}),
        };
        journal::remove();
        outcome
    };
    let mut outcome = once(case);
    while outcome.stats.restarts < MOST_RESTARTS
        && let Some((cut_short, step)) = &outcome.cut_short
        && let Some(rest) = avoid::around(cut_short, *step, outcome.stats.restarts > 0)
    {
        let next = once(&rest);
        outcome = outcome.followed_by(rest, next);
    }
    outcome
}

pub fn save(totals: &mut Stats) {
    totals.cpu_seconds = usage::cpu_seconds();
    totals.peak_resident_mib = usage::peak_resident_mib();
    if let Some(worker) = &mode().worker {
        worker::save_stats(&worker.folder, totals);
    }
}

fn is_likely_fatal(case: &Case, totals: &Stats) -> bool {
    let mode = mode();
    let is_sampled = mode.worker.is_some()
        && !matches!(mode.task, Task::Bench { .. })
        && (totals.skipped_for_known + totals.cases + 1).is_multiple_of(FATAL_SAMPLE_ONE_IN);
    !is_sampled && mode.known.fatal_to(case).is_some()
}
