// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus merge`: keeps the smallest cases that together reach every edge and state.
//!
//! Nothing is deleted until all has been measured and every kept entry is in place, so a failure
//! at any point leaves the old corpus whole.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lance_fuzz_model::feedback::Ledger;
use lance_fuzz_model::protocol::{Task, Worker};
use serde::Serialize;

use super::{Exit, Jobs, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, note};
use crate::corpus::measure::{Measured, measure};
use crate::corpus::reach::Reach;
use crate::suite::Suite;
use crate::target::Target;
use crate::triage::Artifact;
use crate::{corpus, files, home, parallel};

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

struct Input {
    name: String,
    size: usize,
    path: PathBuf,
    is_in_place: bool,
}

#[derive(Serialize)]
struct Tally {
    inputs: usize,
    kept: usize,
    pruned: usize,
    /// Kept, since they ended the process or the time ran out.
    unmeasured: usize,
    edges: usize,
    states: usize,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let old = match args.into.exists() {
        true => corpus::list([&args.into])?,
        false => Vec::new(),
    };
    let inputs = distinct(&old, &corpus::list(&args.sources)?);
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
    let tally = tally(&measured, &reach.ledger);
    ensure!(
        tally.edges > 0 || tally.pruned == 0,
        "no case reached any edge, so the target is not instrumented; nothing was changed"
    );
    let keep = measured.iter().map(|it| *it != Measured::Old);
    apply(&args.into, inputs.iter().zip(keep).collect())?;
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

/// One input for each content, smallest first.
fn distinct(old: &[PathBuf], new: &[PathBuf]) -> Vec<Input> {
    let mut inputs = BTreeMap::new();
    for (index, path) in old.iter().chain(new).enumerate() {
        match files::read_bounded(path) {
            Err(error) => note(format!("warning: left out: {error:#}")),
            Ok(bytes) => {
                let name = corpus::entry_name(&bytes);
                inputs.entry((bytes.len(), name.clone())).or_insert(Input {
                    name,
                    size: bytes.len(),
                    path: path.clone(),
                    is_in_place: index < old.len(),
                });
            }
        }
    }
    inputs.into_values().filter(|it| it.size > 0).collect()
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

fn tally(measured: &[Measured], ledger: &Ledger) -> Tally {
    let count = |kind| measured.iter().filter(|it| **it == kind).count();
    Tally {
        inputs: measured.len(),
        kept: measured.len() - count(Measured::Old),
        pruned: count(Measured::Old),
        unmeasured: count(Measured::Fatal) + count(Measured::NotReached),
        edges: ledger.edges,
        states: ledger.states,
    }
}

fn apply(into: &Path, choices: Vec<(&Input, bool)>) -> Result<()> {
    files::create_folder(into)?;
    for (input, _) in choices.iter().filter(|(it, keep)| *keep && !it.is_in_place) {
        files::write(&into.join(&input.name), files::read_bounded(&input.path)?)?;
    }
    for (Input { path, .. }, _) in choices.iter().filter(|(it, keep)| !keep && it.is_in_place) {
        if corpus::has_entry_name(path) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
