// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How this process was asked to fuzz: as a campaign's worker, or as a plain target.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lance_fuzz_model::base::env::Env;
use lance_fuzz_model::format::text;
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::triage::known::KnownBugs;
use lance_fuzz_model::{Case, generate};
use lance_fuzz_protocol::{JOURNAL_FILE, Task, WORKER_VAR, Worker};

use super::report::report;
use super::{
    bench, build, flags, fuzz, give_up, journal, or_give_up, say, suite, variable, watchdog,
};
use crate::areas;
use crate::build_info::release;
use crate::store::s3;

pub struct Mode {
    pub worker: Option<Worker>,
    pub task: Task,
    pub known: KnownBugs,
    pub focus: Option<Family>,
    /// The case of [`Task::Around`].
    pub around: Option<Case>,
    /// Stamped on each case. None when files are given by name, which keep their own.
    env: Option<Env>,
}

static MODE: OnceLock<Mode> = OnceLock::new();

pub fn mode() -> &'static Mode {
    MODE.get().expect("libFuzzer calls `start` first")
}

pub fn stamped(mut case: Case) -> Case {
    if let Some(env) = &mode().env {
        case.settings.env.clone_from(env);
    }
    match mode().worker.as_ref().and_then(|worker| worker.s3_port) {
        Some(_) => generate::on_s3(case),
        None => case,
    }
}

pub fn start(focus: Option<Family>) {
    let worker = variable(WORKER_VAR).map(|json| serde_json::from_str::<Worker>(&json));
    let worker = or_give_up(WORKER_VAR, worker.transpose());
    let named = flags::named_files();
    for file in &named {
        refuse_if_broken(file, worker.is_some());
    }
    let artifacts = flags::value("artifact_prefix").map(PathBuf::from);
    let crashes = match (&worker, artifacts.filter(|path| path.is_dir())) {
        (Some(worker), _) => {
            journal::keep_in(worker.folder.join(JOURNAL_FILE));
            s3::use_port(worker.s3_port);
            worker.crashes.clone()
        }
        // cargo-fuzz gives `fuzz/artifacts/TARGET/`, and the suite is under `fuzz/crashes/`.
        (None, Some(artifacts)) if named.is_empty() => {
            journal::keep_in(artifacts.join(format!("running-{}.ron", std::process::id())));
            Some(artifacts.join("../../crashes"))
        }
        (None, _) => None,
    };
    let known = crashes.map(|path| suite::load(&path)).unwrap_or_default();
    let build = build();
    let lance = format!("Lance {} ({})", build.lance_version, build.lance_source);
    let sanitizer = build.sanitizer.as_deref().unwrap_or("none");
    say(format_args!("{lance}, sanitizer: {sanitizer}"));
    let has_supervisor = worker.is_some();
    for area in build.missing_areas.iter().filter(|_| !has_supervisor) {
        say(format_args!("built without {}: {}", area.name, area.error));
    }
    // Each worker of a campaign has a seed of its own.
    let seed = flags::value("seed").and_then(|value| value.parse().ok());
    let focus = worker.as_ref().and_then(|worker| worker.focus).or(focus);
    let around = match worker.as_ref().map(|worker| &worker.task) {
        Some(Task::Around { case, .. }) => {
            let bytes = or_give_up(case.display(), std::fs::read(case));
            Some(or_give_up(case.display(), text::parse(&bytes, release())))
        }
        _ => None,
    };
    let draws_env = worker.as_ref().is_some_and(|it| it.task != Task::Repeat);
    let env = seed
        .filter(|_| draws_env)
        .map(|seed| known.env_of_worker(seed, focus));
    // A case that sets variables may need them to mean anything.
    let own = around.as_ref().map(|case| case.settings.env.clone());
    let env = own.filter(|own| !own.is_empty()).or(env);
    if let Some(ledger) = worker.as_ref().and_then(|worker| worker.ledger.as_deref()) {
        fuzz::share_novelty(ledger);
    }
    let mode = MODE.get_or_init(|| Mode {
        task: match &worker {
            Some(worker) => worker.task.clone(),
            None if named.is_empty() => Task::Guided,
            // `cargo fuzz tmin` looks for a smaller mutant of the file.
            None => Task::Mutate,
        },
        around,
        focus,
        env: named.is_empty().then(|| env.unwrap_or_default()),
        worker,
        known,
    });
    watchdog::start(has_supervisor, report);
    if let Task::Bench { cases, .. } = &mode.task {
        bench::run(cases);
    }
}

fn refuse_if_broken(file: &Path, is_worker: bool) {
    let is_text = file.extension().is_some_and(|extension| extension == "ron");
    let read = match is_text {
        true => text::parse,
        false => generate::decode,
    };
    let bytes = or_give_up(file.display(), std::fs::read(file));
    let file = file.display();
    let case = read(&bytes, release())
        .unwrap_or_else(|error| give_up(format_args!("{file}:{}: {}", error.line, error.cause)));
    if let Some(fault) = areas::first_lacking(&case).filter(|_| !is_worker) {
        give_up(format_args!("{file}: {}", fault.actual));
    }
}
