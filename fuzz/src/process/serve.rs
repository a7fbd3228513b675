// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command line sends, and mutes nothing unasked.

use std::io::Write;
use std::path::Path;

use lance_fuzz_model::format::text;
use lance_fuzz_protocol::{Event, MUTE_VAR, Request};

use super::{build, env, give_up, leave, suite, usage, variable, watchdog};
use crate::areas;
use crate::build_info::release;
use crate::prelude::*;
use crate::run::run;

fn send(event: &Event) {
    let mut out = std::io::stdout().lock();
    let line = serde_json::to_string(event).unwrap_or_else(|error| give_up(error));
    if writeln!(out, "{line}").and_then(|()| out.flush()).is_err() {
        leave(0);
    }
}

fn finish(finding: Option<Finding>, mut stats: Stats) {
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
        let on_step = |step| send(&Event::Step(step));
        let outcome = match &request.cross_version {
            None => run(&case, &known, &on_step),
            Some(older) => crate::cross_version::run(&case, older, &on_step),
        };
        finish(outcome.finding, outcome.stats);
    }
    leave(0)
}
