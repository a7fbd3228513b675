// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `show`: the steps of a case as SQL, rows and options. Needs no target.

use lance_fuzz_model::format::describe;

use crate::prelude::*;
use crate::report::bug_report;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file or a raw libFuzzer artifact
    case: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let case = files::read_case(&args.case)?;
    let signatures = case.bug.iter().flat_map(|bug| bug.signatures());
    let signatures =
        signatures.map(|(symptom, trigger)| [symptom.to_string(), trigger.to_string()]);
    let signatures = signatures.collect_vec();
    let header = render("bug.txt", context! { signatures, bug => case.bug })?;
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
