// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case that was seen to fail: `DIGEST.ron`, beside a `DIGEST.json` that holds the finding.

use lance_fuzz_model::base::mismatch::Check;

use crate::baseline::Commits;
use crate::console::counted;
use crate::out::{self, Out};
use crate::prelude::*;
use crate::process::death;

#[derive(Debug, Clone, Default)]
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
            recorded: recorded.map(|finding| death::unless_disk_is_full(finding, &case)),
            case,
            weight: 1,
            ..Self::default()
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let case = files::read_case(path)?;
        // The case can be replayed without its finding.
        let recorded = files::read_json::<Finding>(&path.with_extension("json")).ok();
        let recorded = recorded.filter(|finding| finding.step <= case.ops.len());
        Ok(Self {
            source: files::shown(path),
            ..Self::new(case, recorded)
        })
    }

    /// The findings that wait in an output folder.
    pub fn pending_in(out: &Out) -> Result<Vec<Self>> {
        let mut artifacts = Vec::new();
        let paths = files::entries_if_any(&out.join(out::PENDING))?;
        for path in paths.iter().filter(|path| files::may_be_case(path)) {
            match Self::read(path) {
                Ok(artifact) => artifacts.push(artifact),
                // A case of a newer format, for one, waits for a command that can read it.
                Err(error) => note(format!("warning: not triaged: {error:#}")),
            }
        }
        Ok(artifacts)
    }

    /// For a command that does not triage: stores its findings, and says how to see them.
    pub fn save_all(findings: &[Self], out: Option<&Path>, default: &str) -> Result<()> {
        if !findings.is_empty() {
            let folder = home::folder(out, default)?;
            for finding in findings {
                finding.store(&folder)?;
            }
            let runs = counted(findings.len(), "run");
            let command = home::command_line("triage", &folder);
            note(format!("{runs} had a new finding. To see them: {command}"));
        }
        Ok(())
    }

    pub fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.ron", self.digest))
    }

    /// Writes it, unless the folder has it already. The case comes last, so it is never alone.
    pub fn store(&self, folder: &Path) -> Result<()> {
        let path = self.path_in(folder);
        if path.exists() {
            return Ok(());
        }
        if let Some(finding) = &self.recorded {
            files::write(&path.with_extension("json"), serde_json::to_vec(finding)?)?;
        }
        files::write(&path, self.case.to_text())
    }

    /// Moves both files of the artifact whose case is at `path`.
    pub fn move_into(folder: &Path, path: &Path) -> Result<()> {
        files::move_into(folder, &path.with_extension("json"))?;
        files::move_into(folder, path)
    }

    pub fn symptom(&self) -> Option<Symptom> {
        Some(self.recorded.as_ref()?.symptom.clone())
    }

    pub fn kind(&self) -> Option<Kind> {
        self.recorded.as_ref().map(|finding| finding.kind)
    }

    /// The recorded finding, unless it is the death of a worker, whose step is not known.
    pub fn located(&self) -> Option<&Finding> {
        let (recorded, ops) = (self.recorded.as_ref(), self.case.ops.len());
        recorded.filter(|finding| finding.check != Check::Survival || finding.step < ops)
    }
}
