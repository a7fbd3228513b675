// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Moves what a worker has written into the corpus and the output folder.
//!
//! A worker may be writing, or may have been killed while it wrote, so nothing is taken unless it
//! is whole, and nothing is removed until its copy is in place.

use lance_fuzz_protocol::{CORPUS_DIR, FINDINGS_DIR, KNOWN_DIR};

use crate::out::{self, Out};
use crate::prelude::*;

/// Returns whether one of them is a hang or a memory finding, after which the worker exits.
pub fn findings(worker: &Path, out: &Out) -> Result<bool> {
    let mut is_exiting = false;
    for path in files::ron_files(&worker.join(FINDINGS_DIR))? {
        if let Ok(artifact) = Artifact::read(&path) {
            is_exiting |= matches!(artifact.kind(), Some(Kind::Hang | Kind::Memory));
            artifact.store(&out.join(out::PENDING))?;
            fs_err::remove_file(path)?;
        }
    }
    Ok(is_exiting)
}

/// Returns the entries that the corpus lacked.
pub fn corpus_entries(worker: &Path, corpus: &Path) -> Result<Vec<PathBuf>> {
    let mut added = Vec::new();
    for path in files::ron_files(&worker.join(CORPUS_DIR))? {
        let bytes = fs_err::read(&path)?;
        let name = files::sha1(&bytes);
        if !corpus.join(&name).exists() {
            files::write(&corpus.join(&name), bytes)?;
            added.push(corpus.join(name));
        }
        fs_err::remove_file(path)?;
    }
    Ok(added)
}

/// Empties and removes the folder of a worker that has ended. Returns the new corpus entries.
pub fn everything(worker: &Path, out: &Out, corpus: &Path) -> Result<Vec<PathBuf>> {
    findings(worker, out)?;
    let added = corpus_entries(worker, corpus)?;
    for bug in files::entries_if_any(&worker.join(KNOWN_DIR))? {
        let name = bug.file_name().unwrap_or_default();
        for case in files::ron_files(&bug)? {
            Artifact::move_into(&out.join(out::SAMPLES).join(name), &case)?;
        }
    }
    out.remove_worker_folder(worker)?;
    Ok(added)
}
