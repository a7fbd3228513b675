// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Child processes: tools that run to their end, and processes that run Lance and may die in it.

pub mod death;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::clock::POLL;
use crate::prelude::*;

/// When a whole job is continued, we may wake a moment before the child does.
const FROZEN_AFTER_POLLS: u32 = 20;

/// Runs a tool, and returns its stdout. The error for a failed one has its stderr.
pub fn output(command: &mut Command) -> Result<String> {
    let tool = command.get_program().display().to_string();
    let output = command.output().context(format!("cannot run {tool}"))?;
    let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success(), "{tool} ended with {status}\n{stderr}");
    Ok(String::from_utf8(output.stdout)?)
}

/// A child that writes to a log file, and does not outlive its owner.
pub struct Process {
    pub child: Child,
    log: PathBuf,
    polls_while_stopped: u32,
}

impl Process {
    pub fn spawn(command: &mut Command, log: PathBuf) -> Result<Self> {
        Self::start(command.stdin(Stdio::null()).stdout(Stdio::null()), log)
    }

    /// For a child that answers what [`Self::send`] sends. Also returns the lines of its stdout.
    pub fn spawn_server(command: &mut Command, log: PathBuf) -> Result<(Self, Receiver<Vec<u8>>)> {
        let mut process = Self::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()), log)?;
        let stdout = process.child.stdout.take().context("there is no stdout")?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(stdout).split(b'\n');
            lines.try_for_each(|line| sender.send(line.ok()?).ok())
        });
        Ok((process, lines))
    }

    fn start(command: &mut Command, log: PathBuf) -> Result<Self> {
        let stderr = fs_err::File::options().create(true).append(true).open(&log);
        // Ctrl-C must reach only us, or the child's death would look like a finding.
        let child = command.stderr(stderr?.into_file()).process_group(0).spawn();
        let cannot_start = || format!("cannot start {}", command.get_program().display());
        Ok(Self {
            child: child.with_context(cannot_start)?,
            log,
            polls_while_stopped: 0,
        })
    }

    /// Sends a line of JSON. If the child is gone, the end of its stdout says so.
    pub fn send(&mut self, request: &impl Serialize) {
        if let (Some(stdin), Ok(json)) = (&mut self.child.stdin, serde_json::to_string(request)) {
            stdin.write_all(format!("{json}\n").as_bytes()).ok();
        }
    }

    /// Calls `check` at each poll. At the deadline, it kills the child and returns `None`.
    pub fn wait(
        &mut self,
        deadline: Deadline,
        check: impl Fn() -> Result<()>,
    ) -> Result<Option<ExitStatus>> {
        while self.child.try_wait()?.is_none() {
            check()?;
            if deadline.has_passed() {
                self.stop();
                return Ok(None);
            }
            thread::sleep(POLL);
        }
        Ok(Some(self.child.wait()?))
    }

    /// Whether a signal keeps the child stopped. Call it once a poll.
    pub fn is_frozen(&mut self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.polls_while_stopped = match waitid(WaitId::Pid(Pid::from_child(&self.child)), options)
        {
            Ok(Some(state)) if state.stopped() => self.polls_while_stopped + 1,
            _ => 0,
        };
        self.polls_while_stopped >= FROZEN_AFTER_POLLS
    }

    pub fn stop(&mut self) {
        // Both fail only if the child is already gone.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
