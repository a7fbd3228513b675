// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a campaign's worker leaves in its folder for the supervisor.

use std::fs::File;
use std::io;
use std::io::Write;
use std::path::Path;

use lance_fuzz_protocol::{CORPUS_DIR, FINDINGS_DIR, KNOWN_DIR, STATS_FILE, VERDICTS_FILE};

use crate::prelude::*;
use crate::run::Hit;

pub fn save_stats(folder: &Path, stats: &Stats) {
    let write = || replace(&folder.join(STATS_FILE), &serde_json::to_vec(stats)?);
    or_give_up(folder, write());
}

pub fn save_verdict(folder: &Path, is_kept: bool) {
    let path = folder.join(VERDICTS_FILE);
    let file = File::options().create(true).append(true).open(path);
    let written = file.and_then(|mut file| file.write_all(&[is_kept.into()]));
    or_give_up(folder, written);
}

pub fn save_finding(folder: &Path, case: &Case, finding: &Finding) {
    // After a hang, the process ends with no further counts.
    let saved = std::fs::read(folder.join(STATS_FILE)).unwrap_or_default();
    let mut stats: Stats = serde_json::from_slice(&saved).unwrap_or_default();
    stats.cpu_seconds = super::usage::cpu_seconds();
    save_stats(folder, &stats);
    or_give_up(folder, save(&folder.join(FINDINGS_DIR), case, finding));
}

pub fn save_entry(folder: &Path, case: &Case) {
    let entries = folder.join(CORPUS_DIR);
    let file = entries.join(case.digest()).with_extension("ron");
    let write = |()| replace(&file, case.to_text().as_bytes());
    or_give_up(folder, std::fs::create_dir_all(entries).and_then(write));
}

pub fn save_hit(folder: &Path, hit: &Hit) {
    let hits = folder.join(KNOWN_DIR).join(&hit.bug);
    or_give_up(folder, save(&hits, &hit.case, &hit.finding));
}

fn save(folder: &Path, case: &Case, finding: &Finding) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let stem = folder.join(case.digest());
    replace(&stem.with_extension("json"), &serde_json::to_vec(finding)?)?;
    replace(&stem.with_extension("ron"), case.to_text().as_bytes())
}

/// A reader sees the old contents or the new, whenever this process is killed.
pub fn replace(file: &Path, contents: &[u8]) -> io::Result<()> {
    let partial = file.with_extension("partial");
    std::fs::write(&partial, contents)?;
    std::fs::rename(partial, file)
}

fn or_give_up(folder: &Path, result: io::Result<()>) {
    super::or_give_up(format_args!("cannot write in {}", folder.display()), result);
}
