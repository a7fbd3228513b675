// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The output folder of `run` and `triage`.
//!
//! A finding enters `pending/` as soon as it is made, and leaves only once a report that covers it
//! is on disk. So however a run ends, the next one in the same folder takes up what is left.
//!
//! The folder may hold the user's own files too. Only folders that carry a worker's mark are ever
//! deleted.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::protocol::FINDINGS_DIR;

use crate::files;

const LOCK: &str = "run.lock";
/// What the lock file holds. Its name alone could be any program's.
const LOCK_TEXT: &str = "This is an output folder of lance-fuzz.\n";
/// An empty file in each worker's folder.
const WORKER_MARK: &str = "lance-fuzz-worker";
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
/// Hits on known bugs, in a folder for each. Triage leaves a few.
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
        let mut ours = RESULTS.iter().chain(&[PENDING, WORKERS, EARLIER, LOCK]);
        if !is_out_folder(folder)
            && let Some(name) = ours.find(|name| folder.join(name).symlink_metadata().is_ok())
        {
            bail!("{shown} has a {name} that is not from lance-fuzz: choose another --out");
        }
        files::create_folder(folder)?;
        let cannot_write = || format!("cannot write in {shown}");
        let mut lock = open_lock(folder).with_context(cannot_write)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another lance-fuzz is using {shown}: choose another --out")
            }
            other => other.with_context(|| format!("cannot lock {shown}"))?,
        }
        if lock.metadata()?.len() == 0 {
            lock.write_all(LOCK_TEXT.as_bytes())
                .with_context(cannot_write)?;
        }
        let out = Self {
            folder: folder.to_owned(),
            _lock: lock,
        };
        out.set_results_aside()?;
        Ok(out)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// Makes a folder for a worker, whose name starts with `name`. The path is absolute.
    pub fn new_worker_folder(&self, name: &str) -> Result<PathBuf> {
        let workers = self.join(WORKERS);
        files::create_folder(&workers)?;
        let create = || {
            let folder = tempfile::TempDir::with_prefix_in(format!("{name}-"), &workers)?;
            File::create_new(folder.path().join(WORKER_MARK))?;
            std::path::absolute(folder.keep())
        };
        create().with_context(|| format!("cannot write in {}", workers.display()))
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
        if !is_worker_folder(folder) {
            bail!("{} is not a worker's folder", folder.display());
        }
        let findings = files::entries_if_any(&folder.join(FINDINGS_DIR))?;
        for case in findings
            .iter()
            .filter(|path| files::has_extension(path, "ron"))
        {
            for path in [&case.with_extension("json"), case] {
                if let Some(name) = path.file_name().filter(|_| path.exists()) {
                    files::rename(path, &self.join(PENDING).join(name))?;
                }
            }
        }
        // An orphan may still be writing here. With the mark, what it leaves is taken next time.
        if fs::remove_dir_all(folder).is_err() {
            File::create_new(folder.join(WORKER_MARK)).ok();
        }
        // Fails, as it should, if anything is left.
        fs::remove_dir(self.join(WORKERS)).ok();
        Ok(())
    }

    /// Moves the results into a new folder under `earlier/`.
    fn set_results_aside(&self) -> Result<()> {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let earlier = self.join(EARLIER).join(now.replace(':', "-"));
        for name in RESULTS {
            if self.join(name).symlink_metadata().is_ok() {
                files::rename(&self.join(name), &earlier.join(name))?;
            }
        }
        Ok(())
    }
}

/// Opens the lock file. A new one gets its name only once it is whole.
fn open_lock(folder: &Path) -> std::io::Result<File> {
    let path = folder.join(LOCK);
    if !path.exists() {
        let mut new = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        new.write_all(LOCK_TEXT.as_bytes())?;
        // Another run may have been quicker, and then the lock decides.
        if let Err(failure) = new.persist_noclobber(&path)
            && !path.exists()
        {
            return Err(failure.error);
        }
    }
    File::options().append(true).open(path)
}

pub fn is_out_folder(folder: &Path) -> bool {
    let lock = folder.join(LOCK);
    match lock.symlink_metadata() {
        Ok(file) if file.is_file() && file.len() == 0 => has_old_results(folder),
        Ok(file) if file.is_file() && file.len() == LOCK_TEXT.len() as u64 => {
            fs::read_to_string(lock).is_ok_and(|text| text == LOCK_TEXT)
        }
        _ => false,
    }
}

fn is_worker_folder(folder: &Path) -> bool {
    !folder.is_symlink() && folder.join(WORKER_MARK).is_file()
}

/// Earlier releases left the lock file empty, so their folders are known by what else they hold.
fn has_old_results(folder: &Path) -> bool {
    let summary = files::read_json::<serde_json::Value>(&folder.join(SUMMARY_JSON));
    let pending = files::entries(&folder.join(PENDING)).unwrap_or_default();
    let is_finding = |path: &PathBuf| {
        files::read_case(path).is_ok_and(|case| case.digest() == files::stem(path))
    };
    summary.is_ok_and(|json| json.get("lance_version").is_some())
        || pending
            .iter()
            .filter(|path| files::has_extension(path, "ron"))
            .any(is_finding)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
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
    fn earlier_results_are_kept_and_pending_findings_stay() {
        let folder = TempDir::new().unwrap();
        drop(Out::open(folder.path()).unwrap());
        for name in ["bugs/a.ron", "pending/b.ron"] {
            files::write(&folder.path().join(name), "").unwrap();
        }
        let out = Out::open(folder.path()).unwrap();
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
        let worker = out.new_worker_folder("api").unwrap();
        files::write(&worker.join("findings/a.ron"), "Case(format: 2)").unwrap();
        assert_eq!(out.worker_folders().unwrap(), std::slice::from_ref(&worker));

        out.remove_worker_folder(&worker).unwrap();
        assert!(out.remove_worker_folder(&theirs).is_err());
        assert!(!worker.exists() && theirs.join("main.py").exists());
        assert!(out.join("pending/a.ron").exists());
    }

    #[test]
    fn the_pending_findings_of_an_earlier_release_are_taken_up() {
        let folder = TempDir::new().unwrap();
        let case = lance_fuzz_model::generate::from_seed(0);
        let pending = folder.path().join(format!("pending/{}.ron", case.digest()));
        files::write(&pending, case.to_text()).unwrap();
        files::write(&folder.path().join(LOCK), "").unwrap();
        let out = Out::open(folder.path()).unwrap();
        assert!(pending.exists());
        assert_eq!(fs::read_to_string(out.join(LOCK)).unwrap(), LOCK_TEXT);
    }
}
