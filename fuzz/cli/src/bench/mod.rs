// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Measures the fuzzer on fixed cases: its speed, how it grows with the rows, and its feedback's noise.

pub mod figures;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, ensure};
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::protocol::{JOURNAL_FILE, STATS_FILE, Stats, Task, Worker, Workload};
use lance_fuzz_model::{Case, text};

use self::figures::Load;
use crate::clock::{self, POLL};
use crate::files;
use crate::target::{Target, death, libfuzzer};
use crate::triage::Artifact;

/// Has an op of most families. Its bulk writes are given their size here.
const BULK_CASE: &str = include_str!("bulk.ron");
/// Runs of that case at each size, in one process.
const BULK_RUNS: usize = 3;
/// As many as a generated case has without a bulk write.
const FEW_ROWS: u32 = 30;

pub struct Bench<'a> {
    pub target: &'a Target,
    pub crashes: &'a Path,
    /// What the cases found that the suite does not explain.
    pub findings: Vec<Artifact>,
}

impl Bench<'_> {
    pub fn speed(&mut self, cases: Workload, checks: bool) -> Result<Stats> {
        self.work(Task::Bench { cases, checks }, &[])
    }

    pub fn bulk(&mut self, rows: u32) -> Result<Load> {
        let (case, folder) = (bulk_case(rows)?, self.target.scratch.subfolder()?);
        let file = written(&case, folder.path())?;
        let stats = whole(self.speed(listed(&vec![file; BULK_RUNS], folder.path())?, true)?)?;
        let costs = stats.costs.values();
        let outside: f64 = costs.map(|it| it.cpu_seconds - it.lance_cpu_seconds).sum();
        Ok(Load {
            rows,
            cpu_seconds_outside_lance: outside / BULK_RUNS as f64,
            model_bytes: model_bytes(&case),
        })
    }

    /// A guided worker whose every mutation gives the same case.
    pub fn repeat(&mut self, runs: u32) -> Result<Stats> {
        let corpus = self.target.scratch.subfolder()?;
        written(&bulk_case(FEW_ROWS)?, corpus.path())?;
        // libFuzzer counts the empty input as a run.
        let runs = format!("-runs={}", u64::from(runs) + 1);
        whole(self.work(Task::Repeat, &[runs.into(), corpus.path().into()])?)
    }

    fn work(&mut self, task: Task, args: &[OsString]) -> Result<Stats> {
        let scratch = &self.target.scratch;
        let (folder, temp) = (scratch.subfolder()?, scratch.subfolder()?);
        let worker = Worker {
            folder: folder.path().to_owned(),
            crashes: Some(self.crashes.to_owned()),
            focus: None,
            ledger: None,
            task,
        };
        let mut process = libfuzzer::spawn(self.target, &worker, temp.path(), args)?;
        let status = loop {
            clock::ensure_not_interrupted()?;
            self.target.ensure_room_in(scratch.path())?;
            match process.0.try_wait()? {
                None => thread::sleep(POLL),
                Some(status) => break status,
            }
        };
        self.findings.extend(Artifact::saved_by(&worker)?);
        if let Ok(case) = files::read_case(&worker.folder.join(JOURNAL_FILE)) {
            self.findings.push(Artifact::new(case, None));
        }
        let words = death::last_words(status, &libfuzzer::log_path(&worker.folder));
        ensure!(status.success(), "the target ended in a case: {words}");
        files::read_json(&worker.folder.join(STATS_FILE)).context("the target ran no case")
    }
}

/// The workload of these files, whose paths are absolute. Its list goes in `folder`.
pub fn listed(cases: &[PathBuf], folder: &Path) -> Result<Workload> {
    let list = folder.join("cases.json");
    files::write(&list, serde_json::to_vec(cases)?)?;
    Ok(Workload::Listed(list))
}

/// A case that ends early would meet its targets without earning them.
fn whole(stats: Stats) -> Result<Stats> {
    ensure!(
        stats.restarts + stats.cut_short_by_known + stats.skipped_for_known == 0,
        "a known bug keeps the bulk case from running to its end"
    );
    Ok(stats)
}

fn bulk_case(rows: u32) -> Result<Case> {
    let text = BULK_CASE.replace("bulk: (rows: 1,", &format!("bulk: (rows: {rows},"));
    text::parse(text.as_bytes()).with_context(|| format!("there is no case of {rows} bulk rows"))
}

fn written(case: &Case, folder: &Path) -> Result<PathBuf> {
    let file = folder.join("case.ron");
    files::write(&file, case.to_text())?;
    Ok(file)
}

/// What the model holds at the end of the case, with every version.
fn model_bytes(case: &Case) -> Option<usize> {
    let before = heap_bytes()?;
    let last = Model::states(case).pop();
    let after = heap_bytes()?;
    drop(last);
    after.checked_sub(before)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_bytes() -> Option<usize> {
    // SAFETY: `mallinfo2` has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    Some(heap.uordblks + heap.hblkhd)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn heap_bytes() -> Option<usize> {
    None
}
