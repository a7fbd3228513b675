// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `dataset_ops` binary, which is the only program that links Lance.

mod counting;
pub mod death;
pub mod libfuzzer;
pub mod locate;
mod process;
mod server;

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lance_fuzz_model::protocol::{
    Build, DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS, MissingArea, SABOTAGE_VAR,
};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::{Case, release};

pub use self::process::Process;
pub use self::server::{Outcome, Server};
use crate::clock::{self, Deadline};
use crate::console::note;
use crate::scratch::Scratch;
use crate::{files, home, wheel};

/// Enough to finish the cases at hand and to write the report.
pub const MIN_FREE_MIB: u64 = 64;
/// The deadline for an op that is expected to hang.
const SHORT_OP_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Target {
    path: PathBuf,
    /// Replaces the sabotage that the environment asks for.
    sabotage: Option<String>,
    op_deadline: Duration,
    environment: Vec<(&'static str, OsString)>,
    pub min_free_mib: u64,
    pub scratch: Arc<Scratch>,
}

impl Target {
    /// Finds or builds the target, and says which Lance it is linked to.
    pub fn prepare() -> Result<(Self, Build)> {
        Self::program(&locate::locate()?)?.introduced()
    }

    /// The same for a pylance release, if one is named.
    pub fn prepare_for(pylance: Option<&str>) -> Result<(Self, Build)> {
        let Some(release) = pylance else {
            return Self::prepare();
        };
        let (target, build) = Self::wheel(release)?.introduced()?;
        home::WHEEL.get_or_init(|| build.lance_version.clone());
        Ok((target, build))
    }

    pub fn program(path: &Path) -> Result<Self> {
        let default = Duration::from_secs_f64(DEFAULT_DEADLINE_SECONDS);
        Self::at(path, op_deadline(default)?)
    }

    /// This command stands in for the target, and drives the wheel.
    pub fn wheel(release: &str) -> Result<Self> {
        let (_, environment) = wheel::environment(release)?;
        let command = env::current_exe().context("cannot find the command's own file")?;
        Ok(Self {
            environment,
            ..Self::program(&command)?
        })
    }

    fn at(path: &Path, op_deadline: Duration) -> Result<Self> {
        clock::catch_signals()?;
        Ok(Self {
            path: std::path::absolute(path)?,
            sabotage: None,
            op_deadline,
            environment: Vec::new(),
            min_free_mib: MIN_FREE_MIB,
            scratch: Arc::new(Scratch::create()?),
        })
    }

    fn introduced(self) -> Result<(Self, Build)> {
        let build = self.build()?;
        // Shrinking and the reproducers run the model here, with the meanings of that Lance.
        release::declare(&build.lance_version);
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

    /// The target on which to look for this symptom.
    pub fn expecting(&self, symptom: &Symptom) -> Self {
        match symptom {
            Symptom::Hang => self.impatient(),
            _ => self.clone(),
        }
    }

    /// On a disk that is nearly full, Lance fails through no fault of its own.
    pub fn ensure_room_in(&self, folder: &Path) -> Result<()> {
        let (free, least) = (files::free_mib(folder)?, self.min_free_mib);
        ensure!(
            free >= least,
            "the disk of {} is full: {free} MiB are free, and {least} are needed",
            folder.display()
        );
        Ok(())
    }

    /// Runs a case in a process of its own.
    pub fn run_fresh(&self, case: &Case, deadline: Deadline) -> Result<Outcome> {
        Server::new(self).run(case, deadline)
    }

    /// When the target's own watchdog must be stuck as well.
    pub fn backstop(&self) -> Duration {
        self.op_deadline * 2 + Duration::from_secs(30)
    }

    /// The most that a worker may spend on one case.
    pub fn longest_case(&self) -> Duration {
        self.backstop() * 4
    }

    fn command(&self, temp: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command
            .env_clear()
            .envs(process::environment())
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
        Ok(Process::new(command.spawn().with_context(cannot_start)?))
    }
}

/// Such as `Lance 14.0.2 (published crate), no sanitizer`, then each area that is missing.
pub fn describe(build: &Build) -> String {
    let commit = build.lance_commit.as_ref();
    let commit = commit.map(|commit| format!(" at {commit}"));
    let sabotage = build.sabotage.as_ref();
    let sabotage = sabotage.map(|name| format!("; SABOTAGED with {name}, so findings are planted"));
    let mut lines = vec![format!(
        "Lance {} ({}{}), {} sanitizer{}",
        build.lance_version,
        build.lance_source,
        commit.unwrap_or_default(),
        build.sanitizer.as_deref().unwrap_or("no"),
        sabotage.unwrap_or_default()
    )];
    lines.extend(build.missing_areas.iter().map(|area| {
        let MissingArea { name, error } = area;
        format!("NOT FUZZED: the area {name} does not compile against this Lance:\n{error}")
    }));
    lines.join("\n")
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
