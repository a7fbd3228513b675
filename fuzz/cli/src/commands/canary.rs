// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `canary`: proves that a finding would get through.
//!
//! A quiet night means nothing if the checks, the muting of known bugs or triage have broken. So a
//! short campaign runs against a target that loses a row in each delete, with the real suite, and
//! the planted bug must come out as a confirmed finding.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::op::Family;
use lance_fuzz_model::protocol::Task;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::text;
use serde_json::json;

use super::run::random_seed;
use super::{Exit, Jobs, parse_time};
use crate::campaign::{Campaign, Plan};
use crate::clock::{self, Deadline};
use crate::console::{Console, note};
use crate::out::Out;
use crate::reduce::reproduce;
use crate::report::{Reported, State};
use crate::suite::Suite;
use crate::target::{Outcome, Target};
use crate::triage::{Artifact, Memory, Triage};

const OP: &str = "write.delete";
/// Artifacts to wait for, since one may turn out to be a real bug.
const WANTED: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// The most that the campaign may take, and then the most that its triage may
    #[arg(long, default_value = "3m", value_parser = parse_time)]
    time: Duration,
    /// The suite whose open bugs must not hide the planted one [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let suite = Suite::load_or_empty(args.crashes.as_deref())?;
    let (target, _) = Target::prepare()?;
    let sabotage = format!("lose_row@{OP}");
    note(format!("Planting {sabotage}"));
    let mut caught = None;
    for bug in hunt(args, &target.with_sabotage(&sabotage), &suite)? {
        if caught.is_none() && is_planted(&bug, &target.with_sabotage(""))? {
            caught = Some(bug);
        }
    }
    clock::ensure_not_interrupted()?;
    let text = match &caught {
        Some(bug) => format!(
            "The canary was caught and shrunk to {} ops: {}",
            bug.ops, bug.title
        ),
        None => format!("The canary was MISSED: {sabotage} gave no confirmed finding"),
    };
    let value = json!({ "sabotage": sabotage, "caught": caught.is_some(), "finding": caught });
    console.result(&value, &text)?;
    Ok(Exit::findings_if(caught.is_none()))
}

fn hunt(args: &Args, target: &Target, suite: &Suite) -> Result<Vec<Reported>> {
    let folder = target.scratch.subfolder()?;
    let out = Out::open(&folder.path().join("out"))?;
    let plan = Plan {
        build: target.build()?,
        time: args.time,
        jobs: args.jobs.count(),
        seed: random_seed(),
        focus: Some(Family::Write),
        task: Task::default(),
        corpus: folder.path().join("corpus"),
        seeds: Vec::new(),
    };
    let suspects = || -> Result<Vec<Artifact>> {
        let all = Artifact::pending_in(&out)?;
        Ok(all.into_iter().filter(is_suspect).collect())
    };
    let campaign = Campaign::new(&plan, target, suite, &out)?;
    let fuzzing = campaign.run(|| suspects().is_ok_and(|it| it.len() >= WANTED));
    anyhow::ensure!(fuzzing.problems.is_empty(), fuzzing.problems.join("\n"));
    let triage = Triage {
        target,
        baseline: None,
        suite,
        memory: &Memory::default(),
        jobs: plan.jobs,
        time: args.time,
    };
    let mut suspects = suspects()?;
    suspects.truncate(WANTED);
    Ok(triage.report(suspects, &[], fuzzing, &out)?.findings)
}

fn is_suspect(artifact: &Artifact) -> bool {
    artifact.recorded.as_ref().is_some_and(|finding| {
        let op = artifact.case.ops.get(finding.step);
        finding.symptom == Symptom::MissingRow && op.is_some_and(|op| op.kind().to_string() == OP)
    })
}

/// Whether the bug is gone without the sabotage.
fn is_planted(bug: &Reported, honest: &Target) -> Result<bool> {
    let (State::Confirmed, Ok(case)) = (bug.state, text::parse(bug.case.as_bytes())) else {
        return Ok(false);
    };
    let (outcome, _) = reproduce(honest, &case, 1, Deadline::NEVER)?;
    Ok(matches!(outcome, Outcome::Passed))
}
