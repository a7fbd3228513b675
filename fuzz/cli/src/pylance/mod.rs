// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Published pylance releases, each in a cached virtual environment, and how Python runs on one.
//!
//! `bisect` and `replay --written-by` run whole scripts through `runner.py`. A wheel that is fuzzed
//! gets its code piece by piece, through `executor.py`.

mod install;

use lance_fuzz_model::base::env::KNOWN;
use lance_fuzz_model::base::release::Major;
use lance_fuzz_model::format::pylance::Release;

pub use self::install::{published, resolve};
use crate::prelude::*;
use crate::process::Process;
use crate::scratch::Scratch;

/// As in the target, so that a case does the same on every machine.
const ENVIRONMENT: [(&str, &str); 5] = [
    ("LANCE_CPU_THREADS", "2"),
    ("RAYON_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MALLOC_ARENA_MAX", "1"),
    ("RUST_BACKTRACE", "0"),
];

/// How Python code ended, as `runner.py` and `executor.py` name it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    /// Lance refused the request, as the model allows.
    Refused,
    /// One of our assertions failed.
    Wrong,
    /// Any other exception.
    Error,
    /// A check in pylance's Python code raised it, so Lance itself never saw the request.
    Rejected,
    LacksApi,
    /// Our code is at fault.
    Broken,
    Died,
    TimedOut,
}

#[derive(Debug, Clone, Deserialize)]
pub struct StepResult {
    step: usize,
    pub ending: Ending,
    pub message: String,
    /// After a step that passed, the dataset's version, and which columns are not nullable.
    pub version: u64,
    pub required: Vec<bool>,
}

impl StepResult {
    /// The start of the message, on one line.
    pub fn summary(&self) -> String {
        format!("{:.400}", self.message.split_whitespace().join(" "))
    }
}

/// The interpreter that has a release.
pub struct Python {
    pub release: Release,
    pub path: PathBuf,
}

impl Python {
    pub fn major(&self) -> Major {
        Major(self.release.0[0])
    }

    /// Writes our Python programs into `folder`, and returns the command that runs `program` there.
    /// Its argument is a file that holds `code`.
    pub fn command(&self, folder: &Path, program: &str, code: &str) -> Result<Command> {
        fs_err::write(folder.join("runner.py"), include_str!("runner.py"))?;
        fs_err::write(folder.join("executor.py"), include_str!("executor.py"))?;
        fs_err::write(folder.join("case.py"), code)?;
        let mut command = Command::new(&self.path);
        command.args(["-E", "-s", program, "case.py"]);
        for (name, _) in KNOWN {
            command.env_remove(name);
        }
        command.env_remove("LANCE_LOG_FILE").envs(ENVIRONMENT);
        command.env("TMPDIR", folder).current_dir(folder);
        // The executor also watches its parent, but cannot while Lance holds Python's lock.
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call, which is safe between `fork` and `exec`.
        unsafe {
            use rustix::process::{Signal, set_parent_process_death_signal};
            let die_with_parent = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
            std::os::unix::process::CommandExt::pre_exec(&mut command, die_with_parent);
        }
        Ok(command)
    }

    /// Returns how each step ended, and Lance's log. With `stepwise`, which holds the options of
    /// `runner.py`, the script defines steps. Without, it is a reproducer, and counts as one step.
    pub fn run_script(
        &self,
        scratch: &Scratch,
        script: &str,
        stepwise: Option<serde_json::Value>,
        timeout: Duration,
    ) -> Result<(Vec<StepResult>, String)> {
        let temp = scratch.subfolder()?;
        let mut command = self.command(temp.path(), "runner.py", script)?;
        command.args(stepwise.map(|options| options.to_string()));
        let mut process =
            Process::spawn(command.env("LANCE_LOG", "warn"), temp.path().join("log"))?;
        let status = process.wait(Deadline::after(timeout), || Ok(()))?;
        clock::ensure_not_interrupted()?;
        let output = process.cause_of_death().actual;
        let lines = std::fs::read_to_string(temp.path().join("steps.jsonl")).unwrap_or_default();
        let mut steps = BTreeMap::new();
        for line in lines.lines() {
            let mut result: StepResult = serde_json::from_str(line)?;
            ensure!(
                !result.message.contains("(os error 28)"),
                "the disk is full"
            );
            if result.ending == Ending::Died && status.is_none() {
                result.ending = Ending::TimedOut;
                result.message = format!("no answer in {}", humantime::format_duration(timeout));
            } else if result.ending == Ending::Died {
                result.message = output.to_string();
            }
            steps.insert(result.step, result);
        }
        ensure!(!steps.is_empty(), "Python ran no step: {output}");
        Ok((steps.into_values().collect(), process.log_tail()))
    }
}
