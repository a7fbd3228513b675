// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command line sends, and mutes nothing.

use std::io::Write;

use lance_fuzz_model::bug::KnownBugs;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::protocol::{Event, Request, Stats};
use lance_fuzz_model::text;

use super::{build, give_up, knobs, leave, usage, watchdog};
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
    watchdog::start(true, |_, finding| finish(Some(finding), Stats::default()));
    send(&Event::Ready(build()));
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Request = serde_json::from_str(&line).unwrap_or_else(|error| give_up(error));
        let case = text::parse(request.case.as_bytes()).unwrap_or_else(|error| give_up(error));
        knobs::enter(&case.settings.knobs);
        let outcome = run(&case, &KnownBugs::default(), &|step| {
            send(&Event::Step(step))
        });
        finish(outcome.finding, outcome.stats);
    }
    leave(0)
}
