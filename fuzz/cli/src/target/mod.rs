// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `dataset_ops` binary, which is the only program that links Lance.

mod counting;
pub mod death;
pub mod libfuzzer;
pub mod locate;
mod server;

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::Case;
use lance_fuzz_model::protocol::{
    Build, DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS, MUTE_VAR, SABOTAGE_VAR, SERVE_VAR, WORKER_VAR,
};

pub use self::server::{Outcome, Server};
use crate::clock::{self, Deadline};
use crate::console::note;
use crate::scratch::Scratch;

/// The deadline for an op that is expected to hang.
const SHORT_OP_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Target {
    path: PathBuf,
    /// Replaces the sabotage that the environment asks for.
    sabotage: Option<String>,
    op_deadline: Duration,
    environment: Vec<(&'static str, OsString)>,
    pub scratch: Arc<Scratch>,
}

impl Target {
    /// Finds or builds the target, and says which Lance it is linked to.
    pub fn prepare() -> Result<(Self, Build)> {
        let op_deadline = op_deadline(Duration::from_secs_f64(DEFAULT_DEADLINE_SECONDS))?;
        Self::at(&locate::locate()?, op_deadline)?.introduced()
    }

    fn at(path: &Path, op_deadline: Duration) -> Result<Self> {
        clock::catch_signals()?;
        Ok(Self {
            path: std::path::absolute(path)?,
            sabotage: None,
            op_deadline,
            environment: Vec::new(),
            scratch: Arc::new(Scratch::create()?),
        })
    }

    fn introduced(self) -> Result<(Self, Build)> {
        let build = self.build()?;
        note(describe(&build));
        Ok((self, build))
    }

    pub fn build(&self) -> Result<Build> {
        server::handshake(self)
    }

    pub fn with_sabotage(&self, sabotage: &str) -> Self {
        Self {
            sabotage: Some(sabotage.to_owned()),
            ..self.clone()
        }
    }

    /// For cases that are expected to hang, where each try costs the whole deadline.
    pub fn impatient(&self) -> Self {
        Self {
            op_deadline: self.op_deadline.min(SHORT_OP_DEADLINE),
            ..self.clone()
        }
    }

    /// Runs a case in a process of its own.
    pub fn run_fresh(&self, case: &Case, deadline: Deadline) -> Result<Outcome> {
        Server::new(self).run(case, deadline)
    }

    /// When the target's own watchdog must be stuck as well.
    fn backstop(&self) -> Duration {
        self.op_deadline * 2 + Duration::from_secs(30)
    }

    fn command(&self, temp: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command
            .env_remove(SERVE_VAR)
            .env_remove(WORKER_VAR)
            .env_remove(MUTE_VAR)
            .envs(self.environment.iter().cloned())
            .env("TMPDIR", temp)
            .env(DEADLINE_VAR, self.op_deadline.as_secs_f64().to_string())
            // A core dump, if the system writes one, goes with the temporary folder.
            .current_dir(temp)
            // Ctrl-C must reach only us, or the child's death would look like a finding.
            .process_group(0);
        match &self.sabotage {
            Some(sabotage) if sabotage.is_empty() => command.env_remove(SABOTAGE_VAR),
            Some(sabotage) => command.env(SABOTAGE_VAR, sabotage),
            None => &mut command,
        };
        command
    }

    fn spawn(&self, command: &mut Command) -> Result<Process> {
        let cannot_start = || format!("cannot start the target {}", self.path.display());
        Ok(Process(command.spawn().with_context(cannot_start)?))
    }
}

/// A child that does not outlive its owner.
pub struct Process(pub Child);

impl Process {
    pub fn stop(&mut self) {
        // Both fail only if the child is already gone.
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn describe(build: &Build) -> String {
    let sanitizer = build.sanitizer.as_deref().unwrap_or("no");
    let sabotage = build.sabotage.as_ref();
    let sabotage = sabotage.map(|it| format!("; SABOTAGED with {it}, so findings are planted"));
    format!(
        "Lance {} ({}), {sanitizer} sanitizer{}",
        build.lance_version,
        build.lance_source,
        sabotage.unwrap_or_default()
    )
}

fn op_deadline(default: Duration) -> Result<Duration> {
    let Ok(text) = env::var(DEADLINE_VAR) else {
        return Ok(default);
    };
    match text.parse() {
        Ok(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => bail!("{DEADLINE_VAR} must be seconds, above 0 and up to 86400, not {text:?}"),
    }
}
