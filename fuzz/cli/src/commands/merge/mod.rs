// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus merge`: keeps the smallest cases that together reach every edge and state.
//!
//! Nothing is deleted until everything has been measured and every kept entry is in place, so a
//! failure at any point leaves the old corpus whole.

mod inputs;
mod measure;

use std::num::NonZeroUsize;

use lance_fuzz_protocol::Task;

use self::inputs::Place;
use self::measure::{Novelty, measure};
use crate::args::{SuiteArgs, parse_time};
use crate::prelude::*;
use crate::target::libfuzzer::{self, LedgerReader};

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
    #[command(flatten)]
    suite: SuiteArgs,
    /// Where a case with a new finding goes [default: fuzz/artifacts/merge]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (inputs, unreadable) = inputs::gather(&args.sources, &args.into)?;
    let (suite, target) = (args.suite.load()?, Target::under_test(None)?);
    console::note(format!("Measuring {} distinct cases", inputs.len()));
    let least = args.least.get();
    let mut settings = libfuzzer::settings(&target, &suite, Task::Merge { least })?;
    let mut reached = LedgerReader::create(target.scratch.path(), &mut settings)?;
    let deadline = args.time.map_or(Deadline::NEVER, Deadline::after);
    // The inputs are dealt out in turn, so that each job also sees its share smallest first.
    let shares = rayon::broadcast(|job| {
        let share = inputs.iter().skip(job.index()).step_by(job.num_threads());
        let paths = share.clone().map(|input| input.path.clone()).collect_vec();
        let (novelty, findings) = measure(&target, &settings, &paths, deadline)?;
        Ok((share.zip(novelty).collect_vec(), findings))
    });
    let (measured, findings): (Vec<_>, Vec<_>) = shares.into_iter().collect::<Result<_>>()?;
    let (measured, findings) = (measured.concat(), findings.concat());
    Artifact::save_all(&findings, args.out.as_deref(), "artifacts/merge")?;
    clock::ensure_not_interrupted().context("nothing was changed")?;
    reached.catch_up()?;
    let (edges, states) = (reached.ledger.edges, reached.ledger.states);
    let count = |wanted| measured.iter().filter(|entry| entry.1 == wanted).count();
    let (redundant, unmeasured) = (count(Novelty::Old), count(Novelty::Unmeasured));
    ensure!(
        edges > 0 || redundant == 0,
        "no case reached any edge, so the target is not instrumented; nothing was changed"
    );
    fs_err::create_dir_all(&args.into)?;
    let mut pruned = Vec::new();
    for (input, novelty) in measured {
        match input.place {
            Place::Entry | Place::Source if novelty == Novelty::Old => pruned.push(input),
            Place::Source => input.copy_into(&args.into)?,
            Place::Entry | Place::Foreign => {}
        }
    }
    // A case that a fault cut short reaches less than it can, and would be pruned for that.
    for finding in findings.iter().flat_map(|artifact| &artifact.recorded) {
        let failed = "the fuzzer itself failed, so cases were added but none was pruned";
        ensure!(finding.kind != Kind::HarnessFault, "{failed}: {finding}");
    }
    for input in pruned.iter().filter(|input| input.place == Place::Entry) {
        fs_err::remove_file(&input.path)?;
    }
    let (inputs, pruned) = (inputs.len(), pruned.len());
    let (kept, into) = (inputs - pruned, files::shown(&args.into));
    let value = context! { into, inputs, kept, pruned, unmeasured, unreadable, edges, states };
    console::print_with("merge.txt", value)?;
    Ok(ExitCode::SUCCESS)
}
