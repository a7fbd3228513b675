// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The output folder of `run` and `triage`.
//!
//! A finding enters `pending/` as soon as it is made, and leaves only once a report that covers it
//! is on disk. So however a run ends, the next one in the same folder takes up what is left.
//!
//! The folder may hold the user's own files too. Only folders with a worker's marker file are ever
//! deleted.

use std::fs::{self, File, TryLockError};
use std::time::SystemTime;

use lance_fuzz_protocol::FINDINGS_DIR;

use crate::prelude::*;

/// The file by which an output folder is known. Its name alone could be any program's.
const MARKER: &str = "run.lock";
const MARKER_TEXT: &str = "This is an output folder of lance-fuzz.\n";
/// An empty file in each worker's folder.
const WORKER_MARKER: &str = "lance-fuzz-worker";
pub const JSON: &str = "summary.json";
pub const MARKDOWN: &str = "summary.md";
pub const HTML: &str = "report.html";
/// Shrunk new bugs, as crash files.
pub const BUGS: &str = "bugs";
/// Shrunk harness faults.
pub const FAULTS: &str = "faults";
/// Findings as they were made, once triaged.
pub const ARTIFACTS: &str = "artifacts";
/// Findings as they were made, not yet triaged.
pub const PENDING: &str = "pending";
/// Hits on known bugs, in a folder for each. Triage leaves a few.
pub const SAMPLES: &str = "samples";
/// One folder for each running worker.
pub const WORKERS: &str = "workers";
/// The results of earlier runs.
const EARLIER: &str = "earlier";
const RESULTS: [&str; 7] = [JSON, MARKDOWN, HTML, BUGS, FAULTS, ARTIFACTS, SAMPLES];

pub struct Out {
    pub folder: PathBuf,
    _lock: File,
}

impl Out {
    /// Locks the folder for this process, and moves the last run's results into `earlier/`.
    pub fn open(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        let mut ours = RESULTS.iter().chain(&[PENDING, WORKERS, EARLIER, MARKER]);
        if !is_out_folder(folder)
            && let Some(name) = ours.find(|name| folder.join(name).symlink_metadata().is_ok())
        {
            bail!("{shown} has a {name} that is not from lance-fuzz: choose another --out");
        }
        fs_err::create_dir_all(folder)?;
        let lock = fs_err::File::open(folder)?.into_file();
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another lance-fuzz is using {shown}"),
            other => other.with_context(|| format!("cannot lock {shown}"))?,
        }
        files::write(&folder.join(MARKER), MARKER_TEXT)?;
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let earlier = folder.join(EARLIER).join(now.replace(':', "-"));
        for name in RESULTS {
            files::move_into(&earlier, &folder.join(name))?;
        }
        Ok(Self {
            folder: folder.to_owned(),
            _lock: lock,
        })
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Makes a folder for a worker. The path is absolute.
    pub fn new_worker_folder(&self) -> Result<PathBuf> {
        fs_err::create_dir_all(self.join(WORKERS))?;
        let folder = tempfile::TempDir::with_prefix_in("worker-", self.join(WORKERS))?;
        fs_err::write(folder.path().join(WORKER_MARKER), "")?;
        Ok(std::path::absolute(folder.keep())?)
    }

    /// The folders that [`Self::new_worker_folder`] has made, in this run or an earlier one.
    pub fn worker_folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders = files::entries_if_any(&self.join(WORKERS))?;
        folders.retain(|folder| is_worker_folder(folder));
        Ok(folders)
    }

    /// Deletes the folder of a worker that has ended. A finding that is still in it, such as one
    /// in a format that this build cannot read, goes to `pending/` first.
    pub fn remove_worker_folder(&self, folder: &Path) -> Result<()> {
        ensure!(is_worker_folder(folder), "{folder:?} is not a worker's");
        for case in files::ron_files(&folder.join(FINDINGS_DIR))? {
            Artifact::move_into(&self.join(PENDING), &case)?;
        }
        // An orphaned worker may still be writing here. With the marker, the next run tries again.
        if fs::remove_dir_all(folder).is_err() {
            File::create_new(folder.join(WORKER_MARKER)).ok();
        }
        // This removes the folder only if it is empty.
        fs::remove_dir(self.join(WORKERS)).ok();
        Ok(())
    }
}

pub fn is_out_folder(folder: &Path) -> bool {
    let marker = folder.join(MARKER);
    let is_plain = marker.is_file() && !marker.is_symlink();
    is_plain && files::read_bounded(&marker).is_ok_and(|text| text == MARKER_TEXT.as_bytes())
}

fn is_worker_folder(folder: &Path) -> bool {
    !folder.is_symlink() && folder.join(WORKER_MARKER).is_file()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use tempfile::TempDir;

    use super::*;

    fn refusal(folder: &Path) -> String {
        Out::open(folder).err().unwrap().to_string()
    }

    #[rstest]
    #[case(&[("bugs/mine.txt", "mine")])]
    #[case(&[("run.lock", "4711")])]
    #[case(&[("run.lock", ""), ("workers/api/main.py", "mine")])]
    #[case(&[("run.lock", ""), ("summary.json", "{}"), ("pending/a.ron", "mine")])]
    fn the_folder_of_another_program_is_refused_and_unchanged(#[case] theirs: &[(&str, &str)]) {
        let folder = TempDir::new().unwrap();
        for (name, text) in theirs {
            files::write(&folder.path().join(name), text).unwrap();
        }
        assert!(refusal(folder.path()).contains("not from lance-fuzz"));
        for (name, text) in theirs {
            assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), *text);
        }
    }

    #[test]
    fn one_run_at_a_time_keeps_earlier_results_and_pending_findings() {
        let folder = TempDir::new().unwrap();
        drop(Out::open(folder.path()).unwrap());
        for name in ["bugs/a.ron", "pending/b.ron"] {
            files::write(&folder.path().join(name), "").unwrap();
        }
        let out = Out::open(folder.path()).unwrap();
        assert!(refusal(folder.path()).contains("another lance-fuzz is using"));
        let earlier = files::entries(&out.join(EARLIER)).unwrap();
        assert!(earlier[0].join("bugs/a.ron").exists());
        assert!(out.join("pending/b.ron").exists() && !out.join(BUGS).exists());
    }

    #[test]
    fn only_the_folders_of_workers_are_deleted_and_no_finding_with_them() {
        let folder = TempDir::new().unwrap();
        let out = Out::open(folder.path()).unwrap();
        let theirs = out.join("workers/api");
        files::write(&theirs.join("main.py"), "mine").unwrap();
        let worker = out.new_worker_folder().unwrap();
        files::write(&worker.join("findings/a.ron"), "Case(format: 99)").unwrap();
        assert_eq!(out.worker_folders().unwrap(), std::slice::from_ref(&worker));

        out.remove_worker_folder(&worker).unwrap();
        assert!(out.remove_worker_folder(&theirs).is_err());
        assert!(!worker.exists() && theirs.join("main.py").exists());
        assert!(out.join("pending/a.ron").exists());
    }
}
