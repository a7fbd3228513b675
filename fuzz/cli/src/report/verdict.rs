// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a summary comes to: its exit status, and the one sentence that leads each report.

use super::{Reported, State, Summary};
use crate::baseline::Signal;
use crate::commands::HARNESS_FAILED;
use crate::console::counted;
use crate::prelude::*;

impl Summary {
    fn count(&self, signal: Signal, is_counted: impl Fn(&Reported) -> bool) -> usize {
        let entries = self.findings.iter().filter(|entry| entry.bug.is(signal));
        entries.filter(|entry| is_counted(entry)).count()
    }

    fn new_backlog(&self) -> usize {
        let is_new = |entry: &Reported| entry.bug.is_new && entry.state == State::Confirmed;
        self.count(Signal::Backlog, is_new)
    }

    fn untriaged(&self) -> usize {
        let findings = self.findings.iter();
        let waiting = findings.filter(|entry| entry.state == State::Untriaged);
        waiting.map(|entry| entry.artifacts as usize).sum()
    }

    /// Whether Lance is to blame for something. An error says that the work was not done.
    pub fn is_red(&self) -> Result<bool> {
        if self.count(Signal::Regression, |_| true) > 0 {
            return Ok(true);
        }
        ensure!(self.run.problems.is_empty(), self.run.problems.join("\n"));
        ensure!(!self.run.was_interrupted, "interrupted");
        if self.baseline.is_none() && self.new_backlog() > 0 {
            return Ok(true);
        }
        ensure!(self.run.stats.harness_faults == 0, HARNESS_FAILED);
        if self.untriaged() > 0 {
            let left = counted(self.untriaged(), "finding");
            bail!("triage ran out of time with {left} left, which the next run or triage takes up");
        }
        Ok(false)
    }

    pub fn sentence(&self) -> Result<String> {
        let fields = context! {
            run => self,
            regressions => self.count(Signal::Regression, |_| true),
            backlog => self.new_backlog(),
            untriaged => self.untriaged(),
            is_finished => self.is_red().is_ok(),
        };
        Ok(render("verdict.txt", fields)?.trim_end().to_owned())
    }
}
