// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The libFuzzer modes: a campaign's worker, and a plain target.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use arbitrary::{Arbitrary, Unstructured};
use lance_fuzz_model::bug::KnownBugs;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::knobs::Knobs;
use lance_fuzz_model::protocol::{JOURNAL_FILE, Stats, WORKER_VAR, Worker};
use lance_fuzz_model::text::{self, ParseError};
use lance_fuzz_model::{Case, describe, mutate as mutation};
use libfuzzer_sys::Corpus;

use super::{build, flags, give_up, journal, knobs, say, suite, usage, variable, watchdog, worker};
use crate::datagen::Datagen;
use crate::run::{Outcome, run};

/// One mutation in this many is a new case, since no small change gives a table a new shape.
const FRESH_ONE_IN: u32 = 3;
/// A worker still runs one in this many of the cases that an open bug would likely kill it on.
const FATAL_SAMPLE_ONE_IN: u64 = 50;

struct Mode {
    worker: Option<Worker>,
    known: KnownBugs,
    /// Stamped on each case. None when files are given by name, which keep their own.
    knobs: Option<Knobs>,
}

static MODE: OnceLock<Mode> = OnceLock::new();
static STATS: LazyLock<Mutex<Stats>> = LazyLock::new(Mutex::default);

fn mode() -> &'static Mode {
    MODE.get().expect("libFuzzer calls `start` first")
}

/// libFuzzer's bytes as a case. cargo-fuzz prints a failing input's `Debug` form.
pub struct Input(Result<Case, ParseError>);

impl<'a> Arbitrary<'a> for Input {
    /// Every run starts with the empty input, so a finding in it would stop them all.
    fn size_hint(_: usize) -> (usize, Option<usize>) {
        (1, None)
    }

    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(text::decode(u.bytes(u.len())?)))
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
    MODE.get_or_init(|| Mode {
        knobs: named.is_empty().then(|| knobs.unwrap_or_default()),
        worker,
        known: known.unwrap_or_default(),
    });
    watchdog::start(has_supervisor, report);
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

fn stamped(mut case: Case) -> Case {
    if let Some(knobs) = &mode().knobs {
        case.settings.knobs.clone_from(knobs);
    }
    case
}

pub fn fuzz(input: Input) -> Corpus {
    let case = match input.0 {
        Ok(case) => stamped(case),
        Err(error) => {
            say(format_args!("an input is skipped: {error}"));
            return Corpus::Reject;
        }
    };
    knobs::enter(&case.settings.knobs);
    let mode = mode();
    let mut totals = STATS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut outcome = Outcome::default();
    if is_likely_fatal(&case, &totals) {
        outcome.stats.skipped_for_known = 1;
    } else {
        journal::write(&case.to_text());
        outcome = run(&case, &mode.known, &|_| {});
        journal::remove();
    }
    totals.add(&outcome.stats);
    totals.cpu_seconds = usage::cpu_seconds();
    if let Some(worker) = &mode.worker {
        worker::save_stats(&worker.folder, &totals);
        // A replay stops at its first finding, so only that one can stand for its bug.
        if let Some((bug, finding)) = &outcome.first_known {
            worker::sample_known(&worker.folder, bug, totals.known_hits[bug], &case, finding);
        }
    }
    match outcome.finding {
        Some(finding) => {
            if let (None, Some(cleared)) = (&mode.worker, &outcome.cleared) {
                save_beside_artifacts(cleared);
            }
            report(outcome.cleared.as_ref().unwrap_or(&case), finding);
            Corpus::Reject
        }
        // The children of such a case would mostly end on the same bug.
        None if outcome.stats.cut_short_by_known > 0 || outcome.stats.cases == 0 => Corpus::Reject,
        None => Corpus::Keep,
    }
}

fn is_likely_fatal(case: &Case, totals: &Stats) -> bool {
    let mode = mode();
    let is_sampled = mode.worker.is_some()
        && (totals.skipped_for_known + totals.cases + 1).is_multiple_of(FATAL_SAMPLE_ONE_IN);
    !is_sampled && mode.known.fatal_to(case).is_some()
}

fn generator(seed: u32) -> Generator<'static> {
    let focus = mode().worker.as_ref().and_then(|worker| worker.focus);
    Generator::new(seed.into(), focus, &Datagen)
}

/// The case to change, or none if this mutation is to be a new case.
fn parent(bytes: &[u8], seed: u32) -> Option<Case> {
    let is_blind = mode().worker.as_ref().is_some_and(|it| it.is_blind);
    let wants_fresh = is_blind || seed.is_multiple_of(FRESH_ONE_IN);
    (!wants_fresh).then(|| text::decode(bytes).ok()).flatten()
}

/// Returns the number of bytes written, which is 0 if not even one op has room.
fn emit(case: Case, out: &mut [u8]) -> usize {
    let text = mutation::text_within(stamped(case), out.len()).unwrap_or_default();
    out[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut generator = generator(seed);
    let case = match parent(&data[..size], seed) {
        Some(case) => mutation::mutate(&case, &mut generator),
        None => generator.case(),
    };
    emit(case, &mut data[..max_size])
}

pub fn cross(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut generator = generator(seed);
    let case = match parent(first, seed).zip(parent(second, seed)) {
        Some((first, second)) => mutation::cross(&first, &second, &mut generator),
        None => generator.case(),
    };
    emit(case, out)
}
