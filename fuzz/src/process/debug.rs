// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the target prints for a person who debugs one case: Lance's log, and the stack of a panic.

use std::backtrace::Backtrace;

use lance_fuzz_protocol::DEBUG_VAR;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{or_give_up, say, variable};

/// Lance writes to both `tracing` and `log`. The usual bridge needs a feature of `log` that Lance's
/// build lacks.
struct Log(Targets);

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        let level = metadata.level().as_str().parse().unwrap_or(Level::TRACE);
        self.0.would_enable(metadata.target(), &level)
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let (level, target) = (record.level(), record.target());
            say(format_args!("{level:>5} {target}: {}", record.args()));
        }
    }

    fn flush(&self) {}
}

pub fn start_log() {
    let Some(filter) = variable(DEBUG_VAR).and(variable("RUST_LOG")) else {
        return;
    };
    let filter: Targets = or_give_up("RUST_LOG", filter.parse());
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(filter.clone())
        .init();
    or_give_up(
        "RUST_LOG",
        log::set_logger(Box::leak(Box::new(Log(filter)))),
    );
    log::set_max_level(log::LevelFilter::Trace);
}

/// Naming the frames takes seconds and much memory, so `RUST_BACKTRACE` alone does not ask for it.
pub fn print_stack(panic: &std::panic::PanicHookInfo<'_>) {
    if variable(DEBUG_VAR).is_some() {
        say(format_args!("{panic}\n{}", Backtrace::force_capture()));
    }
}
