// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one night hands to the next, with no commit: the regressions that still stand, and the
//! backlog that has been listed.
//!
//! Tomorrow's baseline has today's regressions, so only this file keeps them red.

use super::Candidate;
use crate::baseline::Signal;
use crate::prelude::*;
use crate::recheck;
use crate::reduce::runs_to_pass;
use crate::target::Runner;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    findings: Vec<Candidate>,
}

#[derive(Default)]
pub struct Memory {
    path: Option<PathBuf>,
    pub bugs: Vec<Candidate>,
}

impl Memory {
    /// A file that is not there yet is an empty memory.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let cannot_use = |path: &Path| format!("cannot use {} as --memory", path.display());
        let bugs = match path.filter(|path| path.exists()) {
            Some(path) => read_bugs(path).with_context(|| cannot_use(path))?,
            None => Vec::new(),
        };
        let path = path.map(Path::to_owned);
        Ok(Self { path, bugs })
    }

    /// Forgets what has been filed or fixed since.
    pub fn refresh(&mut self, suite: &Suite, target: &Target) -> Result<()> {
        self.bugs.retain(|bug| {
            let mut filed = suite.matching(&bug.failure.case, &bug.failure.finding);
            !filed.any(|entry| entry.mutes() && !bug.lookalikes.contains(&entry.name))
        });
        let bugs = self.bugs.iter_mut().map(|bug| {
            let symptom = bug.failure.finding.symptom.clone();
            (symptom, bug)
        });
        recheck::each(target, "remembered finding", bugs.collect(), check)?;
        self.bugs.retain(|bug| bug.failure.failures > 0);
        Ok(())
    }

    pub fn write<'a>(&self, bugs: impl Iterator<Item = &'a Candidate>) -> Result<()> {
        let findings = bugs.filter(|bug| !bug.is(Signal::Harness));
        let (format, findings) = (FORMAT, findings.cloned().collect());
        let json = serde_json::to_vec_pretty(&Stored { format, findings })?;
        let path = self.path.as_ref();
        path.map_or(Ok(()), |path| files::write(path, json))
    }
}

fn read_bugs(path: &Path) -> Result<Vec<Candidate>> {
    let mut stored: Stored = files::read_json(path)?;
    ensure!(stored.format == FORMAT, "it has format {}", stored.format);
    for bug in &mut stored.findings {
        let Failure { case, finding, .. } = &bug.failure;
        let has_rate = (1..=bug.failure.runs).contains(&bug.failure.failures);
        let is_valid = has_rate && finding.step <= case.ops.len();
        ensure!(is_valid, "a finding does not fit its case");
        (bug.is_new, bug.comparison.on_baseline) = (false, None);
        // Changed behaviour is reported once, and the next baseline has it too.
        if bug.is(Signal::Changed) {
            bug.comparison.signal = Signal::Backlog;
        }
    }
    Ok(stored.findings)
}

/// Sets the bug's count of failures to zero if its case now passes.
fn check(runner: &mut Runner, bug: &mut Candidate) -> Result<()> {
    let Failure { case, finding, .. } = &bug.failure;
    // A new message is no fix, but another kind of failure is another bug.
    let counts = |seen: &Finding| {
        seen.kind == Kind::HarnessFault || (seen.kind, seen.step) == (finding.kind, finding.step)
    };
    match runner.reproduce_if(case, runs_to_pass(bug.failure.rate()), counts)? {
        // This build cannot run the case, so nothing is known.
        Some(seen) if seen.finding.kind == Kind::HarnessFault => {}
        Some(seen) => bug.failure.finding = seen.finding,
        None => bug.failure.failures = 0,
    }
    if bug.failure.failures == 0 && bug.is(Signal::Regression) {
        note(format!("  fixed: {}", bug.failure.title()));
    }
    Ok(())
}
