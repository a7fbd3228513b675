// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One run of a case while fuzzing: skipped, or restarted, where known bugs are in its way.

use std::cell::RefCell;

use lance_fuzz_model::generate::feedback::Feature;
use lance_fuzz_model::generate::{avoid, feedback};
use lance_fuzz_protocol::Task;

use super::guide::{GUIDE, Trail};
use super::mode::mode;
use super::report::report;
use super::{counters, journal, lock, usage, worker};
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
    let (mut outcome, trail, start) =
        (Outcome::default(), RefCell::default(), usage::cpu_seconds());
    if is_likely_fatal(case, totals) {
        outcome.stats.skipped_for_known = 1;
    } else {
        outcome = past_known_bugs(case, &trail);
    }
    let mut trail: Trail = trail.into_inner();
    trail.mark(0);
    let is_passed = outcome.finding.is_none() && outcome.stats.cut_short_by_known == 0;
    let passed = is_passed.then(|| outcome.cleared.as_ref().unwrap_or(case));
    lock(&GUIDE).record(passed, &trail, usage::cpu_seconds() - start, totals);
    let features = feedback::sorted(&outcome.states, &trail.edges);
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

fn past_known_bugs(case: &Case, trail: &RefCell<Trail>) -> Outcome {
    let follows_steps = lock(&GUIDE).follows_steps();
    let on_step = |step| {
        if follows_steps {
            trail.borrow_mut().mark(step);
        }
    };
    let once = |case: &Case| {
        journal::write(&case.to_text());
        let outcome = match mode().task {
            Task::Bench { checks: false, .. } => unchecked::run(case),
            _ => run(case, &mode().known, &Extras::default(), &on_step),
        };
        journal::remove();
        outcome
    };
    let mut outcome = once(case);
    while outcome.stats.restarts < MOST_RESTARTS
        && let Some((cut_short, step)) = &outcome.cut_short
        && let Some(rest) = avoid::around(cut_short, *step, outcome.stats.restarts > 0)
    {
        // The steps have other numbers now, and what only the bug reached was not tested.
        counters::clear();
        trail.take();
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
