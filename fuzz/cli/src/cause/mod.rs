// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What can be learnt about the cause of a shrunk failure: the step to blame, the functions to
//! suspect, and the filed bug that it is most like.
//!
//! The constants here were tuned with `score --half tuning`. `docs/triage.md` has the reasons.

mod background;
mod blame;

mod spectrum;
mod suspects;

use std::sync::OnceLock;

use self::background::Background;
pub use self::blame::Blame;
pub use self::suspects::Suspects;
use crate::clock::unless_stopped;
use crate::prelude::*;
use crate::target::lines::Lines;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    pub blame: Option<Blame>,
    /// Empty for a wheel, for a process that dies, and when time has run out.
    pub suspects: Suspects,
    /// An open bug whose case executes the suspected lines. It is a hint, and mutes nothing.
    pub resembles: Option<String>,
}

impl Cause {
    pub fn blamed_step(&self, finding: &Finding) -> usize {
        self.blame.as_ref().map_or(finding.step, |blame| blame.step)
    }
}

/// Reads the target's lines and runs the suite when it is first asked.
pub struct Locator {
    target: Target,
    suite: Suite,
    loaded: OnceLock<Option<(Lines, Background)>>,
}

impl Locator {
    pub fn new(target: &Target, suite: &Suite) -> Self {
        Self {
            target: target.clone(),
            suite: suite.clone(),
            loaded: OnceLock::new(),
        }
    }

    /// Gives what it has learnt by `end`. `target` is this locator's, perhaps with other variables.
    pub fn cause(
        &self,
        target: &Target,
        failure: &Failure,
        baseline: Option<&Target>,
        end: Deadline,
    ) -> Result<Cause> {
        let mut cause = Cause::default();
        if failure.finding.kind == Kind::HarnessFault {
            return Ok(cause);
        }
        cause.blame = unless_stopped(Blame::find(failure, target, baseline, end))?.flatten();
        if let Some((lines, background)) = self.load(end) {
            let weighted = spectrum::suspicion(lines, background, target, failure, end)?;
            cause.suspects = Suspects::of(lines, &weighted);
            cause.resembles = background.likest(&weighted, &failure.finding.symptom);
        }
        Ok(cause)
    }

    /// A finding is still reported where no suspects can be had.
    pub fn load(&self, end: Deadline) -> Option<&(Lines, Background)> {
        let load = || -> Result<_> {
            let lines = Lines::of(&self.target)?;
            let background = Background::of(&lines, &self.target, &self.suite, end)?;
            Ok((lines, background))
        };
        if home::WHEEL.get().is_some() || end.has_passed() {
            return None;
        }
        let warn = |error| note(format!("warning: there will be no suspects: {error:#}"));
        self.loaded
            .get_or_init(|| load().map_err(warn).ok())
            .as_ref()
    }
}
