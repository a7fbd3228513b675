// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `shrink`: the smallest case that still shows the same symptom.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lance_fuzz_model::bug::{Bug, Signature};
use lance_fuzz_model::trigger::Trace;
use lance_fuzz_model::{Case, text};
use serde_json::json;

use super::add::crash_text;
use super::builds::Pylance;
use super::{Exit, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, counted, note};
use crate::files;
use crate::reduce::{Failure, SEARCH_RUNS, reproduce, runs_for};
use crate::target::{Outcome, Target};

#[derive(clap::Args)]
pub struct Args {
    /// A failing case, or a raw libFuzzer artifact. It is left as it is, unless --out names it
    case: PathBuf,
    /// Write the shrunk case here instead of to stdout. A crash file can replace only itself
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop with the best so far after this long
    #[arg(long, default_value = "2m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    under_test: Pylance,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let case = files::read_case(&args.case)?;
    let is_in_place = args
        .out
        .as_deref()
        .is_some_and(|out| files::is_same(out, &args.case));
    if let Some(out) = args.out.as_deref().filter(|_| !is_in_place) {
        ensure_replaceable(out)?;
    }
    let (target, _) = args.under_test.prepare()?;
    let failure = find_failure(&target, &case)?.with_context(|| does_not_fail(&args.case))?;
    let failure = failure.shrunk(&target, args.time, Deadline::NEVER)?;
    clock::ensure_not_interrupted()?;
    note(outcome(&case, &failure));
    let mut text = match &case.bug {
        Some(bug) if is_in_place => crash_file(&args.case, bug, &failure)?,
        _ => failure.case.to_text(),
    };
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

/// A shrunk case may take the place of a plain case, such as the last one, and of nothing else.
fn ensure_replaceable(out: &Path) -> Result<()> {
    let holds_data = fs::metadata(out).is_ok_and(|file| file.is_file() && file.len() > 0);
    if !holds_data || out.starts_with("/dev") {
        return Ok(());
    }
    let old = files::read_bounded(out).ok();
    let what = match old.and_then(|bytes| text::parse(&bytes).ok()) {
        Some(Case { bug: None, .. }) => return Ok(()),
        Some(_) => "another crash file",
        None => "no case that this build can read",
    };
    bail!(
        "{} is {what}, and would be lost: choose another --out",
        out.display()
    )
}

/// The crash file at `path` with the shrunk case in it.
fn crash_file(path: &Path, bug: &Bug, failure: &Failure) -> Result<String> {
    ensure!(
        bug.explains(&Trace::of(&failure.case), &failure.finding),
        "the shrunk case has another symptom or trigger than the `bug` section of {}, \
         which is left as it is: choose another --out",
        path.display()
    );
    let (rate, old) = (failure.rate(), Some(path));
    crash_text(
        &failure.case,
        Bug {
            rate,
            ..bug.clone()
        },
        old,
    )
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
