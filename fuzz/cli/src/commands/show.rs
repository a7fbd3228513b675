// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `show`: the steps of a case as SQL, rows and options. Needs no target.

use lance_fuzz_model::format::bug::Bug;
use lance_fuzz_model::format::describe;

use crate::args::case_or_bug;
use crate::console::counted;
use crate::crash_file;
use crate::prelude::*;
use crate::report::bug_report;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file, a bug's name or a raw libFuzzer artifact
    #[arg(value_parser = case_or_bug())]
    case: PathBuf,
    /// Print this further case of a crash file, as a file of its own
    #[arg(long, value_name = "N")]
    also: Option<usize>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let case = files::read_case(&args.case)?;
    if let Some(number) = args.also {
        let cases = case.with_witnesses();
        let missing = || {
            format!(
                "{} has {} under `also`",
                args.case.display(),
                counted(cases.len() - 1, "case")
            )
        };
        let text = cases.get(number).with_context(missing)?.to_text();
        console::print(context! { case => text }, &text)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (severity, needs) = (
        case.bug.as_ref().map(Bug::severity),
        case.bug.as_ref().map(crash_file::needs),
    );
    let signatures = case.bug.iter().flat_map(|bug| bug.signatures());
    let signatures =
        signatures.map(|(symptom, trigger)| [symptom.to_string(), trigger.to_string()]);
    let signatures = signatures.collect_vec();
    let header = render(
        "bug.txt",
        context! { signatures, severity, needs, bug => case.bug },
    )?;
    let value = context! {
        path => files::shown(&args.case),
        bug => case.bug,
        settings => describe::settings(&case),
        steps => bug_report::steps(&case, None),
        case => case.to_text(),
    };
    console::print(value, &format!("{header}{}", describe::case(&case)))?;
    Ok(ExitCode::SUCCESS)
}
