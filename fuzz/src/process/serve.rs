// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command line sends, and mutes nothing unasked.

use std::io::Write;
use std::path::Path;

use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::protocol::{Event, MUTE_VAR, Request, Stats};
use lance_fuzz_model::text;

use super::{build, give_up, knobs, leave, suite, usage, variable, watchdog};
use crate::areas;
use crate::run::run;

fn send(event: &Event) {
    let mut out = std::io::stdout().lock();
    let line = serde_json::to_string(event).unwrap_or_else(|error| give_up(error));
    if writeln!(out, "{line}").and_then(|()| out.flush()).is_err() {
        leave(0);
    }
}

fn finish(finding: Option<Finding>, stats: Stats) {
    let stats = Stats {
        cpu_seconds: usage::cpu_seconds(),
        ..stats
    };
    send(&Event::Done {
        finding: finding.map(Box::new),
        stats,
    });
}

pub fn serve() -> ! {
    let known = variable(MUTE_VAR).map(|it| suite::load(Path::new(&it)));
    let known = known.transpose().unwrap_or_else(|cause| give_up(cause));
    let known = known.unwrap_or_default();
    watchdog::start(true, |_, finding| finish(Some(finding), Stats::default()));
    send(&Event::Ready(build()));
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Request = serde_json::from_str(&line).unwrap_or_else(|error| give_up(error));
        let case = text::parse(request.case.as_bytes()).unwrap_or_else(|error| give_up(error));
        if let Some(refusal) = areas::refusal_of_case(&case) {
            finish(Some(refusal), Stats::default());
            continue;
        }
        knobs::enter(&case.settings.knobs);
        let on_step = |step| send(&Event::Step(step));
        let outcome = match &request.handover {
            None => run(&case, &known, &on_step),
            Some(handover) => crate::handover::run(&case, handover, &on_step),
        };
        finish(outcome.finding, outcome.stats);
    }
    leave(0)
}
