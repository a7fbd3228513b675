// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The Python process that has the wheel, and the watch on its time, memory and panics.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lance_fuzz_export::python::interactive;
use lance_fuzz_model::deadline::{TICK, charged};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::knobs::{KNOWN, Knobs};
use lance_fuzz_model::symptom::{Site, Symptom};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::Wheel;
use super::exception::Exception;
use crate::releases::older::PROGRAMS;
use crate::target::{Process, death};

const PRELUDE: &str = "prelude.py";
const EXECUTOR: &str = "executor.py";
const LOG: &str = "stderr.log";
/// As in the target, so that a case does the same on every machine.
const ENVIRONMENT: [(&str, &str); 6] = [
    ("LANCE_CPU_THREADS", "2"),
    ("RAYON_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MALLOC_ARENA_MAX", "1"),
    ("RUST_BACKTRACE", "0"),
    ("LANCE_LOG", "error"),
];
/// A request may wait for ever on a task that has panicked.
const PANIC_PATIENCE: Duration = Duration::from_millis(500);
const TIME_FOR_A_CELL: Duration = Duration::from_micros(50);
const START_TIME: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Reply {
    failure: Option<Exception>,
    answer: Value,
    peak_mib: u64,
    cpu_seconds: f64,
}

/// Why a piece of code did not run to its end.
pub enum Failure {
    Raised(Box<Exception>),
    /// A panic, a hang, too much memory or a death.
    Found(Mismatch),
}

impl Failure {
    pub fn words(&self) -> String {
        match self {
            Self::Raised(raised) => format!("{}: {}", raised.exception, raised.message),
            Self::Found(mismatch) => mismatch.actual.to_string(),
        }
    }
}

pub struct Interpreter {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    requests: ChildStdin,
    replies: Receiver<String>,
    log: File,
    folder: TempDir,
    deadline: Duration,
    most_mib: u64,
    /// What the current step has used of its deadline.
    elapsed: Duration,
    grace: Duration,
    pub knobs: Knobs,
    pub is_alive: bool,
    pub peak_mib: u64,
    pub cpu_seconds: f64,
}

impl Interpreter {
    /// Lance reads its knobs once, so all cases of a process have the same.
    pub fn start(wheel: &Wheel, knobs: &Knobs) -> Result<Self> {
        let folder = TempDir::with_prefix("pylance-").context("cannot write a temporary file")?;
        let (prelude, log) = (interactive::prelude(), folder.path().join(LOG));
        let own = [
            (EXECUTOR, include_str!("executor.py")),
            (PRELUDE, &prelude),
            (LOG, ""),
        ];
        for (name, text) in PROGRAMS.into_iter().chain(own) {
            fs::write(folder.path().join(name), text).context("cannot write a temporary file")?;
        }
        let mut command = Command::new(&wheel.python);
        for (name, _) in KNOWN {
            command.env_remove(name);
        }
        command
            .args(["-E", "-s", EXECUTOR, PRELUDE])
            .current_dir(folder.path())
            .env("TMPDIR", folder.path())
            .env_remove("LANCE_LOG_FILE")
            .envs(ENVIRONMENT)
            .envs(knobs)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::options().append(true).open(&log)?);
        die_with_parent(&mut command);
        let cannot_run = || format!("cannot run {}", wheel.python.display());
        let mut process = Process::new(command.spawn().with_context(cannot_run)?);
        let requests = process.0.stdin.take().context("Python has no stdin")?;
        let stdout = process.0.stdout.take().context("Python has no stdout")?;
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line).ok())
        });
        let mut python = Self {
            process,
            requests,
            replies,
            log: File::options().read(true).write(true).open(&log)?,
            folder,
            deadline: START_TIME,
            most_mib: u64::MAX,
            elapsed: Duration::ZERO,
            grace: Duration::ZERO,
            knobs: knobs.clone(),
            is_alive: true,
            peak_mib: 0,
            cpu_seconds: 0.0,
        };
        let release = wheel.release.to_string();
        let version = python.run("answer = lance.__version__");
        let version = version
            .map_err(|failure| anyhow!("cannot import pylance {release}: {}", failure.words()))?;
        let path = wheel.python.display();
        ensure!(
            version == *release,
            "{path} has pylance {version}, not {release}"
        );
        (python.deadline, python.most_mib) = (wheel.deadline, wheel.most_mib);
        Ok(python)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Whether another case can run here, with no risk that it is blamed for memory that earlier ones left.
    pub fn is_fit(&self) -> bool {
        self.is_alive && self.peak_mib <= self.most_mib / 3
    }

    /// The step may take longer than the deadline by what Python needs to compare so many cells.
    pub fn begin_step(&mut self, cells: usize) {
        (self.elapsed, self.grace) = (Duration::ZERO, TIME_FOR_A_CELL.mul_f64(cells as f64));
    }

    /// Returns what the code has bound to `answer`, if anything.
    pub fn run(&mut self, code: &str) -> Result<Value, Failure> {
        self.exchange(Some(code))
    }

    /// Drops the case's variables. What happens meanwhile belongs to no step.
    pub fn end_case(&mut self) {
        self.begin_step(0);
        let is_clean = self.is_alive && self.exchange(None).is_ok();
        self.is_alive = is_clean && self.log.set_len(0).and(self.log.rewind()).is_ok();
    }

    fn exchange(&mut self, code: Option<&str>) -> Result<Value, Failure> {
        let line = format!("{}\n", Value::from(code));
        // If the process is gone, the end of its replies says so.
        self.requests.write_all(line.as_bytes()).ok();
        let reply = self.wait().map_err(|mismatch| {
            self.process.stop();
            self.is_alive = false;
            Failure::Found(mismatch)
        })?;
        (self.peak_mib, self.cpu_seconds) = (reply.peak_mib, reply.cpu_seconds);
        // A panic on any thread outranks the result, as in the driver.
        if let Some(panic) = self.new_panic() {
            // Its echoes in other tasks must not be blamed on the next piece of code.
            thread::sleep(TICK);
            self.new_panic();
            return Err(Failure::Found(panic));
        }
        match reply.failure {
            Some(exception) => Err(Failure::Raised(exception.into())),
            None => Ok(reply.answer),
        }
    }

    fn wait(&mut self) -> Result<Reply, Mismatch> {
        let (mut cpu, mut panic) = (None, None);
        loop {
            match self.replies.recv_timeout(TICK) {
                Ok(line) => {
                    let reply: Reply = serde_json::from_str(&line).map_err(Mismatch::harness)?;
                    self.within_memory(reply.peak_mib)?;
                    return panic.map_or(Ok(reply), |(panic, _)| Err(panic));
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.process.is_frozen() {
                return Err(Mismatch::harness("a signal has stopped the Python process"));
            }
            let usage = Usage::of(self.process.0.id()).unwrap_or_default();
            self.within_memory(usage.resident_mib)?;
            self.elapsed += charged(
                usage
                    .cpu
                    .saturating_sub(cpu.replace(usage.cpu).unwrap_or(usage.cpu)),
            );
            panic = panic.or_else(|| Some((self.new_panic()?, self.elapsed)));
            match panic {
                Some((panic, since)) if self.elapsed > since + PANIC_PATIENCE => return Err(panic),
                None if self.elapsed > self.deadline + self.grace => {
                    let expected = format!("an end within {} s", self.deadline.as_secs_f64());
                    return Err(Mismatch::new(
                        Check::Deadline,
                        Symptom::Hang,
                        expected,
                        "none",
                    ));
                }
                _ => {}
            }
        }
    }

    fn within_memory(&self, mib: u64) -> Result<(), Mismatch> {
        let most = self.most_mib;
        match mib <= most {
            true => Ok(()),
            false => Err(Mismatch::new(
                Check::Survival,
                Symptom::Memory,
                format!("at most {most} MiB"),
                format!("{mib} MiB"),
            )),
        }
    }

    fn cause_of_death(&mut self) -> Mismatch {
        let log = self.folder().join(LOG);
        match self.process.0.wait() {
            // Only the executor's own exception ends Python with this status.
            Ok(status) if status.code() == Some(1) => {
                Mismatch::harness(death::last_words(status, &log))
            }
            Ok(status) => death::mismatch(status, &log),
            Err(error) => Mismatch::harness(error),
        }
    }

    /// The first panic in what has been logged since the last call.
    fn new_panic(&mut self) -> Option<Mismatch> {
        let mut bytes = Vec::new();
        self.log.read_to_end(&mut bytes).ok()?;
        first_panic(&String::from_utf8_lossy(&bytes))
    }
}

/// Rust's own hook prints `thread 'name' panicked at FILE:LINE:COLUMN:`, and then the message.
fn first_panic(log: &str) -> Option<Mismatch> {
    let mut lines = log.lines();
    let place = lines
        .find_map(|line| line.strip_prefix("thread '")?.split_once(" panicked at "))?
        .1;
    let mut parts = place.split(':');
    let (file, line) = (parts.next()?, parts.next()?);
    let is_message = |line: &&str| !line.is_empty() && !line.starts_with("note: run with");
    let message = lines.take_while(is_message).collect::<Vec<_>>().join("\n");
    let site = Site::new(file, &message);
    let place = format!("{}:{line}", site.file);
    Some(Mismatch::new(Check::NoPanic, Symptom::Panic(site), "no panic", message).at(place))
}

#[derive(Default)]
struct Usage {
    cpu: Duration,
    resident_mib: u64,
}

impl Usage {
    /// Without `/proc` a step is charged all its ticks, and its memory is known only once it ends.
    fn of(process: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        // The manual counts from 1, and the first two come before the bracket.
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        // SAFETY: `sysconf` has no preconditions.
        let [hertz, page] = [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE]
            .map(|name| unsafe { libc::sysconf(name) } as u64);
        Some(Self {
            cpu: Duration::from_millis((field(14)? + field(15)?) * 1000 / hertz),
            resident_mib: (field(24)? * page) >> 20,
        })
    }
}

/// The executor also watches its parent, but cannot while Lance holds Python's lock.
fn die_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which is safe between `fork` and `exec`.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
}
