// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `refresh`: derives the signatures of open bugs again from their cases. Nothing else writes one,
//! so each is as narrow as a case that shows it.

use lance_fuzz_model::format::bug::{Bug, Status};
use rayon::prelude::*;

use crate::args::SuiteArgs;
use crate::bug_list;
use crate::prelude::*;
use crate::reduce::{recorded_rate, runs_to_pass};
use crate::suite::Entry;

#[derive(clap::Args)]
pub struct Args {
    /// [default: every open bug]
    #[arg(value_name = "BUG")]
    names: Vec<String>,
    #[command(flatten)]
    suite: SuiteArgs,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    changed: bool,
    /// Why the file was left as it is.
    skipped: Option<String>,
    /// Signatures that had no case, or that another explains.
    dropped: usize,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let suite = args.suite.load()?;
    let entries: Vec<_> = match args.names.is_empty() {
        true => suite.open_bugs().collect(),
        false => args
            .names
            .iter()
            .map(|name| suite.get(name))
            .try_collect()?,
    };
    if let Some(fixed) = entries
        .iter()
        .find(|entry| entry.bug.status == Status::Fixed)
    {
        bail!("{} is fixed, so its case shows no signature", fixed.name);
    }
    let target = Target::under_test(None)?;
    let rows = entries.par_iter().with_max_len(1).map(|entry| {
        let (bug, skipped) = match renewed(entry, &target)? {
            Ok(bug) => (bug, None),
            Err(cause) => (entry.bug.clone(), Some(cause)),
        };
        let (changed, dropped) = (bug != entry.bug, entry.bug.also.len() - bug.also.len());
        if changed {
            suite.rewrite(entry, bug)?;
        }
        Ok(Row {
            name: &entry.name,
            changed,
            skipped,
            dropped,
        })
    });
    let bugs: Vec<Row> = rows.collect::<Result<_>>()?;
    bug_list::refresh(&suite.folder)?;
    console::print_with("refresh.txt", context! { bugs })?;
    Ok(ExitCode::SUCCESS)
}

/// A case that passes, or fails in another kind, is for a person to judge.
fn renewed(entry: &Entry, target: &Target) -> Result<Result<Bug, String>> {
    let mut bug = entry.bug.clone();
    bug.also.clear();
    for (number, case) in entry.case.with_witnesses().into_iter().enumerate() {
        let (rate, old) = (
            recorded_rate(&case),
            &case.bug.as_ref().unwrap_or(&bug).symptom,
        );
        let (mut runner, runs) = (
            target.expecting(old).fresh(Deadline::NEVER),
            runs_to_pass(rate),
        );
        // A case may have two symptoms by turns, so the recorded one is looked for first.
        let mut seen = runner.reproduce_if(&case, runs, |seen| old.is_like(&seen.symptom))?;
        if seen.is_none() {
            seen = runner.reproduce_if(&case, runs, |seen| seen.kind == old.kind())?;
        }
        let Some(mut failure) = seen else {
            let which = match number {
                0 => "its own case".to_owned(),
                _ => format!("case {number} of `also`"),
            };
            return Ok(Err(format!("{which} passes, or fails in another kind")));
        };
        (failure.failures, failure.runs) = ((rate * 100.0).round() as u32, 100);
        match number {
            0 => bug = failure.renewing(bug),
            _ => failure.add_to(&mut bug),
        }
    }
    Ok(Ok(bug))
}
