// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One libFuzzer worker and its folders.
//!
//! What must outlive a killed supervisor goes under the output folder. Datasets and all else go
//! under the scratch folder, which is removed with the worker.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use lance_fuzz_model::protocol::{self, STATS_FILE, Stats};
use tempfile::TempDir;

use super::Plan;
use crate::files;
use crate::out::{self, Out};
use crate::suite::Suite;
use crate::target::libfuzzer::{self, path_flag};
use crate::target::{Process, Target, death};

/// Where libFuzzer writes the cases that reach new edges, inside the worker's folder.
pub const NEW_ENTRIES: &str = "corpus";
const FEATURES: &str = "features";

pub struct Worker {
    // Dropped first, so that nothing writes into `temp` while it is removed.
    process: Process,
    temp: TempDir,
    pub folder: PathBuf,
    /// How many corpus entries it replays before it mutates.
    pub seeds: usize,
}

impl Worker {
    pub fn start(
        plan: &Plan,
        target: &Target,
        suite: &Suite,
        out: &Out,
        seeds: &[PathBuf],
        seed: u64,
    ) -> Result<Self> {
        let folder = std::path::absolute(out.join(out::WORKERS).join(format!("{seed:016x}")))?;
        let temp = target.scratch.subfolder()?;
        let [links, features, datasets] = ["seeds", FEATURES, "tmp"].map(|it| temp.path().join(it));
        let new_entries = folder.join(NEW_ENTRIES);
        for folder in [&links, &features, &datasets, &new_entries] {
            files::create_folder(folder)?;
        }
        for (index, entry) in seeds.iter().enumerate() {
            symlink(entry, links.join(index.to_string())).context("cannot link a corpus entry")?;
        }
        let settings = protocol::Worker {
            folder: folder.clone(),
            crashes: Some(suite.gather_in(temp.path().join("crashes"))?),
            focus: plan.focus,
            is_blind: plan.is_blind,
        };
        let args = [
            // To libFuzzer, 0 means a seed from the clock.
            format!("-seed={}", seed % i32::MAX as u64 + 1).into(),
            path_flag("features_dir", &features),
            new_entries.into(),
            links.into(),
        ];
        Ok(Self {
            process: libfuzzer::spawn(target, &settings, &datasets, &args)?,
            temp,
            folder,
            seeds: seeds.len(),
        })
    }

    /// Where libFuzzer lists the edges that each kept case added.
    pub fn features(&self) -> PathBuf {
        self.temp.path().join(FEATURES)
    }

    /// All zero until the first case has ended.
    pub fn stats(&self) -> Stats {
        files::read_json(&self.folder.join(STATS_FILE)).unwrap_or_default()
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.process.0.try_wait()?)
    }

    pub fn last_words(&self, status: ExitStatus) -> String {
        death::last_words(status, &libfuzzer::log_path(&self.folder))
    }

    pub fn stop(&mut self) {
        self.process.stop();
    }
}
