// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `shrink`: the smallest case that still shows the same symptom.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Signature;
use serde_json::json;

use super::{Exit, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, counted, note};
use crate::files;
use crate::reduce::{Failure, SEARCH_RUNS, reproduce, runs_for};
use crate::target::{Outcome, Target};

#[derive(clap::Args)]
pub struct Args {
    /// A failing case, or a raw libFuzzer artifact. It is left as it is
    case: PathBuf,
    /// Write the shrunk case here instead of to stdout
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop with the best so far after this long
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    time: Duration,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let case = files::read_case(&args.case)?;
    let (target, _) = Target::prepare()?;
    let failure = find_failure(&target, &case)?.with_context(|| does_not_fail(&args.case))?;
    let failure = failure.shrunk(&target, args.time, Deadline::NEVER)?;
    clock::ensure_not_interrupted()?;
    note(outcome(&case, &failure));
    let mut text = failure.case.to_text();
    let value = json!({
        "case": text,
        "ops": failure.case.ops.len(),
        "rows": failure.case.row_count(),
        "rate": failure.rate(),
        "is_minimal": failure.is_minimal,
        "trigger": Signature::of(&failure.case, &failure.finding).trigger.to_string(),
        "finding": failure.finding,
    });
    if let Some(out) = &args.out {
        files::write(out, &text)?;
        text = format!("Wrote {}", out.display());
    }
    console.result(&value, &text)?;
    Ok(Exit::Clean)
}

/// `None` if the case passes as many fresh runs as its rate calls for.
pub fn find_failure(target: &Target, case: &Case) -> Result<Option<Failure>> {
    let rate = case.bug.as_ref().map_or(1.0, |bug| bug.rate);
    let runs = runs_for(rate, 0.01).max(SEARCH_RUNS);
    match reproduce(target, case, runs, Deadline::NEVER)? {
        (Outcome::Passed, _) => Ok(None),
        (Outcome::Failed(finding), runs) => Ok(Some(Failure::new(case.clone(), *finding, runs))),
        (Outcome::Stopped, _) => bail!("interrupted; nothing was changed"),
    }
}

pub fn does_not_fail(path: &Path) -> String {
    let path = path.display();
    format!("{path} does not fail: no finding in {SEARCH_RUNS} or more fresh runs")
}

pub fn outcome(original: &Case, failure: &Failure) -> String {
    let size = |case: &Case| {
        let (ops, rows) = (case.ops.len(), case.row_count());
        format!("{} and {}", counted(ops, "op"), counted(rows, "row"))
    };
    format!(
        "{}From {} to {}{}; failed {} of {} fresh runs",
        failure.finding,
        size(original),
        size(&failure.case),
        if failure.is_minimal {
            ""
        } else {
            " (may shrink further)"
        },
        failure.failures,
        failure.runs
    )
}
