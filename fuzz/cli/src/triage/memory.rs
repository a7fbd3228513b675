// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one night hands to the next, with no commit: the regressions that still stand, and the
//! backlog that has been listed.
//!
//! Tomorrow's baseline has today's regressions, so only this file keeps them red.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lance_fuzz_model::bug::Signature;
use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::text;
use lance_fuzz_model::trigger::Trace;
use serde::{Deserialize, Serialize};

use super::group::{Group, Judged};
use crate::baseline::{Commits, Signal};
use crate::console::{counted, note};
use crate::files;
use crate::recheck::{self, Recheck};
use crate::reduce::Failure;
use crate::suite::{self, Suite};
use crate::target::Target;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    findings: Vec<Remembered>,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    signal: Signal,
    commits: Option<Commits>,
    lookalikes: Vec<String>,
    hidden_by: Option<String>,
    case: String,
    finding: Finding,
    failures: u32,
    runs: u32,
    is_shrunk: bool,
    is_minimal: bool,
}

impl Remembered {
    fn of(group: &Group) -> Self {
        let Judged { failure, .. } = &group.judged;
        Self {
            signal: match group.judged.signal {
                // The notice is given once, and the next baseline refuses too.
                Signal::Changed => Signal::Backlog,
                signal => signal,
            },
            commits: group.judged.commits.clone(),
            lookalikes: group.lookalikes.clone(),
            hidden_by: group.judged.hidden_by.clone(),
            case: failure.case.to_text(),
            finding: failure.finding.clone(),
            failures: failure.failures,
            runs: failure.runs,
            is_shrunk: group.signature.is_some(),
            is_minimal: failure.is_minimal,
        }
    }

    fn into_group(self) -> Result<Group> {
        let case = text::parse(self.case.as_bytes()).map_err(|error| anyhow!("{error}"))?;
        ensure!(
            self.finding.step <= case.ops.len() && (1..=self.runs).contains(&self.failures),
            "a finding does not fit its case"
        );
        Ok(Group {
            signature: self.is_shrunk.then(|| Signature::of(&case, &self.finding)),
            judged: Judged {
                failure: Failure {
                    failures: self.failures,
                    is_minimal: self.is_minimal,
                    ..Failure::new(case, self.finding, self.runs)
                },
                signal: self.signal,
                on_baseline: None,
                commits: self.commits,
                hidden_by: self.hidden_by,
            },
            is_new: false,
            lookalikes: self.lookalikes,
        })
    }
}

#[derive(Default)]
pub struct Memory {
    path: Option<PathBuf>,
    pub groups: Vec<Group>,
}

impl Memory {
    /// A file that is not there yet is an empty memory.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let mut memory = Self {
            path: path.map(Path::to_owned),
            groups: Vec::new(),
        };
        if let Some(path) = path.filter(|path| path.exists()) {
            memory.groups = groups_in(path)
                .with_context(|| format!("cannot use {} as --memory", path.display()))?;
        }
        Ok(memory)
    }

    /// Forgets what has been filed or fixed since.
    pub fn refresh(&mut self, suite: &Suite, target: &Target, jobs: usize) -> Result<()> {
        self.groups.retain(|group| !is_filed(group, suite));
        if !self.groups.is_empty() {
            let count = counted(self.groups.len(), "remembered finding");
            note(format!("Checking which of {count} this build has"));
        }
        let rechecks = recheck::map(target, jobs, &self.groups, |rechecker, group| {
            let Failure { case, finding, .. } = &group.judged.failure;
            let expected = (&finding.symptom, group.judged.failure.rate());
            // Other words are no fix. Another kind of failure is another bug.
            rechecker.run(case, expected, |seen| {
                (seen.kind, seen.step) == (finding.kind, finding.step)
            })
        })?;
        for (mut group, recheck) in std::mem::take(&mut self.groups).into_iter().zip(rechecks) {
            match recheck {
                Recheck::Passes if group.judged.signal == Signal::Regression => {
                    let Failure { case, finding, .. } = &group.judged.failure;
                    note(format!("  fixed: {}", suite::default_title(case, finding)));
                }
                Recheck::Passes => {}
                Recheck::Unknown => self.groups.push(group),
                Recheck::Fails(seen) => {
                    if let Some(signature) = &mut group.signature {
                        signature.symptom = seen.symptom.clone();
                    }
                    group.judged.failure.finding = *seen;
                    self.groups.push(group);
                }
            }
        }
        Ok(())
    }

    pub fn write<'a>(&self, groups: impl Iterator<Item = &'a Group>) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        let bugs = groups.filter(|group| group.judged.signal != Signal::Harness);
        let stored = Stored {
            format: FORMAT,
            findings: bugs.map(Remembered::of).collect(),
        };
        files::write(path, serde_json::to_vec_pretty(&stored)?)
    }
}

fn groups_in(path: &Path) -> Result<Vec<Group>> {
    let Stored { format, findings } = files::read_json(path)?;
    ensure!(format == FORMAT, "it has format {format}, not {FORMAT}");
    findings.into_iter().map(Remembered::into_group).collect()
}

fn is_filed(group: &Group, suite: &Suite) -> bool {
    let Failure { case, finding, .. } = &group.judged.failure;
    let trace = Trace::of(case);
    let mut bugs = suite.resembling(&trace, finding);
    bugs.any(|entry| entry.mutes() && !group.lookalikes.contains(&entry.name))
}
