// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs cases in a serving target process, and turns that process's death into a finding.

use std::sync::mpsc::{Receiver, RecvTimeoutError};

use lance_fuzz_model::base::env::Env;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_protocol::{Build, Event, Request, SERVE_VAR};
use tempfile::TempDir;

use super::Target;
use crate::clock::{POLL, Stopped};
use crate::prelude::*;
use crate::process::{Process, death};

const LOG: &str = "log";
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Its methods fail with [`Stopped`] at the deadline.
pub struct Runner {
    target: Target,
    deadline: Deadline,
    reuses_process: bool,
    /// With the variables that its cases set, since Lance reads those once in a process.
    idle: Option<(Server, Env)>,
    /// What the next run is asked for, besides its case.
    pub request: Request,
    /// What the last run took, unless its process died.
    pub cpu_seconds: f64,
    /// If set, it gets what each run's process has written to stderr so far.
    pub log: Option<String>,
}

impl Target {
    /// A runner that starts a new process for each run.
    pub fn fresh(&self, deadline: Deadline) -> Runner {
        Runner {
            target: self.clone(),
            deadline,
            reuses_process: false,
            idle: None,
            request: Request::default(),
            cpu_seconds: 0.0,
            log: None,
        }
    }

    /// A runner that keeps its process for as long as that survives, which is far faster.
    pub fn reused(&self, deadline: Deadline) -> Runner {
        let mut runner = self.fresh(deadline);
        runner.reuses_process = true;
        runner
    }
}

impl Runner {
    /// `None` if the case passes.
    pub fn run(&mut self, case: &Case) -> Result<Option<Finding>> {
        ensure!(!self.deadline.has_passed(), Stopped);
        let variables = &case.settings.env;
        let mut server = match self.idle.take().filter(|(_, old)| old == variables) {
            Some((server, _)) => server,
            None => Server::start(&self.target)?.0,
        };
        let is_on_s3 = case.settings.storage == Storage::S3;
        server.process.send(&Request {
            case: case.to_text(),
            s3_port: is_on_s3.then(|| self.target.s3_port()).transpose()?,
            ..std::mem::take(&mut self.request)
        });
        let cpu_before = server.cpu_seconds;
        let finding = server.follow(case, self.deadline, self.target.step_timeout())?;
        self.cpu_seconds = server.cpu_seconds - cpu_before;
        if let Some(log) = &mut self.log {
            *log = String::from_utf8_lossy(&fs_err::read(server.folder.path().join(LOG))?).into();
        }
        if finding.is_some() {
            self.target.ensure_room()?;
        }
        let is_fatal = finding.as_ref().is_some_and(|finding| {
            finding.check == Check::Survival
                || matches!(finding.kind, Kind::Hang | Kind::Memory)
                || finding.kind == Kind::HarnessFault && !finding.is_unsupported()
        });
        self.idle = (self.reuses_process && !is_fatal).then(|| (server, variables.clone()));
        Ok(finding)
    }

    /// Runs a case up to `max_runs` times, until it fails.
    pub fn reproduce(&mut self, case: &Case, max_runs: u32) -> Result<Option<Failure>> {
        self.reproduce_if(case, max_runs, |_| true)
    }

    /// The same, where only a finding that `counts` is a failure.
    pub fn reproduce_if(
        &mut self,
        case: &Case,
        max_runs: u32,
        counts: impl Fn(&Finding) -> bool,
    ) -> Result<Option<Failure>> {
        for runs in 1..=max_runs {
            if let Some(finding) = self.run(case)?.filter(&counts) {
                return Ok(Some(Failure::new(case, finding, runs)));
            }
        }
        Ok(None)
    }
}

pub fn handshake(target: &Target) -> Result<Build> {
    Ok(Server::start(target)?.1)
}

struct Server {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    lines: Receiver<Vec<u8>>,
    cpu_seconds: f64,
    folder: TempDir,
}

impl Server {
    fn start(target: &Target) -> Result<(Self, Build)> {
        let folder = target.scratch.subfolder()?;
        let (mut command, log) = (target.command(folder.path()), folder.path().join(LOG));
        let (process, lines) = Process::spawn_server(command.env(SERVE_VAR, "1"), log)?;
        let mut server = Self {
            process,
            lines,
            cpu_seconds: 0.0,
            folder,
        };
        let path = target.path.display();
        match server.next_event(Deadline::NEVER, START_TIMEOUT)? {
            Ok(Event::Ready(build)) => Ok((server, build)),
            Ok(other) => bail!("the target {path} began with {other:?}"),
            Err(mismatch) => bail!("the target {path} did not start: {}", mismatch.actual),
        }
    }

    /// Gives a mismatch if the process dies or stalls. The timeout is counted in polls, so that it
    /// leaves out any time for which this command is suspended.
    fn next_event(&mut self, end: Deadline, timeout: Duration) -> Result<Result<Event, Mismatch>> {
        for _ in 0..timeout.as_millis() / POLL.as_millis() {
            match self.lines.recv_timeout(POLL) {
                // A line that is no event is a stray print from a library.
                Ok(line) if let Ok(event) = serde_json::from_slice(&line) => return Ok(Ok(event)),
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(Err(self.process.cause_of_death()));
                }
                Err(_) if end.has_passed() => bail!(Stopped),
                Err(_) if self.process.is_frozen() => {
                    let cause = "a target process was stopped from outside, and not continued";
                    return Ok(Err(Mismatch::harness(cause)));
                }
                Err(_) => {}
            }
        }
        let actual = format!("no answer in {} s", timeout.as_secs());
        let hang = Mismatch::new(Check::Deadline, Symptom::Hang, "an answer", actual);
        Ok(Err(hang))
    }

    fn follow(&mut self, case: &Case, end: Deadline, timeout: Duration) -> Result<Option<Finding>> {
        let mut step = None;
        let mismatch = loop {
            match self.next_event(end, timeout)? {
                Ok(Event::Step(next)) => step = Some(next),
                Ok(Event::Done { finding, stats }) => {
                    self.cpu_seconds = stats.cpu_seconds;
                    return Ok(finding.map(|finding| death::unless_disk_is_full(*finding, case)));
                }
                Ok(Event::Ready(_)) => bail!("the target said twice that it is ready"),
                // Lance was never called. An older build ends so if the case has a new op.
                Err(death) if step.is_none() && death.check == Check::Survival => {
                    let cause = "the target ended before the first step of a case";
                    break Mismatch::harness(format!("{cause}: {}", death.actual));
                }
                Err(mismatch) => break mismatch,
            }
        };
        Ok(Some(mismatch.in_step(case, step.unwrap_or_default())))
    }
}
