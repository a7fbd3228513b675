// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Moves what workers have made into the corpus and the output folder.
//!
//! A worker may be writing, or may have been killed while it wrote, so nothing is taken unless it
//! is whole, and nothing is removed until its copy is in place.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Context, Result};
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::protocol::{FINDINGS_DIR, JOURNAL_FILE, KNOWN_DIR};

use super::Plan;
use super::worker::NEW_ENTRIES;
use crate::out::{self, Out};
use crate::target::{death, libfuzzer};
use crate::triage::{Artifact, hits};
use crate::{corpus, files};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Death {
    Finding,
    /// In a case, but of a cause outside Lance.
    Fault,
    BetweenCases,
}

pub struct Harvest<'a> {
    out: &'a Out,
    plan: &'a Plan,
    /// Workers that have reported a hang or a memory finding, after which they exit.
    leaving: HashSet<PathBuf>,
    /// The corpus entries made by this campaign.
    pub added: Vec<PathBuf>,
    pub findings: usize,
}

impl<'a> Harvest<'a> {
    pub fn new(out: &'a Out, plan: &'a Plan) -> Self {
        Self {
            out,
            plan,
            leaving: HashSet::new(),
            added: Vec::new(),
            findings: 0,
        }
    }

    /// Empties the folders of an earlier run's workers.
    pub fn recover(&mut self) -> Result<()> {
        for folder in self.out.worker_folders()? {
            self.take(&folder, true)?;
        }
        self.added.clear();
        Ok(())
    }

    /// Keeps the journalled case of a dead worker, and says what explains the death.
    pub fn take_death(&mut self, folder: &Path, status: ExitStatus) -> Result<Death> {
        self.take_findings(folder)?;
        if self.leaving.remove(folder) {
            return Ok(Death::Finding);
        }
        let Ok(case) = files::read_case(&folder.join(JOURNAL_FILE)) else {
            return Ok(Death::BetweenCases);
        };
        let mismatch = death::mismatch(status, &libfuzzer::log_path(folder));
        let finding = mismatch.in_step(&case, case.ops.len());
        let death = match finding.kind {
            Kind::HarnessFault => Death::Fault,
            _ => Death::Finding,
        };
        self.keep(&Artifact::new(case, Some(finding)))?;
        Ok(death)
    }

    /// With `has_ended`, also removes the worker's folder.
    pub fn take(&mut self, folder: &Path, has_ended: bool) -> Result<()> {
        self.take_findings(folder)?;
        self.take_entries(folder)?;
        if has_ended {
            self.take_hits(folder)?;
            self.out.remove_worker_folder(folder)?;
        }
        Ok(())
    }

    fn take_findings(&mut self, folder: &Path) -> Result<()> {
        for (path, artifact) in whole_artifacts(&folder.join(FINDINGS_DIR))? {
            let kind = artifact.recorded.as_ref().map(|finding| finding.kind);
            if matches!(kind, Some(Kind::Hang | Kind::Memory)) {
                self.leaving.insert(folder.to_owned());
            }
            self.keep(&artifact)?;
            remove(&path)?;
        }
        Ok(())
    }

    fn keep(&mut self, artifact: &Artifact) -> Result<()> {
        self.findings += usize::from(artifact.store(&self.out.join(out::PENDING))?);
        Ok(())
    }

    fn take_hits(&self, folder: &Path) -> Result<()> {
        for bug in files::entries_if_any(&folder.join(KNOWN_DIR))? {
            for case in hits::cases_in(&bug)? {
                for path in [case.with_extension("json"), case] {
                    let name = path.strip_prefix(folder.join(KNOWN_DIR))?;
                    files::rename(&path, &self.out.join(out::SAMPLES).join(name))?;
                }
            }
        }
        Ok(())
    }

    fn take_entries(&mut self, folder: &Path) -> Result<()> {
        for path in files::entries_if_any(&folder.join(NEW_ENTRIES))? {
            // libFuzzer deletes an entry when it finds a smaller one with the same edges.
            let Ok(bytes) = fs::read(&path) else { continue };
            let name = corpus::entry_name(&bytes);
            if name != files::stem(&path) {
                continue;
            }
            if corpus::store(&self.plan.corpus, &bytes)? {
                self.added
                    .push(std::path::absolute(self.plan.corpus.join(name))?);
            }
            remove(&path)?;
        }
        Ok(())
    }
}

fn whole_artifacts(folder: &Path) -> Result<Vec<(PathBuf, Artifact)>> {
    let paths = files::entries_if_any(folder)?.into_iter();
    let cases = paths.filter(|path| files::has_extension(path, "ron"));
    let read = |path: PathBuf| Artifact::read(&path).ok().map(|artifact| (path, artifact));
    Ok(cases.filter_map(read).collect())
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
