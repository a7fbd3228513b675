// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command sends, and mutes nothing.

use std::io::{self, Write};

use lance_fuzz_model::base::mismatch::Mismatch;
use lance_fuzz_model::triage::finding::PYTHON_CANNOT_SAY;
use lance_fuzz_protocol::{Build, Event, Request, Stats};

use super::Wheel;
use super::harness::{Harness, Stop};
use crate::prelude::*;

fn send(event: &Event) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(event)?)?)
}

pub fn serve(mut wheel: Wheel) -> Result<()> {
    let release = wheel.python.release;
    send(&Event::Ready(Build {
        lance_version: release.to_string(),
        lance_source: "pylance wheel".to_owned(),
        // Both sides of a comparison between wheels are this one executable.
        fuzzer: Some("python exporter".to_owned()),
        ..Build::default()
    }))?;
    for line in io::stdin().lines() {
        let Request {
            case,
            cross_version,
            ..
        } = serde_json::from_str(&line?)?;
        ensure!(
            cross_version.is_none(),
            "a wheel cannot continue another's case"
        );
        let mut stats = Stats::default();
        let finding = match files::parse_text(case) {
            Ok(case) => run(&mut wheel, &case, &mut stats)?,
            // The command has parsed it with the semantics of another release.
            Err(error) => {
                let cause = format!("{PYTHON_CANNOT_SAY} this case on {release}: {error}");
                Some(Mismatch::harness(cause).in_step(&Case::default(), 0))
            }
        };
        let finding = finding.map(Box::new);
        send(&Event::Done { finding, stats })?;
    }
    Ok(())
}

fn run(wheel: &mut Wheel, case: &Case, stats: &mut Stats) -> Result<Option<Finding>> {
    stats.cases = 1;
    let mut harness = Harness::start(wheel.interpreter(&case.settings.env)?, case, stats)?;
    for (number, op) in case.ops.iter().chain([&Op::REOPEN]).enumerate() {
        send(&Event::Step(number))?;
        let mismatch = match harness.step(op) {
            Ok(()) | Err(Stop::Skipped) => continue,
            Err(Stop::Unsupported(cause)) => {
                Mismatch::harness(format!("{PYTHON_CANNOT_SAY} {}: {cause}", op.kind()))
            }
            Err(Stop::Found(mismatch)) => mismatch,
        };
        return Ok(Some(mismatch.in_step(case, number)));
    }
    Ok(None)
}
