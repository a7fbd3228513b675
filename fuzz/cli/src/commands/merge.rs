// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus merge`: keeps the smallest cases that together reach every edge and state.
//!
//! Nothing is deleted until all has been measured and every kept entry is in place, so a failure
//! at any point leaves the old corpus whole.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::protocol::{Task, Worker};
use serde::Serialize;

use super::{Exit, Jobs, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, note};
use crate::corpus::inputs::{Input, Inputs, Place};
use crate::corpus::measure::{Measured, measure};
use crate::corpus::reach::Reach;
use crate::suite::Suite;
use crate::target::Target;
use crate::triage::Artifact;
use crate::{files, home, parallel};

#[derive(clap::Args)]
pub struct Args {
    /// Corpora to take from. They are left as they are
    #[arg(value_name = "DIR", required = true)]
    sources: Vec<PathBuf>,
    /// The corpus to add to and prune
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// Stop measuring after this long, and keep what was not reached
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// Keep only cases that add at least this many edges and states
    #[arg(long, value_name = "N", default_value = "1")]
    least: NonZeroUsize,
    /// The suite whose open bugs are stepped over [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    /// Where a case with a new finding goes [default: fuzz/artifacts/merge]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Serialize)]
struct Tally {
    inputs: usize,
    kept: usize,
    pruned: usize,
    /// Kept, since they ended the process or the time ran out.
    unmeasured: usize,
    /// Files that are left as they are, and are not among the inputs.
    unreadable: usize,
    edges: usize,
    states: usize,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let Inputs {
        cases: inputs,
        unreadable,
    } = Inputs::gather(&args.sources, &args.into)?;
    let suite = Suite::load_or_empty(args.crashes.as_deref())?;
    let (target, _) = Target::prepare()?;
    let crashes = suite.gather_in(target.scratch.path().join("crashes"))?;
    note(format!("Measuring {} distinct cases", inputs.len()));
    let mut reach = Reach::new(&target)?;
    let settings = Worker {
        folder: PathBuf::new(),
        crashes: Some(crashes),
        focus: None,
        ledger: Some(reach.path().to_owned()),
        task: Task::Merge {
            least: args.least.get(),
        },
    };
    let (measured, findings) = measure_all(args, &target, &settings, &inputs)?;
    Artifact::set_aside(&findings, args.out.as_deref(), home::MERGE_OUT)?;
    clock::ensure_not_interrupted()?;
    reach.catch_up()?;
    ensure!(
        reach.ledger.edges > 0 || !measured.contains(&Measured::Old),
        "no case reached any edge, so the target is not instrumented; nothing was changed"
    );
    let is_kept = |(input, measured): &(&Input, &Measured)| {
        **measured != Measured::Old || input.place == Place::Foreign
    };
    let (kept, pruned): (Vec<_>, Vec<_>) = inputs.iter().zip(&measured).partition(is_kept);
    files::create_folder(&args.into)?;
    for (input, _) in kept
        .iter()
        .filter(|(input, _)| input.place == Place::Source)
    {
        input.copy_into(&args.into)?;
    }
    // A case that a fault cut short reaches less than it can, and would be pruned for that.
    let mut recorded = findings.iter().filter_map(|found| found.recorded.as_ref());
    if let Some(fault) = recorded.find(|finding| finding.kind == Kind::HarnessFault) {
        bail!(
            "the fuzzer itself failed, so cases were added but none was pruned: {}",
            fault.actual
        );
    }
    for (input, _) in pruned
        .iter()
        .filter(|(input, _)| input.place == Place::Entry)
    {
        input.remove()?;
    }
    let is_unmeasured =
        |outcome: &&Measured| matches!(outcome, Measured::Fatal | Measured::NotReached);
    let tally = Tally {
        inputs: inputs.len(),
        kept: kept.len(),
        pruned: pruned.len(),
        unmeasured: measured.iter().filter(is_unmeasured).count(),
        unreadable,
        edges: reach.ledger.edges,
        states: reach.ledger.states,
    };
    let text = format!(
        "Kept {} of {} cases in {}, reaching {} edges; {} of them unmeasured",
        tally.kept,
        tally.inputs,
        args.into.display(),
        tally.edges,
        tally.unmeasured
    );
    console.result(&tally, &text)?;
    Ok(Exit::Clean)
}

/// Deals the inputs out in turn, so that each job also sees its share smallest first.
fn measure_all(
    args: &Args,
    target: &Target,
    settings: &Worker,
    inputs: &[Input],
) -> Result<(Vec<Measured>, Vec<Artifact>)> {
    let deadline = args.time.map_or(Deadline::NEVER, Deadline::after);
    let jobs = args.jobs.count();
    let shares = parallel::on_threads(jobs, |job| {
        let share = inputs.iter().skip(job).step_by(jobs);
        let share: Vec<_> = share.map(|input| &input.path).collect();
        measure(target, settings, &share, deadline)
    })?;
    let dealt = (0..inputs.len()).map(|index| shares[index % jobs].0[index / jobs]);
    let measured = dealt.collect();
    let findings = shares.into_iter().flat_map(|(_, findings)| findings);
    Ok((measured, findings.collect()))
}
