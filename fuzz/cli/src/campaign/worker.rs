// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One libFuzzer worker and its folders.
//!
//! What must outlive a killed supervisor goes under the output folder. Datasets and all else go
//! under the scratch folder, which is removed with the worker.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use lance_fuzz_model::protocol::{self, STATS_FILE, Stats};
use tempfile::TempDir;

use super::Plan;
use crate::clock::POLL;
use crate::files;
use crate::out::Out;
use crate::target::{Process, Target, death, libfuzzer};

/// Where libFuzzer writes the cases that are new, inside the worker's folder.
pub const NEW_ENTRIES: &str = "corpus";

pub struct Worker {
    // Dropped first, so that nothing writes into the folder while it is removed.
    process: Process,
    _temp: TempDir,
    pub folder: PathBuf,
    /// How many corpus entries it replays before it mutates.
    pub seeds: usize,
    /// When its counts last changed, and how long we have polled it since.
    idle: (Option<SystemTime>, Duration),
    patience: Duration,
}

impl Worker {
    pub fn start(
        plan: &Plan,
        target: &Target,
        crashes: &Path,
        out: &Out,
        ledger: &Path,
        seeds: &[PathBuf],
        seed: u64,
    ) -> Result<Self> {
        let folder = out.new_worker_folder(&format!("{seed:016x}"))?;
        let temp = target.scratch.subfolder()?;
        let [links, datasets] = ["seeds", "tmp"].map(|it| temp.path().join(it));
        let new_entries = folder.join(NEW_ENTRIES);
        for folder in [&links, &datasets, &new_entries] {
            files::create_folder(folder)?;
        }
        for (index, entry) in seeds.iter().enumerate() {
            symlink(entry, links.join(index.to_string())).context("cannot link a corpus entry")?;
        }
        let settings = protocol::Worker {
            folder: folder.clone(),
            crashes: Some(crashes.to_owned()),
            focus: plan.focus,
            ledger: Some(ledger.to_owned()),
            task: plan.task.clone(),
        };
        let args = [
            // To libFuzzer, 0 means a seed from the clock.
            format!("-seed={}", seed % i32::MAX as u64 + 1).into(),
            new_entries.into(),
            links.into(),
        ];
        Ok(Self {
            process: libfuzzer::spawn(target, &settings, &datasets, &args)?,
            _temp: temp,
            folder,
            seeds: seeds.len(),
            idle: (None, Duration::ZERO),
            // libFuzzer gives up on a case first.
            patience: target.longest_case() + target.backstop(),
        })
    }

    /// All zero until the first case has ended.
    pub fn stats(&self) -> Stats {
        files::read_json(&self.folder.join(STATS_FILE)).unwrap_or_default()
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.process.0.try_wait()?)
    }

    /// To be asked at each poll: is it stopped, or has it long ceased to finish cases?
    pub fn is_frozen(&mut self) -> bool {
        let counted = self.folder.join(STATS_FILE).metadata();
        let counted = counted.and_then(|file| file.modified()).ok();
        self.idle = match self.idle {
            (last, idle) if last == counted => (last, idle + POLL),
            _ => (counted, Duration::ZERO),
        };
        self.process.is_frozen() || self.idle.1 > self.patience
    }

    pub fn last_words(&self, status: ExitStatus) -> String {
        death::last_words(status, &libfuzzer::log_path(&self.folder))
    }

    pub fn stop(&mut self) {
        self.process.stop();
    }
}
