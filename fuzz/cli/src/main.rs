// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `lance-fuzz` command: campaigns, replay, triage and the crash suite.
//!
//! It never links Lance. Cases run in the `dataset_ops` target, as a child process, so a crash in
//! Lance is something to report and never the end of this program.

mod adopt;
mod baseline;
mod bench;
mod bisect;
mod bug_list;
mod campaign;
mod clock;
mod commands;
mod console;
mod corpus;
mod coverage;
mod files;
mod home;
mod out;
mod parallel;
mod recheck;
mod reduce;
mod releases;
mod report;
mod scratch;
mod sources;
mod suite;
mod target;
mod triage;
mod wheel;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Command, Exit};
use crate::console::{Console, note};

/// Fuzzes Lance datasets against a row model, and turns what it finds into minimal bug reports.
#[derive(Parser)]
#[command(
    name = "lance-fuzz",
    version,
    after_help = "Outside a checkout, what would be written in fuzz/ goes to ./lance-fuzz-work/.\n\n\
                  Exit status: 0 clean; 1 findings or a failed gate; 2 bad usage, bad input or a broken set-up."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    let result = match wheel::is_target() {
        true => wheel::act_as_target().map(|()| Exit::Clean),
        false => {
            let Cli { command, json } = Cli::parse();
            command.run(Console { is_json: json })
        }
    };
    match result {
        Ok(Exit::Clean) => ExitCode::SUCCESS,
        Ok(Exit::Findings) => ExitCode::from(1),
        Err(error) => {
            note(format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
