// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus merge`: keeps the smallest cases that together reach every edge.
//!
//! Nothing is deleted until all has been measured and every kept entry is in place, so a failure
//! at any point leaves the old corpus whole.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{Exit, Jobs, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, note};
use crate::corpus::measure::{Measured, measure};
use crate::suite::Suite;
use crate::target::Target;
use crate::{corpus, files, parallel};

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
    /// The suite whose open bugs are stepped over [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

struct Input {
    name: String,
    size: usize,
    path: PathBuf,
    is_in_place: bool,
}

#[derive(Default, Serialize)]
struct Tally {
    inputs: usize,
    kept: usize,
    pruned: usize,
    /// Kept, since they ended the process or the time ran out.
    unmeasured: usize,
    edges: usize,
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
    let measured = measure_all(args, &target, &crashes, &inputs)?;
    clock::ensure_not_interrupted()?;
    let (keep, tally) = select(&measured);
    ensure!(
        tally.edges > 0 || tally.pruned == 0,
        "no case reached any edge, so the target is not instrumented; nothing was changed"
    );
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
    crashes: &Path,
    inputs: &[Input],
) -> Result<Vec<Measured>> {
    let deadline = args.time.map_or(Deadline::NEVER, Deadline::after);
    let jobs = args.jobs.count();
    let shares = parallel::on_threads(jobs, |job| {
        let share = inputs.iter().skip(job).step_by(jobs);
        let share: Vec<_> = share.map(|input| &input.path).collect();
        measure(target, crashes, &share, deadline)
    })?;
    let dealt = (0..inputs.len()).map(|index| shares[index % jobs][index / jobs].clone());
    Ok(dealt.collect())
}

fn select(measured: &[Measured]) -> (Vec<bool>, Tally) {
    let mut reached = HashSet::<u32>::new();
    let mut tally = Tally::default();
    let mut keep = Vec::new();
    for entry in measured {
        let before = reached.len();
        if let Measured::Edges(edges) = entry {
            reached.extend(edges);
            keep.push(reached.len() > before);
        } else {
            tally.unmeasured += 1;
            keep.push(true);
        }
    }
    tally.inputs = measured.len();
    tally.kept = keep.iter().filter(|is_kept| **is_kept).count();
    tally.pruned = tally.inputs - tally.kept;
    tally.edges = reached.len();
    (keep, tally)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_that_is_known_to_add_nothing_is_pruned() {
        let (keep, tally) = select(&[
            Measured::Edges(vec![1, 2]),
            Measured::Edges(vec![2]),
            Measured::Fatal,
            Measured::Edges(vec![2, 3]),
            Measured::NotReached,
        ]);
        assert_eq!(keep, [true, false, true, true, true]);
        assert_eq!((tally.edges, tally.pruned, tally.unmeasured), (3, 1, 2));
    }
}
