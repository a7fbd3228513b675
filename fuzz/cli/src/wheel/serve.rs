// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The serving mode: runs the cases that the command sends, and mutes nothing.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use lance_fuzz_model::finding::{Finding, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::protocol::{Event, PYTHON_CANNOT_SAY, Request, Stats};
use lance_fuzz_model::{Case, text};

use super::Wheel;
use super::interpreter::Interpreter;
use super::trial::{Stop, Trial};

fn send(event: &Event) -> Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "{}", serde_json::to_string(event)?)?;
    Ok(out.flush()?)
}

pub fn serve(wheel: &Wheel) -> Result<()> {
    send(&Event::Ready(wheel.build()))?;
    let mut kept = None;
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?).context("a request is broken")?;
        ensure!(
            request.handover.is_none(),
            "a wheel cannot take a case over from another release"
        );
        let (finding, stats) = match text::parse(request.case.as_bytes()) {
            Ok(case) => run(wheel.interpreter(&mut kept, &case.settings.knobs)?, &case)?,
            // The command has read it under the meanings of another release.
            Err(error) => {
                let cause = format!(
                    "{PYTHON_CANNOT_SAY} this case on {}: {}",
                    wheel.release, error.cause
                );
                (
                    Some(Mismatch::harness(cause).in_step(&Case::default(), 0)),
                    Stats::default(),
                )
            }
        };
        let finding = finding.map(Box::new);
        send(&Event::Done { finding, stats })?;
    }
    Ok(())
}

fn run(python: &mut Interpreter, case: &Case) -> Result<(Option<Finding>, Stats)> {
    let mut trial = Trial::start(python, case)?;
    let mut finding = None;
    for (number, op) in case.ops.iter().chain([&Op::Reopen]).enumerate() {
        send(&Event::Step(number))?;
        let mismatch = match trial.step(op) {
            Ok(()) | Err(Stop::Misfit) => continue,
            Err(Stop::CannotSay(cause)) => {
                Mismatch::harness(format!("{PYTHON_CANNOT_SAY} {}: {cause}", op.kind()))
            }
            Err(Stop::Found(mismatch)) => mismatch,
        };
        finding = Some(mismatch.in_step(case, number));
        break;
    }
    let stats = Stats {
        cases: 1,
        ..trial.stats.clone()
    };
    Ok((finding, stats))
}
