// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command line sends, and mutes nothing unasked.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lance_fuzz_model::format::text;

use lance_fuzz_protocol::{Event, MUTE_VAR, Request};

use super::{
    build, counters, env, give_up, leave, lock, or_give_up, suite, usage, variable, watchdog,
};
use crate::areas;
use crate::build_info::release;
use crate::prelude::*;
use crate::run::{Extras, run};

/// Of the running case, which the watchdog may end.
static EDGES_TO: Mutex<Option<PathBuf>> = Mutex::new(None);

fn send(event: &Event) {
    let mut out = std::io::stdout().lock();
    let line = serde_json::to_string(event).unwrap_or_else(|error| give_up(error));
    if writeln!(out, "{line}").and_then(|()| out.flush()).is_err() {
        leave(0);
    }
}

fn finish(finding: Option<Finding>, mut stats: Stats) {
    if let Some(file) = lock(&EDGES_TO).take() {
        let edges = counters::new_edges(&mut Default::default())
            .into_iter()
            .map(|edge| edge as u32);
        let bytes = Vec::from_iter(edges.flat_map(u32::to_le_bytes));
        or_give_up(file.display(), std::fs::write(&file, bytes));
    }
    stats.cpu_seconds = usage::cpu_seconds();
    let finding = finding.map(Box::new);
    send(&Event::Done { finding, stats });
}

pub fn serve() -> ! {
    let known = variable(MUTE_VAR).map(|folder| suite::load(Path::new(&folder)));
    let known = known.unwrap_or_default();
    watchdog::start(true, |_, finding| finish(Some(finding), Stats::default()));
    send(&Event::Ready(build()));
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Request = serde_json::from_str(&line).unwrap_or_else(|error| give_up(error));
        let case =
            text::parse(request.case.as_bytes(), release()).unwrap_or_else(|error| give_up(error));
        if let Some(fault) = areas::first_lacking(&case) {
            finish(Some(fault), Stats::default());
            continue;
        }
        env::enter(&case.settings.env);
        crate::store::s3::use_port(request.s3_port);
        let on_step = |step| send(&Event::Step(step));
        let extras = Extras {
            keep_in: request.keep_in,
            explains: request.edges_to.is_none(),
        };
        if request.edges_to.is_some() {
            counters::clear();
        }
        *lock(&EDGES_TO) = request.edges_to;
        let outcome = match &request.cross_version {
            None => run(&case, &known, &extras, &on_step),
            Some(older) => crate::cross_version::run(&case, older, &on_step),
        };
        finish(outcome.finding, outcome.stats);
    }
    leave(0)
}
