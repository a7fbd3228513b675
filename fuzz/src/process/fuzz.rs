// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The libFuzzer modes: a campaign's worker, and a plain target.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use arbitrary::{Arbitrary, Unstructured};
use lance_fuzz_model::bug::KnownBugs;
use lance_fuzz_model::feedback::Feature;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::knobs::Knobs;
use lance_fuzz_model::protocol::{JOURNAL_FILE, Stats, Task, WORKER_VAR, Worker};
use lance_fuzz_model::text::{self, ParseError};
use lance_fuzz_model::{Case, describe, detour};
use libfuzzer_sys::Corpus;

use super::steering::Steering;
use super::{
    bench, build, counters, flags, give_up, journal, knobs, mutation, say, suite, usage, variable,
    watchdog, worker,
};
use crate::run::{Outcome, run};
use crate::step::unchecked;

/// The most runs that may be further ones. Beyond it, a doubtful case leaves its edges to a later one.
const RERUN_ONE_IN: u64 = 20;
const RERUNS_AT_FIRST: u64 = 5;
/// A case that needs more has a table on which most writes meet the bug.
const MOST_RESTARTS: u64 = 3;
/// A case that writes this many rows leaves enough freed memory to be worth giving back.
const MANY_ROWS: usize = 1000;
/// A worker still runs one in this many of the cases that an open bug would likely kill it on.
const FATAL_SAMPLE_ONE_IN: u64 = 50;

pub struct Mode {
    pub worker: Option<Worker>,
    pub task: Task,
    known: KnownBugs,
    /// Stamped on each case. None when files are given by name, which keep their own.
    knobs: Option<Knobs>,
}

static MODE: OnceLock<Mode> = OnceLock::new();
static PROGRESS: LazyLock<Mutex<(Stats, Steering)>> = LazyLock::new(Mutex::default);

/// What libFuzzer would save, if there is no worker's folder to save in.
fn input() -> MutexGuard<'static, Option<Case>> {
    static INPUT: Mutex<Option<Case>> = Mutex::new(None);
    INPUT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn mode() -> &'static Mode {
    MODE.get().expect("libFuzzer calls `start` first")
}

/// libFuzzer's bytes as a case. cargo-fuzz prints a failing input's `Debug` form.
pub struct Input(Result<Case, ParseError>);

impl Input {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self(text::decode(bytes))
    }
}

impl<'a> Arbitrary<'a> for Input {
    /// Every run starts with the empty input, so a finding in it would stop them all.
    fn size_hint(_: usize) -> (usize, Option<usize>) {
        (1, None)
    }

    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::of(u.bytes(u.len())?))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(case) => f.write_str(&describe::case(case)),
            Err(error) => write!(f, "not a case: {error}"),
        }
    }
}

pub fn start() {
    let worker: Option<Worker> = variable(WORKER_VAR).map(|json| {
        serde_json::from_str(&json)
            .unwrap_or_else(|error| give_up(format_args!("{WORKER_VAR}: {error}")))
    });
    let named = flags::named_files();
    named.iter().for_each(|file| refuse_if_broken(file));
    let artifacts = flags::value("artifact_prefix")
        .map(PathBuf::from)
        .filter(|it| it.is_dir());
    let crashes = match (&worker, artifacts) {
        (Some(worker), _) => {
            journal::keep_in(worker.folder.join(JOURNAL_FILE));
            worker.crashes.clone()
        }
        // cargo-fuzz gives `fuzz/artifacts/TARGET/`, and the suite is `fuzz/crashes/TARGET/`.
        (None, Some(artifacts)) if named.is_empty() => {
            journal::keep_in(artifacts.join(format!("running-{}.ron", std::process::id())));
            Some(artifacts.join("../../crashes/dataset_ops"))
        }
        (None, _) => None,
    };
    let known = crashes.map(|it| suite::load(&it).unwrap_or_else(|cause| give_up(cause)));
    let build = build();
    say(format_args!(
        "Lance {} ({}), sanitizer: {}",
        build.lance_version,
        build.lance_source,
        build.sanitizer.as_deref().unwrap_or("none")
    ));
    let has_supervisor = worker.is_some();
    // Each worker of a campaign has a seed of its own.
    let seed = flags::value("seed").and_then(|it| it.parse().ok());
    let knobs = seed
        .filter(|_| has_supervisor)
        .map(lance_fuzz_model::knobs::draw);
    if let Some(ledger) = worker.as_ref().and_then(|it| it.ledger.as_deref()) {
        PROGRESS.lock().unwrap_or_else(PoisonError::into_inner).1 = Steering::sharing(ledger);
    }
    let mode = MODE.get_or_init(|| Mode {
        task: match &worker {
            Some(worker) => worker.task.clone(),
            None if named.is_empty() => Task::default(),
            // `cargo fuzz tmin` looks for a smaller mutant of the file.
            None => Task::Guided { fresh_percent: 0 },
        },
        knobs: named.is_empty().then(|| knobs.unwrap_or_default()),
        worker,
        known: known.unwrap_or_default(),
    });
    watchdog::start(has_supervisor, report);
    if let Task::Bench { cases, .. } = &mode.task {
        bench::run(cases);
    }
}

fn refuse_if_broken(file: &Path) {
    let read = if file.extension().is_some_and(|it| it == "ron") {
        text::parse
    } else {
        text::decode
    };
    let bytes = std::fs::read(file)
        .unwrap_or_else(|error| give_up(format_args!("{}: {error}", file.display())));
    if let Err(error) = read(&bytes) {
        give_up(format_args!(
            "{}:{}: {}",
            file.display(),
            error.line,
            error.cause
        ));
    }
}

/// A worker saves the finding. A plain target aborts, and libFuzzer then saves its input.
fn report(case: &Case, finding: Finding) {
    match &mode().worker {
        Some(worker) => worker::save_finding(&worker.folder, case, &finding),
        None => {
            if input().as_ref() != Some(case) {
                save_beside_artifacts(case);
            }
            say(format_args!("\nFINDING: {finding}"));
            say("To see it again, give the artifact named below to `fuzz/lance-fuzz replay`.\n");
            journal::remove();
            std::process::abort();
        }
    }
}

/// libFuzzer can only save its own input, whose replay would stop at a known bug.
fn save_beside_artifacts(cleared: &Case) {
    let prefix = flags::value("artifact_prefix").unwrap_or_default();
    let file = format!("{prefix}new-{}.ron", cleared.digest());
    match std::fs::write(&file, cleared.to_text()) {
        Ok(()) => say(format_args!(
            "\nThe input meets a known bug first. Without those steps: {file}"
        )),
        Err(error) => say(format_args!("\ncannot write {file}: {error}")),
    }
}

pub fn stamped(mut case: Case) -> Case {
    if let Some(knobs) = &mode().knobs {
        case.settings.knobs.clone_from(knobs);
    }
    case
}

pub fn fuzz(input: Input) -> Corpus {
    let is_kept = try_out(input);
    // libFuzzer's merge takes no notice of a rejection.
    if let (Some(worker), Task::Merge { .. }) = (&mode().worker, &mode().task) {
        worker::save_verdict(&worker.folder, is_kept);
    }
    match is_kept {
        true => Corpus::Keep,
        false => Corpus::Reject,
    }
}

fn try_out(Input(read): Input) -> bool {
    let case = match read {
        Ok(case) => stamped(case),
        Err(error) => {
            say(format_args!("an input is skipped: {error}"));
            return false;
        }
    };
    knobs::enter(&case.settings.knobs);
    if mode().worker.is_none() {
        *input() = Some(case.clone());
    }
    let mut progress = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
    let (totals, steering) = &mut *progress;
    let is_kept = is_worth_keeping(&case, totals, steering);
    if case.row_count() >= MANY_ROWS {
        usage::release_memory();
    }
    totals.kept += u64::from(is_kept);
    save(totals);
    is_kept
}

/// Runs the case, and again if its novelty is in doubt.
fn is_worth_keeping(case: &Case, totals: &mut Stats, steering: &mut Steering) -> bool {
    let (features, is_sound) = execute(case, totals);
    let has_budget = totals.reruns <= RERUNS_AT_FIRST + totals.cases / RERUN_ONE_IN;
    let mut rerun = || {
        totals.reruns += 1;
        counters::clear();
        execute(case, totals).0
    };
    let is_kept = match mode().task {
        Task::Merge { least } => steering.judge(&features, least, || Some(rerun())),
        // The children of a case that ended early would mostly end on the same bug.
        Task::Guided { .. } | Task::Repeat if is_sound => match mutation::has_begun() {
            true => steering.judge(&features, 1, || has_budget.then(&mut rerun)),
            false => true,
        },
        _ => false,
    };
    steering.enter(&features, is_kept);
    if is_kept {
        counters::show(&features);
    }
    is_kept
}

/// Returns the features of one run, rising, and whether it went straight to the end of the case.
fn execute(case: &Case, totals: &mut Stats) -> (Vec<Feature>, bool) {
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
    // A replay stops at its first finding, so only that one can stand for its bug.
    if let (Some(worker), Some((bug, finding))) = (&mode.worker, &outcome.first_known) {
        worker::sample_known(&worker.folder, bug, totals.known_hits[bug], case, finding);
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
            _ => run(case, &mode().known, &|_| {}),
        };
        journal::remove();
        outcome
    };
    let mut outcome = once(case);
    while outcome.stats.restarts < MOST_RESTARTS
        && let Some((spoilt, step)) = &outcome.spoilt
        && let Some(rest) = detour::around(spoilt, *step, outcome.stats.restarts > 0)
    {
        let next = once(&rest);
        outcome = outcome.followed_by(rest, next);
    }
    outcome
}

fn save(totals: &mut Stats) {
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
