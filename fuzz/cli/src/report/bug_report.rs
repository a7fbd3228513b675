// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One bug in the fields of Lance's bug report template, for `export --issue`, `issues` and reports.

use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::{python, rust};
use lance_fuzz_model::format::describe;
use lance_fuzz_protocol::Build;
use minijinja::Value;

use crate::cause::Cause;
use crate::crash_file;
use crate::prelude::*;

/// The steps of a case, with the closing reopen if that is where it fails.
pub fn steps(case: &Case, finding: Option<&Finding>) -> Vec<String> {
    let failing = finding.map_or(0, |finding| finding.step + 1);
    let steps = describe::steps(case).into_iter();
    steps.take(case.ops.len().max(failing)).collect()
}

/// With no finding, the case's `bug` section says what goes wrong.
pub fn fields(
    case: &Case,
    finding: Option<&Finding>,
    cause: &Cause,
    build: &Build,
) -> Result<Value> {
    let seen = finding.map(|finding| Failure::new(case, finding.clone(), 1).to_bug());
    let filed = case.bug.as_ref().or(seen.as_ref());
    let filed = filed.context("a report needs a finding or a `bug` section")?;
    let plan = Plan::of(case);
    let program = |export: fn(&Plan) -> _| {
        let code = plan.as_ref().map_err(Clone::clone).and_then(export);
        code.map_err(|cause| cause.to_string())
    };
    Ok(context! {
            bug => case.bug,
            finding,
            build,
            title => filed.title,
    symptom => seen.as_ref().unwrap_or(filed).symptom.to_string(),
    severity => filed.severity(),
    needs => crash_file::needs(filed),
    blamed_step => finding.map(|finding| cause.blamed_step(finding)),
    suspects => cause.suspects,
            settings => describe::settings(case),
            steps => steps(case, finding),
            python => program(python::script),
            rust => program(rust::test),
        })
}
