// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Starts the target as a libFuzzer process.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use lance_fuzz_model::limits::MAX_FILE_BYTES;
use lance_fuzz_model::protocol::{WORKER_VAR, Worker};

use super::{Process, Target};

const FLAGS: &[&str] = &[
    // Lance's threads make hit counts differ from run to run, which would pass for new coverage.
    "-use_counters=0",
    // That schedule takes time quadratic in the edges: over half of a short run.
    "-entropic=0",
    // The target watches its own memory, and leaks are not looked for.
    "-rss_limit_mb=0",
    "-malloc_limit_mb=0",
    "-detect_leaks=0",
    // Die of the signal itself, as a serving process does, so that both give one symptom.
    "-handle_segv=0",
    "-handle_bus=0",
    "-handle_abrt=0",
    "-handle_ill=0",
    "-handle_fpe=0",
    "-print_funcs=0",
    "-reload=0",
];

pub fn log_path(folder: &Path) -> PathBuf {
    folder.join("worker.log")
}

/// Such as `-merge_control_file=PATH`.
pub fn path_flag(name: &str, path: &Path) -> OsString {
    let mut flag = OsString::from(format!("-{name}="));
    flag.push(path);
    flag
}

/// All paths must be absolute, since the process runs in `temp`.
pub fn spawn(target: &Target, worker: &Worker, temp: &Path, args: &[OsString]) -> Result<Process> {
    let log = log_path(&worker.folder);
    let log = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = target.command(temp);
    command
        .env(WORKER_VAR, serde_json::to_string(worker)?)
        .args(FLAGS)
        .arg(format!("-max_len={MAX_FILE_BYTES}"))
        .arg(format!("-timeout={}", target.longest_case().as_secs()))
        .args(args)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    target.spawn(&mut command)
}
