// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case that was seen to fail: `DIGEST.ron`, beside a `DIGEST.json` that holds the finding.

use std::path::Path;

use anyhow::Result;
use lance_fuzz_model::Case;
use lance_fuzz_model::finding::{Check, Finding};
use lance_fuzz_model::protocol::{FINDINGS_DIR, Worker};

use crate::baseline::Commits;
use crate::console::{counted, note};
use crate::out::{self, Out};
use crate::target::death;
use crate::{files, home};

#[derive(Debug, Clone)]
pub struct Artifact {
    pub digest: String,
    pub case: Case,
    /// What the worker saw. A bare libFuzzer artifact has none.
    pub recorded: Option<Finding>,
    /// Where it was read from.
    pub source: String,
    /// How many findings it stands for: more than one when an earlier triage has grouped them,
    /// and none for a hit on a known bug, which is counted already.
    pub weight: u64,
    /// The known bug whose trigger it matched before it was shrunk.
    pub hidden_by: Option<String>,
    /// Set if an earlier triage found it to be a regression.
    pub regressed_in: Option<Commits>,
}

impl Artifact {
    pub fn new(mut case: Case, recorded: Option<Finding>) -> Self {
        case.bug = None;
        Self {
            digest: case.digest(),
            recorded: recorded.map(|finding| death::blame_the_disk(finding, &case)),
            case,
            source: String::new(),
            weight: 1,
            hidden_by: None,
            regressed_in: None,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let case = files::read_case(path)?;
        // The case can be replayed without it.
        let recorded = files::read_json::<Finding>(&path.with_extension("json")).ok();
        let recorded = recorded.filter(|finding| finding.step <= case.ops.len());
        Ok(Self {
            source: path.to_string_lossy().into_owned(),
            ..Self::new(case, recorded)
        })
    }

    /// The findings that wait in a run's folder.
    pub fn pending_in(out: &Out) -> Result<Vec<Self>> {
        let mut artifacts = Vec::new();
        let paths = files::entries_if_any(&out.join(out::PENDING))?;
        for path in paths.iter().filter(|path| files::may_be_case(path)) {
            match Self::read(path) {
                Ok(artifact) => artifacts.push(artifact),
                // Such as a case of a newer format. It waits for a command that can read it.
                Err(error) => note(format!("warning: not triaged: {error:#}")),
            }
        }
        Ok(artifacts)
    }

    /// The new findings of a worker that has ended.
    pub fn saved_by(worker: &Worker) -> Result<Vec<Self>> {
        let paths = files::entries_if_any(&worker.folder.join(FINDINGS_DIR))?;
        let cases = paths.iter().filter(|it| files::has_extension(it, "ron"));
        cases.map(|path| Self::read(path)).collect()
    }

    /// For a command that does not triage: stores its findings in `--out`, and says how to see them.
    pub fn set_aside(findings: &[Self], out: Option<&Path>, default: &str) -> Result<()> {
        if findings.is_empty() {
            return Ok(());
        }
        let folder = home::folder(out, default, "--out")?;
        for finding in findings {
            finding.store(&folder)?;
        }
        note(format!(
            "{} had a new finding. To see them: {}",
            counted(findings.len(), "run"),
            home::command_line("triage", &folder)
        ));
        Ok(())
    }

    /// Returns whether the folder lacked it.
    pub fn store(&self, folder: &Path) -> Result<bool> {
        let path = folder.join(format!("{}.ron", self.digest));
        if path.exists() {
            return Ok(false);
        }
        if let Some(finding) = &self.recorded {
            files::write(&path.with_extension("json"), serde_json::to_vec(finding)?)?;
        }
        files::write(&path, self.case.to_text())?;
        Ok(true)
    }

    /// The recorded finding, unless it is of a dead worker, whose last step nobody knows.
    pub fn located(&self) -> Option<&Finding> {
        let is_located =
            |it: &&Finding| it.check != Check::Survival || it.step < self.case.ops.len();
        self.recorded.as_ref().filter(is_located)
    }
}
