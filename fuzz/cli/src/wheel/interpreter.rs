// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The Python process that has the wheel, and the watch on its time, memory and panics.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;

use lance_fuzz_export::python::interactive;
use lance_fuzz_model::base::env::Env;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::symptom::Site;
use lance_fuzz_protocol::deadline::{TICK, charged};
use serde_json::Value;
use tempfile::TempDir;

use super::Wheel;
use super::exception::Exception;
use crate::prelude::*;
use crate::process::Process;

/// A request may wait for ever on a task that has panicked.
const TIME_AFTER_PANIC: Duration = Duration::from_millis(500);
const TIME_PER_CELL: Duration = Duration::from_micros(50);
const START_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Reply {
    failure: Option<Exception>,
    answer: Value,
    peak_mib: u64,
    cpu_seconds: f64,
}

/// Why a piece of code did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum CodeError {
    #[error("{}: {}", .0.class, .0.message)]
    Raised(Box<Exception>),
    /// A panic, a hang, too much memory or a death.
    #[error("{}", .0.actual)]
    Found(Mismatch),
}

pub struct Interpreter {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    replies: Receiver<Vec<u8>>,
    log: File,
    pub folder: TempDir,
    deadline: Duration,
    max_mib: u64,
    /// What the current step has left of its deadline.
    time_left: Duration,
    variables: Env,
    pub is_alive: bool,
    pub peak_mib: u64,
    pub cpu_seconds: f64,
}

impl Interpreter {
    /// Lance reads its environment variables once, so all cases of a process set the same.
    pub fn start(wheel: &Wheel, variables: &Env) -> Result<Self> {
        let folder = TempDir::with_prefix("pylance-")?;
        let (prelude, log) = (interactive::prelude(), folder.path().join("log"));
        let wheel_python = &wheel.python;
        let mut command = wheel_python.command(folder.path(), "executor.py", &prelude)?;
        command.env("LANCE_LOG", "error").envs(variables);
        let (process, replies) = Process::spawn_server(&mut command, log.clone())?;
        let mut python = Self {
            process,
            replies,
            log: File::options().read(true).write(true).open(log)?,
            folder,
            deadline: wheel.deadline,
            max_mib: u64::MAX,
            time_left: START_TIMEOUT,
            variables: variables.clone(),
            is_alive: true,
            peak_mib: 0,
            cpu_seconds: 0.0,
        };
        let release = wheel_python.release.to_string();
        let found = python.run(Some("answer = lance.__version__"));
        let found = found.with_context(|| format!("cannot import pylance {release}"))?;
        ensure!(found == *release, "pylance is {found}, not {release}");
        python.max_mib = wheel.max_mib;
        Ok(python)
    }

    /// Whether another case can run here, and not be blamed for memory that earlier ones left.
    pub fn suits(&self, variables: &Env) -> bool {
        self.is_alive && self.peak_mib <= self.max_mib / 3 && self.variables == *variables
    }

    /// The step may take longer than the deadline by what Python needs to compare so many cells.
    pub fn begin_step(&mut self, cells: usize) {
        self.time_left = self.deadline + TIME_PER_CELL.mul_f64(cells as f64);
    }

    /// Drops the case's variables. What happens meanwhile belongs to no step.
    pub fn end_case(&mut self) {
        self.begin_step(0);
        let is_clean = self.is_alive && self.run(None).is_ok();
        self.is_alive = is_clean && self.log.set_len(0).and(self.log.rewind()).is_ok();
    }

    /// Returns what the code has bound to `answer`, if anything. `None` ends the case.
    pub fn run(&mut self, code: Option<&str>) -> Result<Value, CodeError> {
        self.process.send(&code);
        let reply = self.wait().map_err(|mismatch| {
            self.process.stop();
            self.is_alive = false;
            CodeError::Found(mismatch)
        })?;
        (self.peak_mib, self.cpu_seconds) = (reply.peak_mib, reply.cpu_seconds);
        // A panic on any thread outranks the result, as in the driver.
        if let Some(panic) = self.new_panic() {
            // The panics that it causes in other tasks must not be blamed on the next piece of code.
            thread::sleep(TICK);
            self.new_panic();
            return Err(CodeError::Found(panic));
        }
        match reply.failure {
            Some(exception) => Err(CodeError::Raised(exception.into())),
            None => Ok(reply.answer),
        }
    }

    fn wait(&mut self) -> Result<Reply, Mismatch> {
        let (mut last_cpu, mut panic) = (None, None);
        loop {
            match self.replies.recv_timeout(TICK) {
                Ok(line) => {
                    let reply: Reply = serde_json::from_slice(&line).map_err(Mismatch::harness)?;
                    self.check_memory(reply.peak_mib)?;
                    return panic.map_or(Ok(reply), Err);
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
                Err(_) if self.process.is_frozen() => {
                    return Err(Mismatch::harness("a signal has stopped the Python process"));
                }
                Err(_) => {}
            }
            let (cpu, mib) = cpu_and_resident_mib(self.process.child.id()).unwrap_or_default();
            self.check_memory(mib)?;
            let used = charged(cpu.saturating_sub(last_cpu.replace(cpu).unwrap_or(cpu)));
            self.time_left = self.time_left.saturating_sub(used);
            if panic.is_none()
                && let Some(first) = self.new_panic()
            {
                (panic, self.time_left) = (Some(first), TIME_AFTER_PANIC);
            }
            if self.time_left.is_zero() {
                let expected = format!("an end within {} s", self.deadline.as_secs_f64());
                let hang = Mismatch::new(Check::Deadline, Symptom::Hang, expected, "none");
                return Err(panic.unwrap_or(hang));
            }
        }
    }

    fn check_memory(&self, mib: u64) -> Result<(), Mismatch> {
        if mib <= self.max_mib {
            return Ok(());
        }
        let (limit, used) = (
            format!("at most {} MiB", self.max_mib),
            format!("{mib} MiB"),
        );
        Err(Mismatch::new(Check::Survival, Symptom::Memory, limit, used))
    }

    fn cause_of_death(&mut self) -> Mismatch {
        let cause = self.process.cause_of_death();
        match self.process.child.wait() {
            // Only an exception in the executor itself ends Python with this status.
            Ok(status) if status.code() == Some(1) => Mismatch::harness(cause.actual),
            _ => cause,
        }
    }

    /// The first panic in what has been logged since the last call. Rust's own hook prints
    /// `thread 'name' panicked at FILE:LINE:COLUMN:`, and then the message.
    fn new_panic(&mut self) -> Option<Mismatch> {
        let mut bytes = Vec::new();
        self.log.read_to_end(&mut bytes).ok()?;
        let log = String::from_utf8_lossy(&bytes);
        let mut lines = log.lines();
        let (_, place) =
            lines.find_map(|line| line.strip_prefix("thread '")?.split_once(" panicked at "))?;
        let (file, line) = place.split(':').next_tuple()?;
        let is_message = |line: &&str| !line.is_empty() && !line.starts_with("note: run with");
        let message = lines.take_while(is_message).join("\n");
        let site = Site::new(file, &message);
        let place = format!("{}:{line}", site.file);
        Some(Mismatch::new(Check::NoPanic, Symptom::Panic(site), "no panic", message).at(place))
    }
}

/// Without `/proc` a step is charged all its ticks, and its memory is known only once it ends.
fn cpu_and_resident_mib(process: u32) -> Option<(Duration, u64)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields = stat.rsplit_once(") ")?.1.split(' ').collect_vec();
    // proc(5) counts from 1, and the first two fields come before the bracket.
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    // SAFETY: `sysconf` has no preconditions.
    let sysconf = |name| unsafe { libc::sysconf(name) } as u64;
    let cpu = Duration::from_millis((field(14)? + field(15)?) * 1000 / sysconf(libc::_SC_CLK_TCK));
    Some((cpu, (field(24)? * sysconf(libc::_SC_PAGESIZE)) >> 20))
}
