// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The output folder of `run` and `triage`.
//!
//! A finding enters `pending/` as soon as it is made, and leaves only once a report that covers it
//! is on disk. So however a run ends, the next one in the same folder takes up what is left.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use crate::files;

pub const LOCK: &str = "run.lock";
pub const SUMMARY_JSON: &str = "summary.json";
pub const SUMMARY_MARKDOWN: &str = "summary.md";
pub const REPORT_HTML: &str = "report.html";
/// Shrunk new bugs, as crash files.
pub const BUGS: &str = "bugs";
/// Shrunk harness faults.
pub const FAULTS: &str = "faults";
/// Findings as they were made, once triaged.
pub const ARTIFACTS: &str = "artifacts";
/// Findings as they were made, not yet triaged.
pub const PENDING: &str = "pending";
/// A few of the hits on each known bug.
pub const SAMPLES: &str = "samples";
/// One folder for each running worker.
pub const WORKERS: &str = "workers";
/// The results of earlier runs.
const EARLIER: &str = "earlier";

const RESULTS: [&str; 7] = [
    SUMMARY_JSON,
    SUMMARY_MARKDOWN,
    REPORT_HTML,
    BUGS,
    FAULTS,
    ARTIFACTS,
    SAMPLES,
];

pub struct Out {
    folder: PathBuf,
    _lock: File,
}

impl Out {
    /// Takes the folder for this process, and moves the last run's results aside.
    pub fn open(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        let mut ours = RESULTS.iter().chain(&[PENDING, WORKERS, EARLIER]);
        if !is_out_folder(folder)
            && let Some(name) = ours.find(|name| folder.join(name).exists())
        {
            bail!("{shown} has a {name} that is not from lance-fuzz: choose another --out");
        }
        files::create_folder(folder)?;
        let lock = File::create(folder.join(LOCK));
        let lock = lock.with_context(|| format!("cannot write in {shown}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another lance-fuzz is using {shown}: choose another --out")
            }
            other => other.with_context(|| format!("cannot lock {shown}"))?,
        }
        let out = Self {
            folder: folder.to_owned(),
            _lock: lock,
        };
        out.set_aside(&RESULTS)?;
        Ok(out)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// Moves these entries into a new folder under `earlier/`.
    pub fn set_aside(&self, names: &[&str]) -> Result<()> {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let earlier = self.join(EARLIER).join(now.replace(':', "-"));
        for name in names.iter().filter(|name| self.join(name).exists()) {
            files::rename(&self.join(name), &earlier.join(name))?;
        }
        Ok(())
    }
}

pub fn is_out_folder(folder: &Path) -> bool {
    folder.join(LOCK).is_file()
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn refusal(folder: &Path) -> String {
        Out::open(folder).err().unwrap().to_string()
    }

    #[test]
    fn a_folder_serves_one_run_at_a_time() {
        let folder = TempDir::new().unwrap();
        let _first = Out::open(folder.path()).unwrap();
        assert!(refusal(folder.path()).contains("another lance-fuzz is using"));
    }

    #[test]
    fn the_files_of_others_are_not_moved() {
        let folder = TempDir::new().unwrap();
        let theirs = folder.path().join(BUGS).join("mine.txt");
        files::write(&theirs, "mine").unwrap();
        assert!(refusal(folder.path()).contains("not from lance-fuzz"));
        assert!(theirs.exists());
    }

    #[test]
    fn earlier_results_are_kept_and_pending_findings_stay() {
        let folder = TempDir::new().unwrap();
        for name in [LOCK, "bugs/a.ron", "pending/b.ron"] {
            files::write(&folder.path().join(name), "").unwrap();
        }
        let out = Out::open(folder.path()).unwrap();
        let earlier = files::entries(&out.join(EARLIER)).unwrap();
        assert!(earlier[0].join("bugs/a.ron").exists());
        assert!(out.join("pending/b.ron").exists() && !out.join(BUGS).exists());
    }
}
