// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `lance-fuzz` command: campaigns, replay, triage and the crash suite.
//!
//! It never links Lance. Cases run in the `dataset_ops` target, as a child process, so a crash in
//! Lance is something to report and never the end of this program.

mod aim;
mod args;
mod baseline;
mod bug_list;
mod campaign;
mod cause;
mod clock;
mod commands;
mod console;
mod crash_file;
mod cross_version;
mod files;
mod functions;
mod home;
mod out;
mod prelude;
mod process;
mod pylance;
mod recheck;
mod reduce;
mod report;
mod scratch;
mod sources;
mod suite;
mod target;
mod templates;
mod triage;
mod wheel;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let result = match wheel::is_target() {
        true => wheel::act_as_target().map(|()| ExitCode::SUCCESS),
        false => commands::Cli::parse().run(),
    };
    result.unwrap_or_else(|error| {
        console::note(format!("error: {error:#}"));
        ExitCode::from(2)
    })
}
