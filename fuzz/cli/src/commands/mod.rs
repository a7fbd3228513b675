// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One file a subcommand, each with its `Args` and its `run`.

mod about;
mod across;
mod add;
mod adopt;
mod bench;
mod bisect;
mod bugs;
mod builds;
mod canary;
mod coverage;
mod export;
mod gate;
mod issues;
mod merge;
mod replay;
mod run;
mod show;
mod shrink;
mod triage;

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Subcommand;

use crate::console::Console;

const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(Subcommand)]
pub enum Command {
    /// Fuzz for a bounded time, then triage what was found
    Run(run::Args),
    /// Run cases and report any finding; with no path, the gate over the crash suite
    Replay(replay::Args),
    /// Print the steps of a case as a person would say them
    Show(show::Args),
    /// Minimise a failing case
    Shrink(shrink::Args),
    /// Replay, shrink and group artifacts into bugs
    Triage(triage::Args),
    /// File a case in the crash suite
    Add(add::Args),
    /// Print a case as a Rust test, a Python script or a bug report
    Export(export::Args),
    /// Find which published pylance releases have a case's bug
    Bisect(bisect::Args),
    /// Print the list of open bugs, or write it into the manual
    Bugs(bugs::Args),
    /// Maintain a corpus
    #[command(subcommand)]
    Corpus(CorpusCommand),
    /// Replay a corpus, and report which of Lance's lines it reaches
    Coverage(coverage::Args),
    /// Measure throughput, memory and noise on fixed cases
    Bench(bench::Args),
    /// Plant a bug, and check that a campaign finds and reports it
    Canary(canary::Args),
    /// Open a GitHub issue for each new bug of a report, through `gh`
    Issues(issues::Args),
    /// Say which Lance and which fuzzer the target is made of
    About(builds::Pylance),
    /// Install fuzz/ and the workflows into a Lance checkout, to fuzz the code there
    Adopt(adopt::Args),
}

#[derive(Subcommand)]
pub enum CorpusCommand {
    /// Merge corpora, keeping only the cases that add coverage
    Merge(merge::Args),
}

/// How a command that did its work ends. Every error is exit status 2.
pub enum Exit {
    Clean,
    Findings,
}

impl Exit {
    fn findings_if(has_findings: bool) -> Self {
        if has_findings {
            Self::Findings
        } else {
            Self::Clean
        }
    }
}

impl Command {
    pub fn run(self, console: Console) -> Result<Exit> {
        match self {
            Self::Run(args) => run::run(&args, console),
            Self::Replay(args) => replay::run(&args, console),
            Self::Show(args) => show::run(&args, console),
            Self::Shrink(args) => shrink::run(&args, console),
            Self::Triage(args) => triage::run(&args, console),
            Self::Add(args) => add::run(&args, console),
            Self::Export(args) => export::run(&args, console),
            Self::Bisect(args) => bisect::run(&args, console),
            Self::Bugs(args) => bugs::run(&args, console),
            Self::Corpus(CorpusCommand::Merge(args)) => merge::run(&args, console),
            Self::Coverage(args) => coverage::run(&args, console),
            Self::Bench(args) => bench::run(&args, console),
            Self::Canary(args) => canary::run(&args, console),
            Self::Issues(args) => issues::run(&args, console),
            Self::About(args) => about::run(&args, console),
            Self::Adopt(args) => adopt::run(&args, console),
        }
    }
}

#[derive(clap::Args)]
struct Jobs {
    /// Target processes at a time [default: one a core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    fn count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(cores, usize::from)
    }
}

fn parse_time(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text)?;
    ensure!(!time.is_zero(), "the time must be above zero");
    ensure!(time <= LONGEST_TIME, "the time must be at most a year");
    Ok(time)
}
