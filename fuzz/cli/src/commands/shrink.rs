// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `shrink`: the smallest case that still shows the same symptom.

use crate::args::{TargetArgs, parse_time};
use crate::console::counted;
use crate::crash_file;
use crate::prelude::*;
use crate::reduce::{SEARCH_RUNS, recorded_rate, runs_for};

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
    target: TargetArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (case, out) = (files::read_case(&args.case)?, args.out.as_deref());
    let is_in_place = out.is_some_and(|out| files::is_same(out, &args.case));
    if let Some(out) = out.filter(|_| !is_in_place) {
        ensure_replaceable(out)?;
    }
    let target = args.target.prepare()?;
    let failure = find_failure(&target, &case)?.with_context(|| does_not_fail(&args.case))?;
    let small = failure.shrunk(&target, None, args.time, Deadline::NEVER)?;
    report_result(&case, &small)?;
    let mut text = small.case.to_text();
    if let Some(mut bug) = case.bug.filter(|_| is_in_place) {
        ensure!(
            bug.explains_case(&small.case, &small.finding),
            "the shrunk case has another symptom or trigger than the `bug` section of its file, \
             which is left as it is: choose another --out"
        );
        bug.rate = small.rate();
        text = crash_file::text(&small.case, bug, out)?;
    }
    let value = context! {
        case => text,
        ops => small.case.ops.len(),
        rows => small.case.row_count(),
        rate => small.rate(),
        is_minimal => small.is_minimal,
        trigger => small.signature().trigger.to_string(),
        finding => small.finding,
    };
    if let Some(out) = out {
        files::write(out, &text)?;
        text = format!("Wrote {}", out.display());
    }
    console::print(value, &text)?;
    Ok(ExitCode::SUCCESS)
}

/// A shrunk case may take the place of a plain case, such as the last one, and of nothing else.
fn ensure_replaceable(out: &Path) -> Result<()> {
    let holds_data = out.is_file() && out.metadata()?.len() > 0 && !out.starts_with("/dev");
    let old = holds_data.then(|| files::read_bounded(out).and_then(files::parse_text));
    let what = match old {
        None | Some(Ok(Case { bug: None, .. })) => return Ok(()),
        Some(Ok(_)) => "another crash file",
        Some(Err(_)) => "no case that this build can read",
    };
    let out = out.display();
    bail!("{out} is {what}, and would be lost: choose another --out")
}

/// `None` if the case passes as many fresh runs as its rate calls for.
pub fn find_failure(target: &Target, case: &Case) -> Result<Option<Failure>> {
    let runs = runs_for(recorded_rate(case), 0.01).max(SEARCH_RUNS);
    target.fresh(Deadline::NEVER).reproduce(case, runs)
}

pub fn does_not_fail(path: &Path) -> String {
    format!("{} does not fail in any fresh run", path.display())
}

/// Says what shrinking has achieved. After an interrupt it fails, so that nothing is written.
pub fn report_result(original: &Case, small: &Failure) -> Result<()> {
    clock::ensure_not_interrupted().context("nothing was changed")?;
    let [before, after] = [original, &small.case].map(|case| {
        let (ops, rows) = (case.ops.len(), case.row_count());
        format!("{} and {}", counted(ops, "op"), counted(rows, "row"))
    });
    let caveat = (!small.is_minimal).then_some(" (may shrink further)");
    let (caveat, finding) = (caveat.unwrap_or_default(), &small.finding);
    let rate = format!("failed {} of {} fresh runs", small.failures, small.runs);
    note(format!("{finding}From {before} to {after}{caveat}; {rate}"));
    Ok(())
}
