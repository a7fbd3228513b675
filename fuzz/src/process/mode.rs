// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How this process was asked to fuzz: as a campaign's worker, or as a plain target.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lance_fuzz_model::bug::KnownBugs;
use lance_fuzz_model::knobs::Knobs;
use lance_fuzz_model::protocol::{JOURNAL_FILE, Task, WORKER_VAR, Worker};
use lance_fuzz_model::{Case, text};

use super::report::report;
use super::{bench, build, flags, fuzz, give_up, journal, say, suite, variable, watchdog};
use crate::areas;

pub struct Mode {
    pub worker: Option<Worker>,
    pub task: Task,
    pub known: KnownBugs,
    /// Stamped on each case. None when files are given by name, which keep their own.
    knobs: Option<Knobs>,
}

static MODE: OnceLock<Mode> = OnceLock::new();

pub fn mode() -> &'static Mode {
    MODE.get().expect("libFuzzer calls `start` first")
}

pub fn stamped(mut case: Case) -> Case {
    if let Some(knobs) = &mode().knobs {
        case.settings.knobs.clone_from(knobs);
    }
    case
}

pub fn start() {
    let worker: Option<Worker> = variable(WORKER_VAR).map(|json| {
        serde_json::from_str(&json)
            .unwrap_or_else(|error| give_up(format_args!("{WORKER_VAR}: {error}")))
    });
    let named = flags::named_files();
    named
        .iter()
        .for_each(|file| refuse_if_broken(file, worker.is_some()));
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
    for area in build.missing_areas.iter().filter(|_| !has_supervisor) {
        say(format_args!("built without {}: {}", area.name, area.error));
    }
    // Each worker of a campaign has a seed of its own.
    let seed = flags::value("seed").and_then(|it| it.parse().ok());
    let knobs = seed
        .filter(|_| has_supervisor)
        .map(lance_fuzz_model::knobs::draw);
    if let Some(ledger) = worker.as_ref().and_then(|it| it.ledger.as_deref()) {
        fuzz::share_novelty(ledger);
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

fn refuse_if_broken(file: &Path, is_worker: bool) {
    let read = if file.extension().is_some_and(|it| it == "ron") {
        text::parse
    } else {
        text::decode
    };
    let bytes = std::fs::read(file)
        .unwrap_or_else(|error| give_up(format_args!("{}: {error}", file.display())));
    let file = file.display();
    let case = read(&bytes)
        .unwrap_or_else(|error| give_up(format_args!("{file}:{}: {}", error.line, error.cause)));
    if let Some(refusal) = areas::refusal_of_case(&case).filter(|_| !is_worker) {
        give_up(format_args!("{file}: {}", refusal.actual));
    }
}
