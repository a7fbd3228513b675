// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs cases in a serving target process, and turns that process's death into a finding.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::Case;
use lance_fuzz_model::finding::{Check, Finding, Kind, Mismatch};
use lance_fuzz_model::handover::Handover;
use lance_fuzz_model::knobs::Knobs;
use lance_fuzz_model::protocol::{Build, Event, Request, SERVE_VAR};
use lance_fuzz_model::symptom::Symptom;
use tempfile::TempDir;

use super::{Process, Target, death};
use crate::clock::{Deadline, POLL};

const START_TIME: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Outcome {
    Passed,
    Failed(Box<Finding>),
    /// The deadline came first, or a signal did.
    Stopped,
}

/// Runs one case after another in the same process, for as long as that survives.
pub struct Server<'a> {
    target: &'a Target,
    session: Option<Session>,
    /// Those of the session's cases, since Lance reads them once in a process.
    knobs: Knobs,
    /// Set if an older release has run the first ops of the next case.
    pub handover: Option<Handover>,
}

impl<'a> Server<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            session: None,
            knobs: Knobs::new(),
            handover: None,
        }
    }

    pub fn run(&mut self, case: &Case, deadline: Deadline) -> Result<Outcome> {
        if deadline.has_passed() {
            return Ok(Outcome::Stopped);
        }
        let knobs = &case.settings.knobs;
        let session = match self.session.take().filter(|_| self.knobs == *knobs) {
            Some(session) => Some(session),
            None => Session::start(self.target)?.map(|(session, _)| session),
        };
        let Some(mut session) = session else {
            return Ok(Outcome::Stopped);
        };
        self.knobs.clone_from(knobs);
        session.send(case, self.handover.take())?;
        let outcome = session.follow(case, deadline, self.target.backstop())?;
        if matches!(outcome, Outcome::Failed(_)) {
            self.target.ensure_room_in(self.target.scratch.path())?;
        }
        let is_spent = match &outcome {
            Outcome::Passed => false,
            Outcome::Failed(finding) => {
                finding.check == Check::Survival
                    || matches!(finding.kind, Kind::Hang | Kind::Memory)
                    || finding.kind == Kind::HarnessFault && !finding.is_unsupported()
            }
            Outcome::Stopped => true,
        };
        self.session = (!is_spent).then_some(session);
        Ok(outcome)
    }
}

pub fn handshake(target: &Target) -> Result<Build> {
    let (_, build) = Session::start(target)?.context("interrupted")?;
    Ok(build)
}

enum Heard {
    Event(Box<Event>),
    End,
    Silence,
    /// Someone has stopped the process.
    Frozen,
    Stopped,
}

struct Session {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    requests: ChildStdin,
    events: Receiver<Event>,
    log: PathBuf,
    _folder: TempDir,
}

impl Session {
    /// `None` if a signal came first.
    fn start(target: &Target) -> Result<Option<(Self, Build)>> {
        let mut session = Self::spawn(target)?;
        let path = target.path.display();
        match session.listen(Deadline::NEVER, START_TIME) {
            Heard::Event(event) => match *event {
                Event::Ready(build) => Ok(Some((session, build))),
                other => bail!("the target {path} began with {other:?}"),
            },
            Heard::Stopped => Ok(None),
            Heard::Silence | Heard::Frozen => bail!("the target {path} does not answer"),
            Heard::End => {
                let words = death::last_words(session.process.0.wait()?, &session.log);
                bail!("the target {path} ended before it was ready: {words}")
            }
        }
    }

    fn spawn(target: &Target) -> Result<Self> {
        let folder = target.scratch.subfolder()?;
        let log = folder.path().join("stderr.log");
        let mut command = target.command(folder.path());
        command
            .env(SERVE_VAR, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).context("cannot write a temporary file")?);
        let mut process = target.spawn(&mut command)?;
        let requests = process.0.stdin.take().context("the target has no stdin")?;
        let stdout = process
            .0
            .stdout
            .take()
            .context("the target has no stdout")?;
        let (sender, events) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
            // A line that is no event is a stray print from a library.
            lines
                .filter_map(|line| serde_json::from_slice(&line).ok())
                .try_for_each(|event| sender.send(event).ok())
        });
        Ok(Self {
            process,
            requests,
            events,
            log,
            _folder: folder,
        })
    }

    /// Patience is counted in polls, so that the time for which this command is suspended is not.
    fn listen(&mut self, deadline: Deadline, patience: Duration) -> Heard {
        for _ in 0..patience.as_millis() / POLL.as_millis() {
            match self.events.recv_timeout(POLL) {
                Ok(event) => return Heard::Event(Box::new(event)),
                Err(RecvTimeoutError::Disconnected) => return Heard::End,
                Err(_) if deadline.has_passed() => return Heard::Stopped,
                Err(_) if self.process.is_frozen() => return Heard::Frozen,
                Err(_) => {}
            }
        }
        Heard::Silence
    }

    fn send(&mut self, case: &Case, handover: Option<Handover>) -> Result<()> {
        let mut request = serde_json::to_vec(&Request {
            case: case.to_text(),
            handover,
        })?;
        request.push(b'\n');
        // If the process is gone, the end of its events says so.
        self.requests.write_all(&request).ok();
        Ok(())
    }

    fn follow(&mut self, case: &Case, deadline: Deadline, patience: Duration) -> Result<Outcome> {
        let mut step = None;
        let mismatch = loop {
            match self.listen(deadline, patience) {
                Heard::Event(event) => match *event {
                    Event::Step(next) => step = Some(next),
                    Event::Done { finding, .. } => {
                        let finding = finding.map(|found| death::blame_the_disk(*found, case));
                        return Ok(finding
                            .map(Box::new)
                            .map_or(Outcome::Passed, Outcome::Failed));
                    }
                    Event::Ready(_) => bail!("the target said twice that it is ready"),
                },
                Heard::Stopped => return Ok(Outcome::Stopped),
                Heard::Silence => {
                    let actual = format!("no answer in {} s", patience.as_secs());
                    break Mismatch::new(Check::Deadline, Symptom::Hang, "an answer", actual);
                }
                Heard::Frozen => break Mismatch::harness(death::FROZEN),
                Heard::End => break self.cause_of_death(step.is_some())?,
            }
        };
        let finding = mismatch.in_step(case, step.unwrap_or_default());
        Ok(Outcome::Failed(Box::new(finding)))
    }

    fn cause_of_death(&mut self, has_called_lance: bool) -> Result<Mismatch> {
        let status = self.process.0.wait()?;
        if has_called_lance {
            return Ok(death::mismatch(status, &self.log));
        }
        // Such as an older build, which cannot read a case with a new op.
        let words = death::last_words(status, &self.log);
        let cause = format!("the target ended before the first step of a case: {words}");
        Ok(Mismatch::harness(cause))
    }
}
