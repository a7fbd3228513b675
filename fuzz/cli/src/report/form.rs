// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One bug in the fields of Lance's bug form. `export --issue`, `issues` and the report share it.

use anyhow::{Context, Result, anyhow};
use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::{python, rust};
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::protocol::Build;
use lance_fuzz_model::{Case, describe, text};
use serde::Serialize;

use super::Reported;
use crate::suite;

/// GitHub refuses an issue above 65,536 characters, and a step summary above 1 MiB.
const PROGRAM_CHARS: usize = 12_000;

#[derive(Serialize)]
pub struct Form {
    pub title: String,
    /// The case was run, and did not fail.
    pub passes_now: bool,
    symptom: String,
    note: String,
    upstream: Option<String>,
    version: String,
    sabotage: Option<String>,
    settings: String,
    steps: Vec<String>,
    finding: Option<Finding>,
    python: Program,
    rust: Program,
}

/// A reproducer, or why there is none. Half a program would be of no use.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Program {
    Code(String),
    Missing(String),
}

impl Form {
    /// With no finding, the case's `bug` section says what goes wrong.
    pub fn new(case: &Case, finding: Option<&Finding>, version: String) -> Result<Self> {
        let bug = case.bug.as_ref();
        let symptom = finding.map(|it| &it.symptom).or(bug.map(|it| &it.symptom));
        let symptom = symptom.context("a report needs a finding or a `bug` section")?;
        let title = bug.map(|bug| bug.title.clone());
        let title = title.or_else(|| finding.map(|it| suite::default_title(case, it)));
        let steps = case.ops.len().max(finding.map_or(0, |it| it.step + 1));
        let plan = Plan::of(case);
        let program =
            |write: fn(&Plan) -> _| match plan.as_ref().map_err(Clone::clone).and_then(write) {
                Ok(code) => Program::Code(code),
                Err(cause) => Program::Missing(cause.to_string()),
            };
        Ok(Self {
            title: title.unwrap_or_default(),
            passes_now: false,
            symptom: symptom.to_string(),
            note: bug.map(|bug| bug.note.clone()).unwrap_or_default(),
            upstream: bug.and_then(|bug| bug.upstream.clone()),
            version,
            sabotage: None,
            settings: describe::settings(case),
            steps: describe::steps(case).into_iter().take(steps).collect(),
            finding: finding.cloned(),
            python: program(python::script),
            rust: program(rust::test),
        })
    }

    pub fn of_build(case: &Case, finding: Option<&Finding>, build: &Build) -> Result<Self> {
        let version = format!("{} ({})", build.lance_version, build.lance_source);
        Ok(Self {
            sabotage: build.sabotage.clone(),
            ..Self::new(case, finding, version)?
        })
    }

    /// For a bug of a report, within the sizes that GitHub takes.
    pub fn of_reported(bug: &Reported, build: &Build) -> Result<Self> {
        let case = text::parse(bug.case.as_bytes());
        let case = case.map_err(|error| anyhow!("{}: {}", bug.file, error.cause))?;
        let mut form = Self::of_build(&case, Some(&bug.finding), build)?;
        for (program, option) in [(&mut form.python, "--python"), (&mut form.rust, "--rust")] {
            if matches!(program, Program::Code(code) if code.len() > PROGRAM_CHARS) {
                *program =
                    Program::Missing(format!("Too long to show: `export {option}` prints it"));
            }
        }
        Ok(form)
    }
}
