// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `canary`: proves that a finding would get through.
//!
//! A quiet night means nothing if the checks, the muting of known bugs or triage have broken. So a
//! short campaign runs against a target that loses a row in each delete, with the real suite, and
//! the planted bug must come out as a confirmed finding.

use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::{SABOTAGE_VAR, Task};

use super::exit_code;

use crate::args::{SuiteArgs, parse_time};
use crate::campaign::{Campaign, Plan};
use crate::cause::Locator;
use crate::out::Out;
use crate::prelude::*;
use crate::report::State;
use crate::triage::{Memory, Triage};

const OP: &str = "write.delete";
/// Artifacts to wait for, since one may turn out to be a real bug.
const WANTED: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// The most that the campaign may take, and then the most that its triage may
    #[arg(long, default_value = "3m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (suite, target) = (args.suite.load()?, Target::under_test(None)?);
    let (sabotage, folder) = (format!("lose_row@{OP}"), target.scratch.subfolder()?);
    console::note(format!("Planting {sabotage}"));
    let triage = Triage {
        target: target.clone().with_env(SABOTAGE_VAR, &sabotage),
        baseline: None,
        locator: Locator::new(&target, &Suite::default()).into(),
        suite,
        memory: Memory::default(),
        out: Out::open(&folder.path().join("out"))?,
    };
    let plan = Plan {
        focus: Some(Family::Write),
        ..Plan::new(Task::Guided, args.time, folder.path().join("corpus"))
    };
    let suspects = || -> Result<Vec<Artifact>> {
        let found = Artifact::pending_in(&triage.out)?.into_iter();
        Ok(found.filter(is_suspect).take(WANTED).collect())
    };
    let mut is_enough = |_: &_| Ok(suspects()?.len() == WANTED);
    let figures = Campaign::new(&plan, &triage)?.run(Some(&mut is_enough));
    ensure!(figures.problems.is_empty(), figures.problems.join("\n"));
    let mut honest = target.without_sabotage().fresh(Deadline::NEVER);
    let mut finding = None;
    for entry in triage.run(suspects()?, figures, args.time)?.findings {
        // The planted bug is the one that is gone without the sabotage.
        if entry.state == State::Confirmed && honest.run(&entry.bug.failure.case)?.is_none() {
            finding.get_or_insert(entry);
        }
    }
    clock::ensure_not_interrupted()?;
    let caught = finding.is_some();
    console::print_with("canary.txt", context! { sabotage, caught, finding })?;
    Ok(exit_code(!caught))
}

fn is_suspect(artifact: &Artifact) -> bool {
    artifact.recorded.as_ref().is_some_and(|finding| {
        let op = artifact.case.ops.get(finding.step);
        finding.symptom == Symptom::MissingRow && op.is_some_and(|op| op.kind().to_string() == OP)
    })
}
