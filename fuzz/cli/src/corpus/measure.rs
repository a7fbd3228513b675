// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds which corpus entries add something.
//!
//! This drives the inner step of libFuzzer's `-merge=1`, which runs a list of files and logs its
//! progress in a control file. The outer step would use one core and has no deadline.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::protocol::{VERDICTS_FILE, Worker};

use crate::clock::{Deadline, POLL};
use crate::files;
use crate::target::{Target, death, libfuzzer};
use crate::triage::Artifact;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measured {
    /// It reached what no earlier entry had.
    New,
    Old,
    /// It ended the process.
    Fatal,
    NotReached,
}

/// Runs `entries` in order, in one process at a time. Each gets a folder of its own.
/// Also returns what they found that the suite does not explain.
pub fn measure(
    target: &Target,
    settings: &Worker,
    entries: &[&PathBuf],
    deadline: Deadline,
) -> Result<(Vec<Measured>, Vec<Artifact>)> {
    let (mut measured, mut findings) = (Vec::new(), Vec::new());
    while measured.len() < entries.len() && !deadline.has_passed() {
        let rest = &entries[measured.len()..];
        let (more, found) = in_one_process(target, settings, rest, deadline)?;
        measured.extend(more);
        findings.extend(found);
    }
    measured.resize(entries.len(), Measured::NotReached);
    Ok((measured, findings))
}

fn in_one_process(
    target: &Target,
    settings: &Worker,
    entries: &[&PathBuf],
    deadline: Deadline,
) -> Result<(Vec<Measured>, Vec<Artifact>)> {
    let (folder, temp) = (target.scratch.subfolder()?, target.scratch.subfolder()?);
    let control = write_control_file(folder.path(), entries)?;
    let worker = Worker {
        folder: folder.path().to_owned(),
        ..settings.clone()
    };
    let args = [
        "-merge_inner=1".into(),
        libfuzzer::path_flag("merge_control_file", &control),
        folder.path().into(),
    ];
    let mut process = libfuzzer::spawn(target, &worker, temp.path(), &args)?;
    let status = loop {
        target.ensure_room_in(folder.path())?;
        match process.0.try_wait()? {
            None if !deadline.has_passed() => thread::sleep(POLL),
            status => break status,
        }
    };
    process.stop();
    target.ensure_room_in(folder.path())?;
    let verdicts = fs::read(folder.path().join(VERDICTS_FILE)).unwrap_or_default();
    let mut measured = parse(&fs::read_to_string(&control)?, &verdicts);
    let log = libfuzzer::log_path(folder.path());
    let words = |status| death::last_words(status, &log);
    let is_fault = |status| death::mismatch(status, &log).symptom.kind() == Kind::HarnessFault;
    match status {
        Some(status) if measured.is_empty() => {
            bail!("the target ran no corpus entry: {}", words(status))
        }
        Some(status) if is_fault(status) => {
            bail!("the target could not go on: {}", words(status))
        }
        // The entry that was running is not at fault.
        None => drop(measured.pop_if(|last| *last == Measured::Fatal)),
        Some(_) => {}
    }
    Ok((measured, Artifact::saved_by(&worker)?))
}

/// Entries are listed through links, since a name of the user's could hold a line break.
fn write_control_file(folder: &Path, entries: &[&PathBuf]) -> Result<PathBuf> {
    let mut lines = vec![entries.len().to_string(), "0".to_owned()];
    for (index, entry) in entries.iter().enumerate() {
        let link = folder.join(index.to_string());
        symlink(entry, &link).context("cannot make a temporary link")?;
        lines.push(link.to_string_lossy().into_owned());
    }
    lines.push(String::new());
    let control = folder.join("control");
    files::write(&control, lines.join("\n"))?;
    Ok(control)
}

/// `STARTED ID SIZE` comes before an entry runs, and `FT ID FEATURE...` after.
fn parse(control: &str, verdicts: &[u8]) -> Vec<Measured> {
    let (mut measured, mut verdicts) = (Vec::new(), verdicts.iter());
    let whole_lines = control
        .split_inclusive('\n')
        .filter(|it| it.ends_with('\n'));
    for line in whole_lines {
        if line.starts_with("STARTED ") {
            measured.push(Measured::Fatal);
        } else if let (true, Some(last)) = (line.starts_with("FT "), measured.last_mut()) {
            *last = match verdicts.next() {
                Some(0) => Measured::Old,
                _ => Measured::New,
            };
        }
    }
    measured
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_without_a_whole_feature_line_is_fatal() {
        let control = "3\n0\n/a\n/b\n/c\nSTARTED 0 9\nFT 0 4 7\nCOV 0 1\nSTARTED 1 9\nFT 1\n\
                       COV 1\nSTARTED 2 9\nFT 2 8";
        let expected = [Measured::New, Measured::Old, Measured::Fatal];
        assert_eq!(parse(control, &[1, 0]), expected);
    }
}
