// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The target as a process: its start, its three modes, and what guards a running case.
//!
//! The modes and their environment are described in [`lance_fuzz_model::protocol`].

mod bench;
mod counters;
mod execution;
mod flags;
pub mod fuzz;
pub mod journal;
mod knobs;
mod mode;
pub mod mutation;
pub mod panics;
mod report;
mod serve;
mod steering;
mod suite;
pub mod usage;
pub mod watchdog;
mod worker;

use std::fmt::Display;
use std::io::Write;

use lance_fuzz_model::protocol::{Build, SABOTAGE_VAR, SERVE_VAR};

use crate::{build_info, sabotage};

/// Lance sizes its pools by the machine unless told, and a case must do the same everywhere.
/// Backtraces in errors would cost more than the ops that make them.
const ENVIRONMENT: [(&str, &str); 3] = [
    ("LANCE_CPU_THREADS", "2"),
    ("RAYON_NUM_THREADS", "1"),
    ("RUST_LIB_BACKTRACE", "0"),
];

/// Runs before libFuzzer reads its arguments.
pub fn start() {
    // A case holds all its settings, and one from the user's shell would change its verdict.
    for (name, _) in std::env::vars_os() {
        let bytes = name.as_encoded_bytes();
        if bytes.starts_with(b"LANCE_") && !bytes.starts_with(b"LANCE_FUZZ_") {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::remove_var(name) };
        }
    }
    for (name, value) in ENVIRONMENT {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var(name, value) };
    }
    usage::share_one_heap();
    panics::install_hook();
    lance_fuzz_model::release::declare(&build().lance_version);
    if let Some(orders) = variable(SABOTAGE_VAR) {
        sabotage::ask_for(&orders)
            .unwrap_or_else(|cause| give_up(format!("{SABOTAGE_VAR}: {cause}")));
    }
    if variable(SERVE_VAR).is_some() {
        serve::serve();
    }
    flags::restart_with_defaults();
    mode::start();
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn build() -> Build {
    Build {
        sabotage: variable(SABOTAGE_VAR),
        ..build_info::describe()
    }
}

/// Writes a line to stderr, if anyone still reads it.
fn say(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Ends the process at once, without libFuzzer taking that for a crash.
fn leave(status: i32) -> ! {
    journal::remove();
    // SAFETY: `_exit` has no preconditions, and all output is already flushed.
    unsafe { libc::_exit(status) }
}

/// For bad usage, bad input or a broken set-up.
fn give_up(cause: impl Display) -> ! {
    say(format_args!("error: {cause}"));
    leave(2)
}
