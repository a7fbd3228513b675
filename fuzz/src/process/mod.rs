// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The target as a process: its start, its modes, and what guards a running case.
//!
//! The modes and their environment are described in [`lance_fuzz_protocol`].

mod bench;
mod counters;
mod debug;
mod env;
mod execution;
mod flags;
pub mod fuzz;
mod guide;
pub mod journal;
mod lines;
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
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::{Build, SABOTAGE_VAR, SAMPLE_VAR, SERVE_VAR};

use crate::{build_info, sabotage};

/// Runs before libFuzzer reads its arguments.
pub fn start(focus: Option<Family>) {
    env::reset();
    usage::run_as_batch();
    panics::install_hook();
    if let Some(orders) = variable(SABOTAGE_VAR) {
        or_give_up(SABOTAGE_VAR, sabotage::ask_for(&orders));
    }
    if variable(lance_fuzz_protocol::lines::VAR).is_some() {
        lines::provide();
    }
    debug::start_log();
    if let Some(dataset) = std::env::var_os(SAMPLE_VAR) {
        print_sample(dataset.as_ref());
    }
    if variable(SERVE_VAR).is_some() {
        serve::serve();
    }
    flags::restart_with_defaults();
    mode::start(focus);
}

#[cfg(feature = "sample")]
fn print_sample(dataset: &Path) -> ! {
    let sample = or_give_up(dataset.display(), crate::sample::of(dataset));
    let json = or_give_up(SAMPLE_VAR, serde_json::to_string(&sample));
    or_give_up(SAMPLE_VAR, writeln!(std::io::stdout(), "{json}"));
    leave(0)
}

#[cfg(not(feature = "sample"))]
fn print_sample(_: &Path) -> ! {
    give_up("this build lacks the area sample, which reads a dataset")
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

fn or_give_up<T>(context: impl Display, result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| give_up(format_args!("{context}: {error}")))
}

/// A panic is a finding here, and the process goes on, so a poisoned lock is still used.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
