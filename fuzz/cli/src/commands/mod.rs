// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The command line. Each subcommand is a module with its `Args` and its `run`.

mod add;
mod adopt;
mod bench;
mod bisect;
mod bugs;
mod canary;
mod coverage;
mod debug;
mod export;
mod index;
mod issues;
mod merge;
mod rank;
mod refresh;
mod replay;
mod run;
mod score;
mod show;
mod shrink;
mod suspects;
mod triage;

use clap::{Parser, Subcommand};

use crate::args::TargetArgs;
use crate::prelude::*;

pub const HARNESS_FAILED: &str = "the fuzzer itself failed, which says nothing about Lance";

/// Fuzzes Lance datasets against a row model, and turns what it finds into minimal bug reports.
#[derive(Parser)]
#[command(name = "lance-fuzz", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    json: bool,
    /// Target processes at a time [default: one a core]
    #[arg(long, short, global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

const AFTER_HELP: &str = "\
Outside a checkout, what would be written in fuzz/ goes to ./lance-fuzz-work/.

Exit status: 0 clean; 1 findings or a failed gate; 2 bad usage, bad input or a broken set-up.";

#[derive(Subcommand)]
enum Command {
    /// Fuzz for a bounded time, then triage what was found
    Run(run::Args),
    /// Run cases and report any finding; with no path, the gate over the crash suite
    Replay(replay::Args),
    /// Print the steps of a case as SQL, rows and options
    Show(show::Args),
    /// Run a case once with Lance's log and a panic's stack, and keep its dataset
    Debug(debug::Args),
    /// Name the step and the functions of Lance that are most likely at fault in a failing case
    Suspects(suspects::Args),
    /// Minimise a failing case
    Shrink(shrink::Args),
    /// Replay, shrink and group artifacts into bugs
    Triage(triage::Args),
    /// File a case in the crash suite
    Add(add::Args),
    /// Derive the signatures of open bugs again from their cases
    Refresh(refresh::Args),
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
    /// Measure finding, muting, grouping and suspects against bugs planted in Lance
    Score(score::Args),
    /// Plant a bug, and check that a campaign finds and reports it
    Canary(canary::Args),
    /// Open a GitHub issue for each new bug of a report, through `gh`
    Issues(issues::Args),
    /// Say which Lance and which fuzzer the target is made of
    About(TargetArgs),
    /// Install fuzz/ and the workflows into a Lance checkout, to fuzz the code there
    Adopt(adopt::Args),
}

#[derive(Subcommand)]
enum CorpusCommand {
    /// Merge corpora, keeping only the cases that add coverage
    Merge(merge::Args),
    /// Note which cases reach which functions of Lance, for aimed runs to start from
    Index(index::Args),
    /// List cases in the order that reaches the most lines soonest
    Rank(rank::Args),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        console::IS_JSON.get_or_init(|| self.json);
        // The pool has a thread for each job, which mostly waits for its target process.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(cores, usize::from));
        pool.build_global()?;
        match self.command {
            Command::Run(args) => run::run(args),
            Command::Replay(args) => replay::run(&args),
            Command::Show(args) => show::run(&args),
            Command::Debug(args) => debug::run(&args),
            Command::Suspects(args) => suspects::run(&args),
            Command::Refresh(args) => refresh::run(&args),
            Command::Score(args) => score::run(args),
            Command::Shrink(args) => shrink::run(&args),
            Command::Triage(args) => triage::run(&args),
            Command::Add(args) => add::run(&args),
            Command::Export(args) => export::run(&args),
            Command::Bisect(args) => bisect::run(&args),
            Command::Bugs(args) => bugs::run(&args),
            Command::Corpus(CorpusCommand::Merge(args)) => merge::run(&args),
            Command::Corpus(CorpusCommand::Index(args)) => index::run(&args),
            Command::Corpus(CorpusCommand::Rank(args)) => rank::run(&args),
            Command::Coverage(args) => coverage::run(&args),
            Command::Bench(args) => bench::run(&args),
            Command::Canary(args) => canary::run(&args),
            Command::Issues(args) => issues::run(&args),
            Command::About(args) => about(&args),
            Command::Adopt(args) => adopt::run(&args),
        }
    }
}

/// The status of a command that did its work. Every error is status 2.
pub fn exit_code(has_findings: bool) -> ExitCode {
    ExitCode::from(u8::from(has_findings))
}

fn about(args: &TargetArgs) -> Result<ExitCode> {
    let build = args.prepare()?.build;
    let fuzzer = build.fuzzer.as_deref().unwrap_or("unknown");
    console::print(&build, &format!("Fuzzer: {fuzzer}"))?;
    Ok(ExitCode::SUCCESS)
}
