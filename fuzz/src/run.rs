// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs a case: for each op the model expects, Lance does, and the two are compared.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use lance_fuzz_model::generate::feedback::Feature;
use lance_fuzz_model::ops::read::Scan;
use lance_fuzz_model::ops::{Family, OpKind};
use lance_fuzz_model::triage::known::KnownBugs;
use lance_fuzz_model::triage::shrink::without_invalid_ops_at;
use lance_fuzz_model::triage::trigger::Trace;

use crate::ops;
use crate::prelude::*;
use crate::process::{journal, panics, watchdog};
use crate::step::step;
use crate::store::Store;

#[derive(Default)]
pub struct Outcome {
    /// The first finding that no known bug explains.
    pub finding: Option<Finding>,
    /// The case without the steps that met known bugs, if any did. The finding is in this one.
    pub cleared: Option<Case>,
    /// The case as far as it was cleared, and the step that cut it short.
    pub cut_short: Option<(Case, usize)>,
    /// The findings that were muted.
    pub hits: Vec<Hit>,
    /// After a known panic, tasks that waited for its thread may panic too, as the case ends.
    pub has_muted_panic: bool,
    pub stats: Stats,
    /// The states of the model that the case went through.
    pub states: BTreeSet<Feature>,
}

/// A finding that a known bug explains.
pub struct Hit {
    pub bug: String,
    /// It ends at the finding and lacks the steps of earlier hits, so a replay shows this one.
    pub case: Case,
    pub finding: Finding,
}

impl Hit {
    fn new(bug: &str, cleared: &Case, finding: &Finding, is_first: bool) -> Self {
        let (mut case, mut finding) = (cleared.clone(), finding.clone());
        case.ops.truncate(finding.step + 1);
        if !is_first {
            (case, finding.step) = without_invalid_ops_at(case, finding.step);
        }
        let bug = bug.to_owned();
        Self { bug, case, finding }
    }
}

impl Outcome {
    /// The outcome of a case that started again as `rest`. Its first ops count only once.
    pub fn followed_by(self, rest: Case, mut next: Self) -> Self {
        next.stats.add(&Stats {
            restarts: self.stats.restarts + 1,
            known_hits: self.stats.known_hits,
            lance_seconds: self.stats.lance_seconds,
            lance_cpu_seconds: self.stats.lance_cpu_seconds,
            ..Stats::default()
        });
        Self {
            cleared: next.cleared.or(Some(rest)),
            hits: self.hits.into_iter().chain(next.hits).collect(),
            ..next
        }
    }
}

/// What only a person who reads the finding needs.
#[derive(Default)]
pub struct Extras {
    /// The dataset is made in this folder, and stays.
    pub keep_in: Option<PathBuf>,
    /// A wrong read gets its plan.
    pub explains: bool,
}

pub fn run(case: &Case, known: &KnownBugs, extras: &Extras, on_step: &dyn Fn(usize)) -> Outcome {
    watched(case, on_step, &|on_step, outcome| {
        run_steps(case, known, extras, on_step, outcome);
    })
}

/// Runs the steps of a case, and calls its first argument before each.
type Steps<'a> = dyn Fn(&dyn Fn(usize), &mut Outcome) + 'a;

/// Puts the steps under the watchdog, and turns a panic that outlives them into a finding.
pub fn watched(case: &Case, on_step: &dyn Fn(usize), steps: &Steps<'_>) -> Outcome {
    let watch = watchdog::watch(case);
    let mut outcome = Outcome::default();
    let on_step = |step| {
        watch.step(step);
        on_step(step);
    };
    let steps = AssertUnwindSafe(|| steps(&on_step, &mut outcome));
    // Lance's panics are caught where it is called, so one that gets here is the driver's.
    if catch_unwind(steps).is_err() {
        let cause =
            panics::take().map(|mismatch| format!("{} at {}", mismatch.actual, mismatch.detail));
        let fault = Mismatch::harness(cause.unwrap_or_default());
        let (running, finding) = watch.finding(fault);
        outcome.cleared = Some(running).filter(|running| running != case);
        outcome.finding = Some(finding);
    }
    // A task may panic while the runtime stops.
    let last_panic = panics::take().filter(|_| !outcome.has_muted_panic);
    if outcome.finding.is_none() {
        let case = outcome.cleared.as_ref().unwrap_or(case);
        outcome.finding = last_panic.map(|mismatch| mismatch.in_step(case, case.ops.len()));
    }
    outcome.stats.cases = 1;
    let kind = outcome.finding.as_ref().map(|finding| finding.kind);
    outcome.stats.harness_faults = u64::from(kind == Some(Kind::HarnessFault));
    outcome
}

fn run_steps(
    case: &Case,
    known: &KnownBugs,
    extras: &Extras,
    on_step: &dyn Fn(usize),
    outcome: &mut Outcome,
) {
    let start = || -> std::io::Result<_> {
        let mut harness = Harness::new(&case.settings)?;
        if let Some(folder) = &extras.keep_in {
            harness.store = Store::in_folder(case.settings.storage, folder)?;
        }
        Ok(harness)
    };
    let mut harness = match start() {
        Ok(harness) => harness,
        Err(error) => {
            outcome.finding = Some(Mismatch::harness(error).in_step(case, 0));
            return;
        }
    };
    // A replay mutes nothing, so a new finding is reported in a case without the muted steps.
    let mut cleared = Case {
        bug: None,
        ..case.clone()
    };
    let mut removed = 0;
    for (number, op) in case.ops.iter().chain([&Op::REOPEN]).enumerate() {
        on_step(number - removed);
        let before = harness.model.clone();
        let old_handle = ops::refs::handle_for(&harness, op);
        let version = harness.version();
        (harness.last_scanner, harness.is_asking_indices) = (None, false);
        let Err(mismatch) = step(&mut harness, op) else {
            continue;
        };
        let mismatch =
            blame_filter(&mut harness, op, &mismatch, &before, old_handle).unwrap_or(mismatch);
        let mut finding = mismatch.in_step(&cleared, number - removed);
        finding.used_index = Some(harness.is_asking_indices);
        let trace = Trace::of_finding(&cleared, &finding);
        let Some(bug) = known.explaining(&trace, &finding) else {
            if extras.explains {
                finding.plan = ops::read::plans::behind(&mut harness, op, &finding);
            }
            outcome.finding = Some(finding);
            break;
        };
        *harness.stats.known_hits.entry(bug.to_owned()).or_default() += 1;
        let is_misread = op.kind().is_query() && *op != Op::REOPEN;
        outcome.has_muted_panic |= finding.kind == Kind::Panic;
        let hit = Hit::new(bug, &cleared, &finding, outcome.hits.is_empty());
        outcome.hits.push(hit);
        if is_misread {
            // Its prefix goes too, or it would act on the next op.
            let end = number - removed + 1;
            let start = cleared.ops[..end].iter().rposition(Op::is_prefix);
            let start = start.filter(|_| before.concurrency.pending.is_some());
            removed += cleared.ops.drain(start.unwrap_or(end - 1)..end).count();
        } else if *op != Op::REOPEN
            && !may_change_history(&before, op)
            && changed_nothing(&mut harness, &before)
            // Staged ops can conflict even with a version that has the same rows.
            && harness.version() == version
            && ops::mem_wal::is_intact(&mut harness, op)
        {
            cleared.ops[number - removed] = Op::REOPEN;
        } else {
            if number < case.ops.len() {
                harness.stats.cut_short_by_known = 1;
                harness.stats.cut_short_by.insert(bug.to_owned(), 1);
                outcome.cut_short = Some((cleared.clone(), number - removed));
            }
            break;
        }
        // A hang or a death further on must leave a case that gets that far.
        journal::write(&cleared.clone().without_invalid_ops().to_text());
        watchdog::go_on_with(&cleared);
    }
    let has_hits = !outcome.hits.is_empty();
    if let Some(finding) = outcome.finding.as_mut().filter(|_| has_hits) {
        (cleared, finding.step) = without_invalid_ops_at(cleared, finding.step);
    }
    outcome.cleared = has_hits.then_some(cleared);
    outcome.stats = std::mem::take(&mut harness.stats);
    outcome.states = std::mem::take(&mut harness.states.features);
}

/// A filter that selects the wrong rows spoils counts, pages, searches, deletes and updates, each
/// in its own way. If a plain scan of the version before the op shows it too, that is the finding,
/// so that one bug has one symptom whichever op met it.
fn blame_filter(
    harness: &mut Harness,
    op: &Op,
    mismatch: &Mismatch,
    before: &Model,
    mut old_handle: Option<Dataset>,
) -> Option<Mismatch> {
    let mut before = before.settled(op);
    let filter = before.concurrency.acting(op).filter();
    let filter = filter.filter(|_| mismatch.symptom.kind() == Kind::WrongResult)?;
    let scan = Op::Scan(Scan {
        filter: Some(filter.clone()),
        ..Scan::default()
    });
    if let Some(staged) = before.concurrency.committing.take() {
        let version = harness.version_after(staged.base.commit)?;
        old_handle = Some(harness.check_out(&old_handle?, version).ok()?);
        before.table = staged.base;
    }
    if scan == *op || before.expect(&scan).is_err() {
        return None;
    }
    harness.sabotage = Sabotage::of(scan.kind());
    let model = std::mem::replace(&mut harness.model, before);
    let handle = std::mem::replace(&mut harness.dataset, old_handle);
    let result = ops::perform(harness, &scan);
    (harness.model, harness.dataset) = (model, handle);
    let verdict = result.must_succeed(Check::Scan);
    let mut blamed = verdict.at("a scan with this filter").err()?;
    blamed.severity = blamed.severity.max(mismatch.severity);
    Some(blamed)
}

/// Such an op may remove versions, refs or staged files, of which the latest version shows nothing.
fn may_change_history(before: &Model, op: &Op) -> bool {
    let kind = before.settled(op).concurrency.acting(op).kind();
    kind == OpKind::Race || kind.family() == Family::History
}

/// Whether a write that met a known bug left the table as it was. A new handle then takes over.
fn changed_nothing(harness: &mut Harness, before: &Model) -> bool {
    harness.sabotage = Sabotage::default();
    harness.model = before.settled(&Op::REOPEN);
    // A commit that failed has used up its staged op.
    let staged = &mut harness.model.concurrency.staged;
    staged.retain(|name, _| harness.waiting.contains_key(name));
    harness.model.table.exists() && ops::refs::reopen(harness).is_ok()
}
