// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The temporary folder that holds every dataset of one `lance-fuzz` process.
//!
//! SIGKILL leaves it behind. Its owner holds a lock in it, which the system releases however the
//! owner ends, so the next process can tell an abandoned folder from one in use.

use std::fs::{self, File};

use tempfile::TempDir;

use crate::prelude::*;

const PREFIX: &str = "lance-fuzz-scratch-";
const LOCK: &str = "owner.lock";

pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// From here on, a signal lets the command clean up before it ends.
    pub fn create() -> Result<Self> {
        clock::catch_signals()?;
        Self::create_in(&std::env::temp_dir()).context("cannot make a temporary folder")
    }

    fn create_in(parent: &Path) -> Result<Self> {
        for folder in files::entries(parent)? {
            let is_abandoned = files::stem(&folder).starts_with(PREFIX)
                && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
            if is_abandoned {
                // This fails for the folder of another user, who can remove it.
                fs::remove_dir_all(folder).ok();
            }
        }
        let folder = TempDir::with_prefix_in(PREFIX, parent)?;
        // Locked before it has its name, or another process could take the folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let _lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder, _lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn subfolder(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("job-", self.path()).context("cannot make a temporary folder")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = TempDir::new().unwrap();
        let in_use = Scratch::create_in(parent.path()).unwrap();
        let [abandoned, foreign] = [PREFIX, "other"].map(|name| parent.path().join(name));
        files::write(&abandoned.join(LOCK), "").unwrap();
        files::write(&foreign.join(LOCK), "").unwrap();

        Scratch::create_in(parent.path()).unwrap();
        assert!(in_use.path().exists() && foreign.exists());
        assert!(!abandoned.exists());
    }
}
